/* Starting a shepherd. Both ways take the run folder's FIFO, which the caller then closes. */
#pragma once

#include "launch/run_folder.h"

/* For a submitted job: in a session of its own. The caller reaps it. */
bool shepherd_start(const Message *plan, int control, Error *error);

/* For a `run` job: as a child that inherits all that the caller has, streams, terminal and
 * environment included. Passes signals on and stops with the job until that has ended, and leaves
 * every signal blocked. It closes `*control`. */
bool shepherd_run_attached(const Message *plan, int *control, RunEnd *end, Error *error);
