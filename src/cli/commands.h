/* Every command, in the order of `allot --help`. */
#pragma once

#include "cli/command.h"

/* clang-format off */
#define EACH_COMMAND(X) \
    /* running jobs */ \
    \
    /* looking at them */ \
    \
    /* changing them */ \
    \
    /* settings */ \
    \
    /* the machine */ \
    X(discover) \
    \
    /* HTCondor */ \
    X(condor_wait) \
    \
    /* the daemon */
/* clang-format on */

#define DECLARE_COMMAND(name) extern const Command command_##name;
EACH_COMMAND(DECLARE_COMMAND)
