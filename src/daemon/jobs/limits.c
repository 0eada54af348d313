#include "daemon/jobs/limits.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "classad/eval.h"
#include "classad/work.h"
#include "daemon/jobs/lifecycle.h"

enum {
    /* For one job, and also for all of one user's groups that are in line together. */
    MATCHING_STEP_LIMIT = EVAL_STEP_LIMIT,
    /* What matching costs besides evaluation, which is most of an ordinary job's price. */
    MATCHING_OVERHEAD_STEPS = 1500,
    PRICE_LASTS_MS = 1000,
};

Allowance limits_of(const Limits *limits, const char *user)
{
    return allowance_of(local_settings(limits->local)->allowances, user);
}

bool limits_admit_jobs(const Limits *limits, const char *user, size_t count, Error *error)
{
    const int64_t limit = local_settings(limits->local)->jobs_per_user;
    if (!limit || queue_job_count(limits->queue) + count <= (size_t)limit)
        return true;
    size_t queued = 0;
    const Cluster *cluster;
    for (size_t i = 0; (cluster = queue_cluster_at(limits->queue, i)); i++)
        if (text_equal(cluster->owner, user))
            queued += cluster->present;
    /* Those that have ended stay in the queue until the commit. */
    const Jobs changed = queue_changed(limits->queue);
    for (size_t i = 0; i < changed.count; i++)
        queued -= changed.items[i]->left && text_equal(changed.items[i]->cluster->owner, user);
    return queued + count <= (size_t)limit ||
           error_set(error,
                     "nothing was queued: a user may have %lld jobs in the queue "
                     "(MAX_JOBS_PER_OWNER), and with these you would have %zu",
                     (long long)limit, queued + count);
}

/* Preemptible jobs count only up to that place among the running ones. */
static int64_t gpus_held(const char *user, Jobs running, size_t preemptible_before)
{
    int64_t held = 0;
    for (size_t i = 0; i < running.count; i++) {
        const Job *job = running.items[i];
        if ((!job->claim->preemptible || i < preemptible_before) &&
            text_equal(job->cluster->owner, user))
            held += claim_amount(job->claim, "GPUs");
    }
    return held;
}

bool limits_run_is_beyond(const Limits *limits, Jobs running, size_t index)
{
    const Job *job = running.items[index];
    const int64_t limit = limits_of(limits, job->cluster->owner).gpus;
    return limit && claim_amount(job->claim, "GPUs") &&
           gpus_held(job->cluster->owner, running, index + 1) > limit;
}

static Wait gpu_obstacle(const Limits *limits, int64_t wanted, const char *user, Jobs running)
{
    const long long limit = limits_of(limits, user).gpus;
    const long long held = limit ? gpus_held(user, running, 0) : 0;
    if (!limit || wanted <= 0 || wanted <= limit - held)
        return (Wait){0};
    return (Wait){WAIT_USER_LIMIT,
                  xasprintf("needs %lld GPU%s; a user may have %lld at once "
                            "(ALLOT_MAX_GPUS_PER_USER), and its owner has %lld",
                            (long long)wanted, wanted == 1 ? "" : "s", limit, held),
                  wanted > limit};
}

static Wait group_gpu_obstacle(const Limits *limits, const Group *group)
{
    if (group->demand.preemptible)
        return (Wait){0};
    return gpu_obstacle(limits, group->gpus, group_owner(group), queue_running(limits->queue));
}

Wait limits_obstacle(const Limits *limits, const Ad *job, Jobs running)
{
    if (!allowances_limit_gpus(local_settings(limits->local)->allowances) ||
        ad_bool(job, ATTR_ALLOT_PREEMPTIBLE, false))
        return (Wait){0};
    return gpu_obstacle(limits, ad_int(job, ATTR_REQUEST_GPUS, 0), ad_string(job, ATTR_OWNER, ""),
                        running);
}

bool limits_admit_claim(const Limits *limits, Group *group, const Claim *claim)
{
    group->gpus = claim_amount(claim, "GPUs");
    AUTO_FREE char *reason = group_gpu_obstacle(limits, group).reason;
    return !reason;
}

void limits_set_max_running(const Limits *limits, Job *job, int64_t limit)
{
    Cluster *cluster = job->cluster;
    ad_remove(job->ad, ATTR_JOB_MATERIALIZE_LIMIT);
    if (limit == ad_int(cluster->ad, ATTR_JOB_MATERIALIZE_LIMIT, 0))
        return;
    if (limit > 0)
        ad_set_int(cluster->ad, ATTR_JOB_MATERIALIZE_LIMIT, limit);
    else
        ad_remove(cluster->ad, ATTR_JOB_MATERIALIZE_LIMIT);
    job->edits_cluster = true;
    /* Until its first limit, its jobs share their groups with other clusters' jobs. */
    const bool must_regroup = !cluster->max_running;
    cluster->max_running = limit > 0 ? limit : INT64_MAX;
    for (size_t proc = 0; must_regroup && proc < cluster->size; proc++)
        if (cluster->jobs[proc] && cluster->jobs[proc]->group)
            job_events_post(limits->events, (JobEvent){JOB_EVENT_UPDATED, cluster->jobs[proc]});
}

