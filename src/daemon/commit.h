/* Between the daemon's memory and its store. */
#pragma once

#include "daemon/core.h"

/* Opens the store, and reads the queue from it. */
bool commit_load(Daemon *daemon, Error *error);
bool commit_is_due(const Daemon *daemon);
/* Stores all that has changed. On failure, new submissions are dropped, to be refused, and every
 * other change waits for the next try. */
bool commit_changes(Daemon *daemon);
