/* Reaching the daemon, and starting one if there is none. */
#pragma once

#include "daemon/home.h"

/* The option by which `allot daemon` learns that a client started it. */
#define SUMMONED_OPTION "on-demand"

/* Returns a connected socket, or -1. A system daemon that was there a moment ago is likely to be
 * restarting, and is waited for longer. */
int summon_daemon(const Home *home, bool was_there, Error *error);
/* The same, but it neither starts one nor waits for one. */
int summon_running(const Home *home, Error *error);
/* The variable that shows this process to be part of a job, of any batch system; or NULL. */
const char *summon_job_variable(void);
