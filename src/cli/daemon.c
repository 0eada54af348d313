#include <stdlib.h>

#include "cli/commands.h"
#include "daemon/daemon.h"
#include "daemon/summon.h"

enum { OPTION_SUMMONED = 1, OPTION_SYSTEM };

static const Option options[] = {
    {OPTION_SUMMONED, SUMMONED_OPTION},
    {OPTION_SYSTEM, "system", NULL, "serve every user of the machine, as root"},
    {0},
};

static int run(Invocation *invocation, Error *error)
{
    Invocation ahead = *invocation;
    const int option = option_next(&ahead, NULL);
    const DaemonKind kind = option == OPTION_SUMMONED ? DAEMON_ON_DEMAND
                            : option == OPTION_SYSTEM ? DAEMON_SYSTEM
                                                      : DAEMON_PERSONAL;
    return option_expect_none(kind == DAEMON_PERSONAL ? invocation : &ahead, error) &&
                   daemon_serve(kind, error)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

const Command command_daemon = {
    .name = "daemon",
    .summary = "Serve the queue in the foreground",
    .usage = "[--system]",
    .details = "Other commands start a daemon by themselves. This one stays when it is idle, and\n"
               "serves only the GPUs that CUDA_VISIBLE_DEVICES and its kin let it see.",
    .example = "CUDA_VISIBLE_DEVICES=2,3 allot daemon",
    .options = {options},
    .run = run,
};
