/* The floor of a set of waiting jobs is the least that any of them asks for. Where that does not
 * fit, none of them does, and so they need not be matched one by one. A floor may be lower than
 * the truth, but never higher. */
#pragma once

#include "sched/ledger.h"
#include "sched/scene.h"

/* Each has a floor of its own, since their least in common would be a job that fits anywhere. */
typedef enum { ASKS_NO_GPUS, ASKS_WHOLE_GPUS, ASKS_SHARES, ASKS_UNKNOWN, ASKS_COUNT } Asks;

/* A request that is not a plain number counts as 0. */
typedef struct {
    Asks asks;
    Amounts amounts;
    int64_t share_mb;
    uint64_t cards;     /* a bit for each GPU that may suit it, by the asset's index modulo 64 */
    int64_t time_limit; /* 0 for none */
    bool preemptible;
} Least;

/* {0} is that of no jobs. */
struct Floor {
    bool has[ASKS_COUNT];
    Least of[ASKS_COUNT];
    int64_t time_limit;    /* the shortest; 0 if no job has one */
    int64_t in_line_since; /* the latest */
    bool preemptible;      /* one of them is */
};

/* Of the demand, only `job`, `steers`, `changes` and `preemptible` count. It holds for this machine
 * only. */
Least floor_least_of(const Machine *machine, const Demand *demand);
void floor_add(Floor *floor, const Least *least, int64_t in_line_since);

bool floor_may_want_gpus(const Floor *floor);
bool floor_fits(const Floor *floor, const Ledger *ledger);
/* The same for just the jobs that may want GPUs. */
bool floor_fits_with_gpus(const Floor *floor, const Ledger *ledger);
