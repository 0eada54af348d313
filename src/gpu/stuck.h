/* Probes that outlast SIGKILL, asleep in a driver. Each is remembered as PID:START:WORK, where the
 * start time tells it from a later process with the same id. */
#pragma once

#include <sys/types.h>

#include "base/strlist.h"

/* Adds the process, unless it is gone. */
void stuck_add(StrList *stuck, pid_t process, const char *work);
/* Drops those that have ended since. */
void stuck_prune(StrList *stuck);
/* The process that is stuck in this work, or 0. */
pid_t stuck_find(const StrList *stuck, const char *work);
