/* A run: one start of a job, from its assignment until its end is known. The record is shared
 * within this folder. runs.h owns the records, and moves each through its phases. */
#pragma once

#include "base/cpu_set.h"
#include "daemon/common/basics.h"
#include "daemon/common/task.h"
#include "daemon/gpus/tenants.h"
#include "daemon/runs/gpu_time.h"
#include "daemon/runs/run_account.h"
#include "daemon/runs/usage.h"
#include "launch/isolation.h"
#include "shepherd/run_folder.h"

typedef struct Confinement Confinement;

typedef enum {
    RUN_ASSIGNED, /* until that is stored */
    RUN_SHEPHERDED,
    RUN_SWEEPING, /* its shepherd is gone, and any other processes are being ended */
    RUN_ENDED,    /* it has no processes, and `end` says how it went */
    RUN_JUDGED,   /* it has failed, and its GPUs are being probed */
} RunPhase;

typedef struct {
    Tenant tenant; /* first, so that its address is also the run's */
    Job *job;
    const Basics *basics;
    Confinement *confinement;
    char *name; /* of its folders: the job's id, and a token */
    char *folder;
    char *scratch;      /* NULL if release 0.1 started it */
    char *scratch_link; /* which it may share with others, or NULL */
    char *boot_id;
    int64_t started_ms; /* by clock_ms(), in its own boot; 0 if unknown */
    RunPhase phase;     /* set by run_enter() */
    bool takes_checkpoints;
    bool adopted;       /* from an earlier daemon */
    bool was_entered;   /* by a guest, under this daemon */
    bool got_locks;     /* this daemon has sent its shepherd copies of the GPUs' locks */
    bool code_is_known; /* see code_mark.h */

    Ad *slot;       /* the job's own, until it is in the plan */
    CpuSet cpus;    /* its own, under ASSIGN_CPU_AFFINITY; or empty */
    StrList cgroup; /* under a team's daemon, until it has been removed */
    StrList dmem;   /* for that cgroup, until it is made: see launch/dmem.h */
    Isolation isolation;
    pid_t client; /* that was handed this `allot run`; 0 if unknown */

    int control;                 /* the FIFO to its shepherd, or -1 */
    struct event *shepherd_gone; /* or the timer of run_look_again() */
    ProcessId first_process;     /* these two are read when they are needed */
    ProcessId shepherd;
    StopTerms terms; /* as the job's ad has them */
    bool terms_are_sent;
    int64_t told_to_stop_ms; /* 0 until then */

    struct event *next_sweep; /* these three are for emptying its cgroup */
    int64_t swept_ms;         /* when that began */
    int sweep_tries;
    Task *sweep;
    bool out_of_memory; /* the kernel has killed one of its processes */
    RunEnd end;
    int64_t judged_ms;        /* when it entered RUN_JUDGED */
    const char *interruption; /* why the job is not to blame for that end, or NULL */

    RunUsage usage;
    int64_t peak_memory_kb; /* of its processes together: see memory_meter.h */
    GpuTime gpu_time;
    RunAccount account;
} Run;

typedef struct {
    Run **items;
    size_t count;
} RunList;

/* It takes over the claim. */
Run *run_new(const Basics *basics, Confinement *confinement, Job *job, Claim *claim);
/* For the store, and back. */
void run_encode(const Run *run, Message *message);
Run *run_decode(const Basics *basics, Confinement *confinement, Job *job, const Message *message);
/* It takes over the path. */
void run_set_scratch(Run *run, char *scratch);
/* It leaves the run's processes alone. */
void run_destroy(Run *run);

void run_enter(Run *run, RunPhase phase);
/* After a shortage: calls back in a moment with the run, unless run_stop_watching() comes first. */
void run_look_again(Run *run, event_callback_fn look);
/* Closes `control`. */
void run_stop_watching(Run *run);
bool run_is_of_this_boot(const Run *run);
/* Its id is 0 until the job has started. */
ProcessId run_shepherd(Run *run);
/* Adds that one, and those of its guests. Its processes descend from these, unless they are in a
 * Docker container. Under a team's daemon, the ids are only the user's word. */
void run_shepherds(Run *run, PidList *shepherds);
/* The limit that a cgroup gives it, or 0 for none. */
int64_t run_memory_limit_mb(const Run *run);
