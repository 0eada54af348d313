/* Starting a shepherd. Both ways take a parcel of what it must hold open: its run folder's FIFO,
 * then its cards' locks. */
#pragma once

#include "launch/run_folder.h"

/* For a submitted job: in a session of its own. The caller reaps it. */
bool shepherd_start(const Message *plan, int parcel, Error *error);

/* For a `run` job: as a child that inherits all that the caller has, streams, terminal and
 * environment included. Passes signals on and stops with the job until that has ended, and leaves
 * every signal blocked. It closes `*parcel`. */
bool shepherd_run_attached(const Message *plan, int *parcel, RunEnd *end, Error *error);
