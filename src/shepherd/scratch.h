/* A run's scratch folder, which starts with the job's and the slot's ads. */
#pragma once

#include "shepherd/plan.h"

#define SCRATCH_JOB_AD ".job.ad"
#define SCRATCH_MACHINE_AD ".machine.ad"

enum { SCRATCH_NAME_LIMIT = 21 }; /* of the folder's own name, so that its short one fits */

/* Where a folder's path is too long for TMPDIR, a link in /tmp leads to its parent. A shepherd
 * makes that, and the daemon removes it once no run needs it. Returns its path, for the caller to
 * free; or NULL if none is needed. */
char *scratch_link_for(const char *scratch, const char *state_folder);

bool scratch_make(const Plan *plan, Error *error);
/* The folder's path by way of the plan's link, for the caller to free. NULL if the plan has no
 * link, or that could not be made. */
char *scratch_short_name(const Plan *plan);

/* Returns a descriptor for the caller to close, or -1. Only the closing frees the folder's space,
 * which can wait for the disk. */
int scratch_remove(const Plan *plan);
