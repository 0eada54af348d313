#include "cli/job_list.h"

#include <stdlib.h>

#include "cli/job_text.h"

static int compare_id_to_job(const void *id, const void *job)
{
    return job_id_compare(*(const JobId *)id, job_id_of(*(Ad *const *)job));
}

static int compare_jobs(const void *a, const void *b)
{
    const JobId id = job_id_of(*(Ad *const *)a);
    const int order = compare_id_to_job(&id, b);
    return order ? order : job_is_over(*(Ad *const *)b) - job_is_over(*(Ad *const *)a);
}

void job_list_sort(AdList *jobs)
{
    if (!jobs->count)
        return;
    qsort(jobs->items, jobs->count, sizeof *jobs->items, compare_jobs);
    size_t kept = 1;
    for (size_t i = 1; i < jobs->count; i++) {
        if (job_id_compare(job_id_of(jobs->items[i]), job_id_of(jobs->items[kept - 1])) == 0)
            ad_unref(jobs->items[i]);
        else
            jobs->items[kept++] = jobs->items[i];
    }
    jobs->count = kept;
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
