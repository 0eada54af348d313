/* Finding out how a run has ended, once its shepherd is gone. Each function leaves the run in the
 * phase RUN_ENDED, at once or after a sweep in the background. */
#pragma once

#include "daemon/runs/run.h"
#include "launch/plan.h"

/* Ends whatever is left of the run, and reads its records. */
void ending_learn(Run *run);
/* For a run that has no processes, and whose end is known by other means. */
void ending_declare(Run *run, const RunEnd *end);
/* For the folders of runs whose ends an earlier daemon stored: removes, in children, any scratch
 * folders that a power cut has brought back. Adds their links in /tmp to `links`. */
void ending_remove_stale_scratch(const Basics *basics, const LaunchSettings *settings,
                                 const StrList *run_folders, StrList *links);
