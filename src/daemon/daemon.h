/* The daemon's life, from taking its lock to its last commit. */
#pragma once

#include "base/error.h"

typedef enum {
    DAEMON_PERSONAL,
    /* First leaves its caller, answers it on standard output (summon.h), and also stops when it
     * has been idle for a while. */
    DAEMON_ON_DEMAND,
    DAEMON_SYSTEM, /* for every user, as root */
} DaemonKind;

/* Serves until it is told to stop. */
bool daemon_serve(DaemonKind kind, Error *error);
