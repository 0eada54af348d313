/* Between the daemon's memory and its store. */
#pragma once

#include "daemon/modules.h"

/* Reads the queue, its runs, the events that were in doubt, and the facts. */
bool commit_load(const Daemon *daemon, Error *error);

bool commit_is_due(const Daemon *daemon);
/* Whether jobs have only completed, and nobody waits to hear of it. Their ends can then share a
 * later commit, up to storage_lag_ends_ms(); their exit records are the proof until then. */
bool commit_can_wait(const Daemon *daemon);
/* Stores all that has changed. On failure, new submissions are dropped, to be refused, and every
 * other change waits for the next try. */
bool commit_changes(const Daemon *daemon);
/* After each turn: sees to it that commits lag behind the disk no longer than they may. */
void commit_catch_up(const Daemon *daemon);
