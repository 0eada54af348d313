/* Which devices the caller wants offered, by -device and by the variables that hide GPUs. */
#pragma once

#include "gpu/flags.h"

typedef struct {
    StrList wanted;   /* indices and prefixes of UUIDs; with none, every device */
    StrList hip;      /* more of the same, for AMD alone */
    bool rocr_is_set; /* then the indices above count within what it leaves */
    StrList rocr;
    bool left_to_cuda; /* CUDA_VISIBLE_DEVICES stays in force, under -dirty-environment */
} Offer;

/* Reads the variables, and unsets them so that the drivers show the whole machine. */
void offer_take(Offer *offer, const Flags *flags);
/* Whether it names a device by its index. */
bool offer_uses_indices(const Offer *offer);
/* A slice is wanted if it or its card is named. */
bool offer_wants(const Offer *offer, const DeviceSet *set, const Device *device);

void offer_clear(Offer *offer);
DEFINE_AUTO(Offer, offer_clear)
