/* Lists of jobs in the order of their ids. */
#pragma once

#include "daemon/client.h"

/* A job that ended between the reading of the queue and of the history is there twice: only its
 * ended self stays. */
void job_list_sort(AdList *jobs);
bool job_list_find(const AdList *sorted, JobId id, size_t *index);

void job_add_to_selection(const Ad *job, Selection *selection);
