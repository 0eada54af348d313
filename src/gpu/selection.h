/* Which devices the caller wants offered, by -device and by the variables that hide GPUs. */
#pragma once

#include "gpu/flags.h"

typedef struct {
    StrList wanted;   /* indices and prefixes of UUIDs; with none, every device */
    StrList hip;      /* more of the same, for AMD alone */
    bool rocr_is_set; /* then the indices above count within what it leaves */
    StrList rocr;
    bool left_to_cuda; /* CUDA_VISIBLE_DEVICES stays in force, under -dirty-environment */
} Selection;

/* Reads the variables, and unsets them so that the drivers show the whole machine. */
void selection_take(Selection *selection, const Flags *flags);
/* Whether it names a device by its index. */
bool selection_uses_indices(const Selection *selection);
/* A slice is wanted if it or its card is named. */
bool selection_wants(const Selection *selection, const DeviceSet *set, const Device *device);

void selection_clear(Selection *selection);
DEFINE_AUTO(Selection, selection_clear)
