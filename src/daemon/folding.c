#include "daemon/folding.h"

#include "base/text.h"

enum { SHORTEST_RUN = 5 };

/* People paste a span of ids after `allot rm`, so it must cover no job outside its run. */
static bool are_neighbours(const Job *a, const Job *b)
{
    return a->cluster == b->cluster ||
           (a->cluster->id + 1 == b->cluster->id && a->cluster->size == 1 && b->cluster->size == 1);
}

static bool can_fold(const Job *job)
{
    return !job->run && (job->status == JOB_HELD || (job->status == JOB_IDLE && job->group));
}

/* Within a cluster it is enough to look at what a job has of its own, which is much quicker. */
static bool agree_in(const Job *a, const Job *b, const char *name)
{
    if (a->cluster == b->cluster && !ad_get_own(a->ad, name) && !ad_get_own(b->ad, name))
        return true;
    return text_equal(ad_string(a->ad, name, ""), ad_string(b->ad, name, ""));
}

/* The jobs of a group wait for the same reason. */
static bool are_alike(const Job *a, const Job *b)
{
    return can_fold(a) && can_fold(b) && a->status == b->status && a->group == b->group &&
           text_equal(a->cluster->owner, b->cluster->owner) && agree_in(a, b, "Cmd") &&
           agree_in(a, b, "JobBatchName") && (a->group || agree_in(a, b, "HoldReason"));
}

Ad *folding_take(const Queue *queue, const Selection *selection, JobWalk *walk)
{
    const Job *first = walk->job;
    JobWalk last = *walk;
    int64_t count = 1;
    for (JobWalk next = last; queue_walk(queue, selection, &next); last = next, count++)
        if (!are_neighbours(last.job, next.job) || !are_alike(first, next.job))
            break;
    const bool folds = count >= SHORTEST_RUN;
    if (folds)
        *walk = last;
    /* Also for a single job, so that none can bring its own. */
    Ad *ad = ad_copy(first->ad);
    ad_set_int(ad, "AllotFoldedJobs", folds ? count : 1);
    ad_set_string(ad, "AllotLastFolded", job_id_text(job_id(walk->job)).text);
    return ad;
}
