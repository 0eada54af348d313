/* Lists of jobs in the order of their ids. */
#pragma once

#include "daemon/client.h"

void job_list_sort(AdList *jobs);
bool job_list_find(const AdList *sorted, JobId id, size_t *index);

void job_add_to_selection(const Ad *job, Selection *selection);
