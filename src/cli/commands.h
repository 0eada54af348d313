/* Every command, in the order of `allot --help`. */
#pragma once

#include "cli/command.h"

/* clang-format off */
#define EACH_COMMAND(X) \
    /* running jobs */ \
    X(run) \
    X(submit) \
    \
    /* looking at them */ \
    X(overview) \
    X(top) \
    X(q) \
    X(history) \
    X(wait) \
    X(logs) \
    X(why) \
    \
    /* changing them */ \
    X(rm) \
    X(hold) \
    X(release) \
    \
    /* settings */ \
    X(config) \
    X(reconfig) \
    \
    /* the machine */ \
    X(gpus) \
    X(status) \
    X(offline) \
    X(online) \
    X(metrics) \
    X(discover) \
    X(doctor) \
    \
    /* HTCondor */ \
    X(pool_config) \
    X(exec) \
    X(condor_wait) \
    \
    /* the daemon */ \
    X(daemon) \
    X(shutdown)
/* clang-format on */

#define DECLARE_COMMAND(name) extern const Command command_##name;
EACH_COMMAND(DECLARE_COMMAND)

/* Ends with NULL. */
extern const Command *const commands[];

/* Whether it is a word that can follow `allot`. */
bool command_is_listed(const Command *command);
/* The empty name is `allot` alone. The error for an unknown name says what was probably meant. */
const Command *command_by_name(const char *name, Error *error);
const Command *command_by_condor_name(const char *name);
