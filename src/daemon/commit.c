#include "daemon/commit.h"

#include <stdlib.h>

#include "base/clock.h"
#include "daemon/jobs/domain.h"
#include "daemon/jobs/lifecycle.h"

typedef struct {
    const Daemon *daemon;
    Cluster *cluster;
} Loading;

static void load_cluster(void *context, int64_t id, Ad *ad)
{
    Loading *loading = context;
    loading->cluster = queue_add_cluster(loading->daemon->queue, (int)id, ad, NULL);
}

static void load_job(void *context, int64_t proc, Ad *ad, const Message *run)
{
    const Loading *loading = context;
    Job *job = queue_add_job(loading->daemon->queue, loading->cluster, (int)proc, ad);
    if (run)
        runs_restore(loading->daemon->runs, job, run);
    queue_refresh(loading->daemon->queue, job);
}

static void load_events(void *context, const StoredEvents *events)
{
    outbox_restore(((Loading *)context)->daemon->outbox, events);
}

static void load_fact(void *context, const char *kind, const char *name, const char *value)
{
    facts_set(((Loading *)context)->daemon->facts, kind, name, value);
}

bool commit_load(const Daemon *daemon, Error *error)
{
    static const StoreLoader loader = {load_cluster, load_job, load_events, load_fact};
    if (!store_load(storage_store(daemon->storage), &loader, &(Loading){daemon}, error))
        return false;
    facts_committed(daemon->facts);
    depends_load(daemon->depends);
    accounting_load(daemon->accounting);
    domain_follow_all(daemon->queue, daemon->local);
    groups_rebuild(daemon->groups, local_machine(daemon->local));
    return true;
}

bool commit_is_due(const Daemon *daemon)
{
    return storage_needs_commit(daemon->storage) || queue_changed(daemon->queue).count ||
           facts_are_changed(daemon->facts) || outbox_is_changed(daemon->outbox) ||
           audit_has_lines(daemon->audit);
}

/* If a power cut takes such a change, the job runs again, as if the cut had come a moment earlier.
 * That would not hold once its checkpoint was removed, or it had begun on its predecessor's end. */
static bool has_only_started_or_completed(const Job *job)
{
    return !job->cluster->token && !job->gate && !job_may_have_checkpoint(job->ad) &&
           (job->status == JOB_RUNNING || job->status == JOB_COMPLETED);
}

/* So that a stream of short jobs does not wait for the disk at each step. An event log or a
 * notice tells of a change at once, and so must not be ahead of the disk. */
static bool may_lag(const Daemon *daemon)
{
    const Jobs changed = queue_changed(daemon->queue);
    for (size_t i = 0; i < changed.count; i++)
        if (!has_only_started_or_completed(changed.items[i]))
            return false;
    return changed.count && clock_ms() < storage_lag_ends_ms(daemon->storage) &&
           !storage_needs_commit(daemon->storage) && !outbox_is_changed(daemon->outbox) &&
           !deliveries_are_owed(daemon->deliveries);
}

bool commit_can_wait(const Daemon *daemon)
{
    const Jobs changed = queue_changed(daemon->queue);
    for (size_t i = 0; i < changed.count; i++)
        if (!changed.items[i]->left)
            return false;
    return may_lag(daemon) && !daemon->stopping && !server_has_parked_request(daemon->server);
}

void commit_catch_up(const Daemon *daemon)
{
    const int64_t due_ms = storage_lag_ends_ms(daemon->storage);
    if (clock_ms() >= due_ms)
        storage_sync(daemon->storage);
    if (store_is_ahead_of_disk(storage_store(daemon->storage)))
        alarm_set(daemon->basics->alarm, due_ms);
}

static void store_job(Store *store, const Runs *runs, const Job *job)
{
    const Cluster *cluster = job->cluster;
    if (cluster->token && job->proc == 0)
        store_add_cluster(store, cluster->id, cluster->token, cluster->ad);
    if (job->edits_cluster)
        store_put_cluster(store, cluster->id, cluster->ad);
    if (job->revived)
        store_forget_end(store, job_id(job));
    if (job->left) {
        store_end_job(store, job_id(job), job->ad);
        return;
    }
    AUTO(Message) run = {0};
    if (job->claim)
        runs_encode(runs, job, &run);
    store_put_job(store, job_id(job), job->ad, job->claim ? &run : NULL);
}

static bool is_any(const Job *job, const void *context)
{
    (void)job;
    (void)context;
    return true;
}

static void mark_stored(const Daemon *daemon)
{
    const Jobs stored = queue_take_changed(daemon->queue, is_any, NULL);
    for (size_t i = 0; i < stored.count; i++) {
        Job *job = stored.items[i];
        free(TAKE(job->cluster->token));
        job->revived = job->edits_cluster = false;
        if (job->left)
            job_events_post(daemon->events, (JobEvent){JOB_EVENT_ARCHIVED, job});
    }
    free(stored.items);
    prune_checkpoints(daemon->pruner);
    audit_committed(daemon->audit);
    facts_committed(daemon->facts);
    accounting_committed(daemon->accounting);
    outbox_committed(daemon->outbox);
}

bool commit_changes(const Daemon *daemon)
{
    Store *store = storage_store(daemon->storage);
    notices_record(daemon->notices);
    const Jobs changed = queue_changed(daemon->queue);
    if (may_lag(daemon))
        store_allow_lag(store);
    for (size_t i = 0; i < changed.count; i++)
        store_job(store, daemon->runs, changed.items[i]);
    facts_store(daemon->facts, store);
    accounting_store(daemon->accounting, store);
    outbox_store(daemon->outbox, store);

    const bool stored = storage_commit(daemon->storage);
    if (stored)
        mark_stored(daemon);
    else
        lifecycle_withdraw(daemon->events, daemon->queue, NULL);
    return stored;
}
