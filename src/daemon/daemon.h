/* The daemon's life, from taking its lock to its last commit. */
#pragma once

#include "base/error.h"

/* Serves until it is told to stop. With `on_demand` it first leaves its caller, answers it on
 * standard output (summon.h), and also stops when it has been idle for a while. */
bool daemon_serve(bool on_demand, Error *error);
