#include "daemon/rpc/submit.h"

#include <unistd.h>

#include "base/account.h"
#include "base/clock.h"
#include "base/text.h"
#include "client/protocol.h"
#include "daemon/common/logout.h"
#include "daemon/jobs/domain.h"
#include "daemon/jobs/lifecycle.h"
#include "daemon/jobs/time_allowance.h"
#include "daemon/rpc/obstacles.h"
#include "daemon/rpc/submission.h"
#include "launch/inheritance.h"
#include "launch/state_paths.h"

enum {
    /* A submission waits this long for the first scan, so that it can be warned. */
    SCAN_PATIENCE_MS = 3000,
};

/* The client keeps a snapshot there. If this fails, so does that, and says why. */
static void give_user_folder(const Home *home, const char *user)
{
    AUTO_FREE char *folder = state_user_folder(home->state, user);
    AUTO(Account) account = {0};
    if (access(folder, F_OK) < 0 && account_of_name(&account, user, NULL))
        account_make_folder(&account, folder, NULL);
}

/* An id is free again once its client has gone without using it. */
static Reply handle_reserve(void *context, Connection *connection, Error *error)
{
    const SubmitNeeds *with = context;
    int last = queue_last_cluster(with->queue);
    for (const Connection *each = server_connections(with->server); each; each = each->next)
        if (each != connection && each->reserved_cluster > last)
            last = each->reserved_cluster;
    if (last == INT32_MAX) {
        error_set(error, "every job id has been used");
        return REPLY_REFUSED;
    }
    if (with->basics->home.system)
        give_user_folder(&with->basics->home, connection->user);
    connection->reserved_cluster = last + 1;
    message_add_int(&connection->reply, "cluster", connection->reserved_cluster);
    message_add_int(&connection->reply, "notifies", true);
    return REPLY_READY;
}

static bool waits_for_scan(const SubmitNeeds *with, const Connection *connection)
{
    const int64_t patience_ends = connection->asked_ms + SCAN_PATIENCE_MS;
    if (gpus_are_settled(with->gpus) || clock_ms() >= patience_ends)
        return false;
    alarm_set(with->basics->alarm, patience_ends);
    return true;
}

/* After a restart, the id that a client had reserved may be stored already, or another's. */
static bool check_id(const SubmitNeeds *with, const Connection *connection, int64_t id,
                     bool *repeated, Error *error)
{
    if (id && id == connection->reserved_cluster)
        return true;
    AUTO_FREE char *token = NULL;
    if (!store_token_of(storage_store(with->storage), id, &token, error))
        return false;
    *repeated = text_equal(token, message_get(&connection->request, "token"));
    bool taken = token || queue_find_cluster(with->queue, id) || id < 1 ||
                 id > (int64_t)queue_last_cluster(with->queue) + 10000 || id > INT32_MAX;
    for (const Connection *each = server_connections(with->server); each; each = each->next)
        taken |= each->reserved_cluster == id;
    return *repeated || !taken ||
           error_set(error, "the daemon was restarted and nothing was queued; submit it again");
}

static bool enqueue(const SubmitNeeds *with, int id, const char *token,
                    const Submission *submission, const Effort *effort, Error *error)
{
    Cluster *cluster = queue_add_cluster(with->queue, id, ad_ref(submission->cluster), token);
    for (size_t proc = 0; proc < submission->count; proc++)
        queue_mark_changed(with->queue, queue_add_job(with->queue, cluster, (int)proc,
                                                      ad_ref(submission->jobs[proc])));
    for (size_t proc = 0; proc < submission->count; proc++) {
        job_events_post(with->events, (JobEvent){JOB_EVENT_SUBMITTED, cluster->jobs[proc]});
        if (!effort_is_bearable(effort, error)) {
            lifecycle_withdraw(with->events, with->queue, cluster);
            return false;
        }
    }
    return true;
}