static bool is_at_max_running(const Group *group)
{
    if (!group->has_max_running)
        return false;
    const Cluster *cluster = group->heap[0]->cluster;
    return cluster->max_running > 0 && (int64_t)cluster->running >= cluster->max_running;
}

bool limits_keep_out(const Group *group)
{
    return group->kept_out || is_at_max_running(group);
}

Wait limits_explain(const Limits *limits, const Group *group)
{
    const Cluster *cluster = group->heap[0]->cluster;
    if (is_at_max_running(group))
        return (Wait){WAIT_USER_LIMIT,
                      xasprintf("its submission has %zu running, and its limit is %lld "
                                "(`allot edit %d --max-running N` changes it)",
                                cluster->running, (long long)cluster->max_running, cluster->id)};
    const Wait wait = group_gpu_obstacle(limits, group);
    return wait.reason ? wait
                       : (Wait){WAIT_USER_LIMIT,
                                xstrdup("waits behind its owner's other jobs and requests, "
                                        "which use up one user's share of the daemon's time")};
}

bool limits_allow_forecast(const Limits *limits, const Group *group)
{
    return !limits_keep_out(group) || !time_share_of(limits->time_shares, group_owner(group)) ||
           (group->matching_steps && group->matching_steps < MATCHING_STEP_LIMIT / 100);
}

/* Matches the group once, to learn what that costs. False if the user must wait for it. */
static bool set_price(const Limits *limits, Group *group, TimeShare *share)
{
    if (group->matching_steps &&
        (!group->demand.changes || clock_ms() < group->priced_ms + PRICE_LASTS_MS))
        return true;
    if (time_share_is_spent(share))
        return false;
    AUTO(TimeCharge) charge = time_charge_to(share);
    const uint64_t before = work_done();
    const Demand demand = group_demand(group);
    group->priced_ms = clock_ms();
    sched_would_fit(&(Scene){local_machine(limits->local), .now = time(NULL), (uint64_t)clock_ms()},
                    &demand);
    group->matching_steps = MATCHING_OVERHEAD_STEPS + work_done() - before;
    return true;
}

static void hold_as_costly(const Limits *limits, Group *group, TimeShare *share)
{
    AUTO(TimeCharge) charge = time_charge_to(share);
    Hold hold = {HOLD_JOB_POLICY};
    error_set(
        &hold.reason,
        "matching it takes %llu evaluation steps of a daemon that others share, and the limit "
        "is %d; simplify its requirements, rank and requests",
        (unsigned long long)group->matching_steps, MATCHING_STEP_LIMIT);
    for (size_t left = group->count; left > 0; left--)
        lifecycle_hold(limits->events, group->heap[0], &hold);
}

/* What a review knows of one user. */
typedef struct {
    bool is_known;
    TimeShare *share;    /* NULL for one who is not limited in this */
    uint64_t steps;      /* what the groups that it has let in so far cost to match */
    int64_t gpus_left;   /* within their limit */
    int64_t gpus_unlent; /* the same, if their preemptible jobs count too */
} Standing;

static Standing standing_of(const Limits *limits, const char *user)
{
    const Jobs running = queue_running(limits->queue);
    const int64_t limit = limits_of(limits, user).gpus;
    return (Standing){true, time_share_of(limits->time_shares, user),
                      .gpus_left = limit ? limit - gpus_held(user, running, 0) : INT64_MAX,
                      .gpus_unlent =
                          limit ? limit - gpus_held(user, running, SIZE_MAX) : INT64_MAX};
}

/* It may free the group. */
static void review_group(const Limits *limits, Group *group, Standing *owner)
{
    group->kept_out = true;
    if (owner->share &&
        (owner->steps > MATCHING_STEP_LIMIT || !set_price(limits, group, owner->share)))
        return;
    if (group->matching_steps > MATCHING_STEP_LIMIT) {
        hold_as_costly(limits, group, owner->share);
        return;
    }
    if (!group->gpus)
        group->gpus = ad_int(group->heap[0]->ad, ATTR_REQUEST_GPUS, 0);
    const bool preemptible = group->demand.preemptible;
    group->kept_out = !preemptible && group->gpus > MAX(owner->gpus_left, 0);
    group->beyond_limit = preemptible && group->gpus > MAX(owner->gpus_unlent, 0);
    owner->steps += group->kept_out ? 0 : group->matching_steps;
}

void limits_review(const Limits *limits)
{
    /* New settings make new groups, so none is left marked by a limit that has been lifted. */
    if (!limits->time_shares && !allowances_limit_gpus(local_settings(limits->local)->allowances))
        return;
    AUTO_FREE Standing *owners =
        xcalloc(groups_lanes(limits->groups)->lane_count, sizeof(Standing));
    for (Group *next = groups_next(limits->groups, NULL); next;) {
        Group *group = next;
        next = groups_next(limits->groups, group);
        Standing *owner = &owners[lanes_index_of(group)];
        if (!owner->is_known)
            *owner = standing_of(limits, group_owner(group));
        group->kept_out = group->beyond_limit = false;
        if (!is_at_max_running(group))
            review_group(limits, group, owner);
    }
}
