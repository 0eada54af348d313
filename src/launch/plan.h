/* Turns a job and its claim into its shepherd's plan: all that a run needs, with no ClassAd left
 * to evaluate. docs/architecture.md lists the fields. */
#pragma once

#include "config/config.h"
#include "launch/isolation.h"
#include "launch/visibility.h"
#include "sched/claim.h"
#include "sched/machine.h"

/* What the configuration says about launching. It does not point into it. */
typedef struct LaunchSettings LaunchSettings;

LaunchSettings *launch_settings_load(const Config *config, const Machine *machine, IdsForm form,
                                     Error *error);
void launch_settings_destroy(LaunchSettings *settings);
DEFINE_OWNED(LaunchSettings, launch_settings_destroy)
/* The longest that a job is given to stop. */
int64_t launch_settings_grace_ms(const LaunchSettings *settings);

/* Everything is borrowed. */
typedef struct {
    const LaunchSettings *settings;
    const Machine *machine; /* the one that the settings were loaded for */
    const Claim *claim;
    const Ad *job;
    const Ad *slot; /* the job's own */
    const char *run_name;
    const char *run_folder;
    const char *state_folder;
    int64_t open_files; /* the job's soft limit */
    Isolation isolation;
    const char *user; /* who has folders of their own, under a system daemon; else NULL */
} Launch;

/* `warnings` gains what could not be done as asked. */
bool plan_make(const Launch *launch, Message *plan, StrList *warnings, Hold *hold);

/* Whether it was given as `allot run`, and so belongs to its client. */
bool job_is_attached(const Ad *job);
