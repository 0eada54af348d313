/* What is kept back for a job that waits, so that the jobs behind it cannot delay it. */
#pragma once

#include "sched/match.h"

typedef struct {
    const Demand *demand;
    size_t slot;
    Amounts amounts; /* of the counted resources */
    int64_t share_mb;
    Placement placement;
    int64_t starts_by; /* 0 if no time limits tell */
} Reservation;

/* False if there is nothing to keep, because only a change to the machine would let it start, or
 * because it waits for a static slot. */
bool reservation_make(Reservation *reservation, const Scene *scene, const Ledger *ledger,
                      const Demand *demand);
/* Takes it out of `rest`, a copy of the ledger that it was made on. Several reservations overlap:
 * jobs that wait for the same card keep that card and one job's CPUs, not one set each. */
void reservation_apply(const Reservation *reservation, const Ledger *ledger, Ledger *rest);
void reservation_clear(Reservation *reservation);
