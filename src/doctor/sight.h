/* Which cards CUDA and ROCm show under an environment, worked out by their rules. It is pure. */
#pragma once

#include "gpu/device.h"

/* Members of a DeviceSet, which must outlast the list. {0} is an empty one. */
typedef struct {
    const Device **items;
    size_t count;
} CardList;

/* Adds it unless it is there already, and says whether it did. */
bool card_list_add(CardList *list, const Device *device);
void card_list_add_all(CardList *list, const CardList *more);
/* Its place in the list, or DEVICE_UNKNOWN. */
int64_t card_list_find(const CardList *list, const Device *device);
/* How many of the first are in the second. */
size_t card_list_shared(const CardList *list, const CardList *other);
void card_list_clear(CardList *list);
DEFINE_AUTO(CardList, card_list_clear)

typedef enum { READER_CUDA, READER_ROCR, READER_HIP } MaskReader;

/* One variable, as one runtime reads it. */
typedef struct {
    MaskReader reader;
    const DeviceSet *machine;
    const char *variable;
    const char *value; /* NULL if it is unset */
    CardList counted;  /* what its indices count */
    CardList named;    /* what it lets through, in order */
} Mask;

/* The device that this entry alone would name, or NULL. */
const Device *mask_look_up(const Mask *mask, const char *entry);
/* The device itself, but for a card in MIG mode its first slice, or NULL if it has none. */
const Device *mask_usable_part(const Mask *mask, const Device *device);

typedef struct {
    Mask cuda;
    CardList by_cuda; /* what is left of cuda.named, as one process cannot use every slice */
    Mask rocr;
    Mask hip; /* it counts what ROCr left, and names what a HIP program sees */
} Sight;

/* Fills one that starts as {0}. It points into both arguments. */
void sight_resolve(Sight *sight, const DeviceSet *machine, const StrList *environment);
void sight_clear(Sight *sight);
