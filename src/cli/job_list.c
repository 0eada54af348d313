#include "cli/job_list.h"

#include <stdlib.h>

static int compare_id_to_job(const void *id, const void *job)
{
    return job_id_compare(*(const JobId *)id, job_id_of(*(Ad *const *)job));
}

static int compare_jobs(const void *a, const void *b)
{
    const JobId id = job_id_of(*(Ad *const *)a);
    return compare_id_to_job(&id, b);
}

void job_list_sort(AdList *jobs)
{
    if (jobs->count)
        qsort(jobs->items, jobs->count, sizeof *jobs->items, compare_jobs);
}

bool job_list_find(const AdList *sorted, JobId id, size_t *index)
{
    if (!sorted->count)
        return false;
    Ad **found = bsearch(&id, sorted->items, sorted->count, sizeof(Ad *), compare_id_to_job);
    *index = found ? (size_t)(found - sorted->items) : 0;
    return found != NULL;
}

void job_add_to_selection(const Ad *job, Selection *selection)
{
    const JobId id = job_id_of(job);
    selection_add(selection, (JobRange){(int)id.cluster, (int)id.cluster, (int)id.proc});
}