static bool meets_policy(const SubmitNeeds *with, Connection *connection,
                         const Submission *submission, const Effort *effort, Error *error)
{
    const Allowance allowance = limits_of(with->line->limits, connection->user);
    const SiteRules *rules = &local_settings(with->local)->rules;
    time_allowance_stamp(allowance, submission);
    AUTO(StrList) warnings = {0};
    for (size_t proc = 0; proc < submission->count; proc++) {
        const Ad *job = submission->jobs[proc];
        if (!time_allowance_admit(allowance, job, error) ||
            !site_rules_admit(rules, job, NULL, &warnings, error))
            return error_wrap(error, "nothing was queued");
        if (!effort_is_bearable(effort, error))
            return false;
    }
    for (size_t i = 0; job_is_attached(submission->cluster) && i < warnings.count; i++)
        connection_notify(connection, warnings.items[i]);
    if (!job_is_attached(submission->cluster))
        message_add_list(&connection->reply, "warning", &warnings);
    return true;
}

static bool take_in(const SubmitNeeds *with, Connection *connection, int id,
                    const Submission *submission, const Effort *effort, Error *error)
{
    /* The room that the store keeps is for the jobs that it has. */
    const char *no_room = disk_room_refusal(with->disk_room);
    if (no_room)
        return error_set(error, "nothing was queued: %s", no_room);
    if (!limits_admit_jobs(with->line->limits, connection->user, submission->count, error))
        return false;
    submission_stamp(submission, id, connection->user, local_machine(with->local)->slots[0].shared);
    domain_follow(submission->cluster, with->local);
    if (job_is_attached(submission->cluster))
        foreground_stamp_client(submission->cluster, connection);
    return meets_policy(with, connection, submission, effort, error) &&
           (!job_is_attached(submission->cluster) ||
            foregrounds_admit(with->foregrounds, connection, submission->jobs[0], error)) &&
           enqueue(with, id, message_get(&connection->request, "token"), submission, effort, error);
}

static Reply acknowledge(void *context, Connection *connection, Error *error)
{
    (void)connection;
    const char *failure = storage_failure(context);
    if (!failure)
        return REPLY_READY;
    error_set(error, "nothing was queued: %s", failure);
    return REPLY_REFUSED;
}

static Reply handle_submit(void *context, Connection *connection, Error *error)
{
    const SubmitNeeds *with = context;
    if (waits_for_scan(with, connection))
        return connection_park(connection, (Parking){handle_submit, context});

    AUTO(Submission) submission = {0};
    const Effort effort = effort_begin(connection);
    if (!submission_parse(&submission, &connection->request, &effort, error) || !submission.jobs)
        return REPLY_REFUSED;
    const int64_t id = ad_int(submission.cluster, ATTR_CLUSTER_ID, 0);
    bool repeated = false;
    if (!check_id(with, connection, id, &repeated, error) ||
        (!repeated && !take_in(with, connection, (int)id, &submission, &effort, error)))
        return REPLY_REFUSED;
    connection->reserved_cluster = 0;

    if (job_is_attached(submission.cluster))
        return foregrounds_attend(with->foregrounds, connection, (int)id, error);
    if (repeated)
        return REPLY_READY;
    const Cluster *cluster = queue_find_cluster(with->queue, id);
    obstacles_warn(with->line, (Jobs){cluster->jobs, cluster->size}, connection);
    AUTO_FREE char *missed = inheritance_warning(submission.cluster, with->basics->home.system);
    message_add(&connection->reply, "warning", missed);
    message_add(&connection->reply, "warning",
                logout_warning(with->basics->logout_risk, connection->user, connection->peer.uid));
    return connection_park(connection, (Parking){acknowledge, with->storage, .is_receipt = true});
}

void submit_serve(Server *server, SubmitNeeds *needs)
{
    server_route(server, (Route){REQUEST_RESERVE, handle_reserve, needs});
    server_route(server, (Route){REQUEST_SUBMIT, handle_submit, needs});
}
