/* What is kept back for a job that waits, so that the jobs behind it cannot delay it. */
#pragma once

#include "sched/match.h"

typedef struct {
    const Demand *demand;
    size_t slot;
    Amounts amounts; /* of the counted resources */
    size_t *units;
    size_t unit_count;
    int64_t starts_by; /* 0 if no time limits tell; -1 until it is asked for */
} Reservation;

/* False if there is nothing to keep, because only a change to the machine would let it start, or
 * because it waits for a static slot. */
bool reservation_make(Reservation *reservation, const Scene *scene, const Ledger *ledger,
                      const Demand *demand);
void reservation_apply(const Reservation *reservation, Ledger *ledger);
/* Whether a job that ends by then (0: at any time) is gone before this one could start anyway. */
bool reservation_outlasts(Reservation *reservation, const Scene *scene, int64_t ends_by);
void reservation_clear(Reservation *reservation);
