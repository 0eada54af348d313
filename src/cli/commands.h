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
    X(discover) \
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
