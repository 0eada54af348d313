/* Which of the suitable cards a job gets. */
#pragma once

#include "sched/match.h"

typedef enum {
    PLACE_NOW,     /* only what the ledger can give */
    PLACE_SOONEST, /* busy cards too, but as few as may be */
} PlaceWhen;

/* Chooses the units for all of the match's request, GPUs first. `*units` must start as NULL, and is
 * the caller's to free whatever the result. */
bool place_units(const Match *match, PlaceWhen when, const Ledger *ledger, size_t **units,
                 size_t *count);
