#include <stdlib.h>

#include "cli/commands.h"
#include "daemon/daemon.h"
#include "daemon/summon.h"

enum { OPTION_SUMMONED = 1 };

static const Option options[] = {{OPTION_SUMMONED, SUMMONED_OPTION}, {0}};

static int run(Invocation *invocation, Error *error)
{
    Invocation ahead = *invocation;
    const bool on_demand = option_next(&ahead, NULL) == OPTION_SUMMONED;
    return option_expect_none(on_demand ? &ahead : invocation, error) &&
                   daemon_serve(on_demand, error)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

const Command command_daemon = {
    .name = "daemon",
    .summary = "Serve the queue in the foreground",
    .usage = "",
    .details = "Other commands start a daemon by themselves. This one stays when it is idle, and\n"
               "serves only the GPUs that CUDA_VISIBLE_DEVICES and its kin let it see.",
    .example = "CUDA_VISIBLE_DEVICES=2,3 allot daemon",
    .options = {options},
    .run = run,
};
