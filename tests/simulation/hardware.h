/* An imagined machine, put through the real inventory and slot layout. */
#pragma once

#include "sched/layout.h"

typedef struct {
    const char *model; /* a slice's has MIG in it */
    int64_t memory_mb;
    int64_t capability;
    Vendor vendor;
    /* Cards with the same number, other than 0, are joined in that way. */
    int nvlink, pcie_switch, numa_node;
} Card;

typedef struct {
    const Card *cards;
    size_t card_count;
    int64_t shares; /* of each card; 0 counts as 1 */
    bool repeats;   /* each share has all the memory, as under -repeat */
} Hardware;

#define HARDWARE_OF(array) ((Hardware){(array), COUNT_OF(array)})

bool card_is_slice(const Card *card);
/* What each share of the card advertises. */
int64_t hardware_share_mb(const Hardware *hardware, size_t card);
/* Card n is GPU-n, in eight digits. This gives n from the id, or from text that begins with it. */
size_t hardware_card_named(const char *id);

/* It has 16 CPUs and 64000 MB unless the configuration says otherwise. `programs` may be NULL. */
Machine *hardware_machine(const Hardware *hardware, const char *config_text,
                          const Message *programs, Error *error);
