/* Runs of like jobs that wait or are held, so that an overview of any queue is a short reply. */
#pragma once

#include "daemon/queue.h"

/* The ad to list for the walk's job, with AllotFoldedJobs and AllotLastFolded; the caller owns it.
 * Where that job begins a run, the walk moves on to the run's last job. */
Ad *folding_take(const Queue *queue, const Selection *selection, JobWalk *walk);
