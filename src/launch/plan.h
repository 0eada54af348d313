/* Turns a job and its claim into what its shepherd is told at the start: a plan. */
#pragma once

#include "config/config.h"
#include "launch/affinity.h"
#include "launch/isolation.h"
#include "launch/stop_plan.h"
#include "launch/visibility.h"
#include "sched/claim.h"
#include "sched/machine.h"
#include "shepherd/plan.h"

/* What the configuration says about launching. It does not point into it. */
typedef struct LaunchSettings LaunchSettings;

LaunchSettings *launch_settings_load(const Config *config, const Machine *machine, IdsForm form,
                                     Error *error);
void launch_settings_destroy(LaunchSettings *settings);
DEFINE_OWNED(LaunchSettings, launch_settings_destroy)

/* Everything is borrowed. */
typedef struct {
    const LaunchSettings *settings;
    const Machine *machine; /* the one that the settings were loaded for */
    const Claim *claim;
    const Ad *job;
    const Ad *slot; /* the job's own */
    const char *run_name;
    const char *run_folder;
    const char *scratch;      /* from launch_scratch_folder() */
    const char *scratch_link; /* from scratch_link_for() */
    const char *state_folder;
    int64_t open_files; /* the job's soft limit */
    Isolation isolation;
    CpuSet cpus;      /* its own; or empty */
    const char *user; /* who has folders of their own, under a system daemon; else NULL */
} Launch;

/* Where the run's scratch folder is to be, with `user` as in Launch. The caller frees it. */
char *launch_scratch_folder(const LaunchSettings *settings, const char *state_folder,
                            const char *user, const char *run_name);

/* Fills an empty plan. */
bool plan_make(const Launch *launch, Plan *plan, Hold *hold);

const StopSettings *launch_stop_settings(const LaunchSettings *settings);
const AffinitySettings *launch_affinity_settings(const LaunchSettings *settings);

/* Whether it runs in a container that has only its own cards' nodes. */
bool launch_container_hides_devices(const LaunchSettings *settings, const Ad *job);

/* Whether it was given as `allot run`, and so belongs to its client. */
bool job_is_attached(const Ad *job);
