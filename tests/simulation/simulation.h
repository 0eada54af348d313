/* A queue around the real scheduler, which does the daemon's part in simulated time. */
#pragma once

#include "sched/fairshare.h"
#include "sched/sched.h"
#include "simulation/wish.h"

enum { SIMULATION_USERS = 8 };

/* Jobs of one kind share an ad. */
typedef struct {
    Wish wish; /* for those who judge the outcome: the scheduler sees only the ad */
    Ad *ad;
    bool steers, changes;
} JobKind;

typedef struct {
    const JobKind *kind;
    size_t user;
    int64_t priority;
    int64_t duration;

    int64_t number; /* from 1, in the order of submission; its id is number.0 */
    int64_t submitted;
    Claim claim; /* once it runs */
} SimulatedJob;

typedef struct {
    SimulatedJob **items; /* the oldest first */
    size_t count;
} SimulatedJobs;

/* {machine, now} is an empty one. It owns everything in it. */
typedef struct {
    Machine *machine;
    int64_t now;
    SimulatedJobs waiting, running;
    JobKind **kinds;
    size_t kind_count;
    PastUse accounts[SIMULATION_USERS];
    int64_t submissions;
} Simulation;

/* Takes over the ad. */
const JobKind *simulation_add_kind(Simulation *simulation, Wish wish, Ad *ad);
/* Of `job`, the kind, user, priority and duration count. */
const SimulatedJob *simulation_submit(Simulation *simulation, SimulatedJob job);
/* Asks the scheduler. The job that it picks, if any, has its claim, but has yet to be started. */
const SimulatedJob *simulation_pick(Simulation *simulation);
void simulation_start(Simulation *simulation, const SimulatedJob *picked);
/* The running job that ends first, or NULL. */
const SimulatedJob *simulation_next_to_end(const Simulation *simulation);
/* Frees a waiting job, or ends a running one now. */
void simulation_remove(Simulation *simulation, const SimulatedJob *job);

/* Each user's, as the scheduler is told it. */
void simulation_usage(const Simulation *simulation, double usage[SIMULATION_USERS]);
/* One for each waiting job. Free them with simulation_free_waits(). */
Wait *simulation_explain(const Simulation *simulation);
void simulation_free_waits(const Simulation *simulation, Wait *waits);

void simulation_clear(Simulation *simulation);
DEFINE_AUTO(Simulation, simulation_clear)

static inline int64_t simulated_end(const SimulatedJob *job)
{
    return job->claim.started + job->duration;
}
