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

bool job_list_keep(Ad *job, void *context)
{
    AdList *jobs = context;
    *PUSH(jobs->items, jobs->count) = ad_ref(job);
    return true;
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

static JobRange *last_range_of(const Selection *selection)
{
    return selection->range_count ? &selection->ranges[selection->range_count - 1] : NULL;
}

void job_add_to_selection(JobId id, Selection *selection)
{
    JobRange *last = last_range_of(selection);
    if (last && last->first_cluster == id.cluster && last->proc != JOB_ANY_PROC &&
        last->proc + last->more_procs == id.proc - 1)
        last->more_procs++;
    else
        selection_add(selection, (JobRange){(int)id.cluster, (int)id.cluster, (int)id.proc});
}

void job_list_select_clusters(const AdList *sorted, Selection *clusters)
{
    for (size_t i = 0; i < sorted->count; i++) {
        const int cluster = (int)job_id_of(sorted->items[i]).cluster;
        JobRange *last = last_range_of(clusters);
        if (last && cluster - 1 <= last->last_cluster)
            last->last_cluster = cluster;
        else
            selection_add(clusters, (JobRange){cluster, cluster, JOB_ANY_PROC});
    }
}
