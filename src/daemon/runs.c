#include "daemon/runs.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/token.h"
#include "daemon/accounts.h"
#include "daemon/attend.h"
#include "daemon/cards.h"
#include "daemon/confine.h"
#include "daemon/health.h"
#include "daemon/jobs.h"
#include "daemon/log.h"
#include "daemon/node.h"
#include "launch/container_client.h"
#include "launch/parcel.h"
#include "launch/shepherd.h"
#include "sched/slot_ad.h"

static Run *add_run(Daemon *daemon, Job *job, const char *name, const char *boot_id)
{
    Run *run = job->run = *PUSH(daemon->runs, daemon->run_count) = NEW(Run);
    *run = (Run){daemon, job, .name = xstrdup(name), .boot_id = xstrdup(boot_id), .control = -1};
    run->usage.began_ms = clock_ms();
    return run;
}

static void stop_watching(Run *run)
{
    if (run->shepherd_gone)
        event_free(TAKE(run->shepherd_gone));
    fd_close(&run->control);
}

void runs_drop(Daemon *daemon, Run *run)
{
    size_t at = 0;
    while (daemon->runs[at] != run)
        at++;
    memmove(&daemon->runs[at], &daemon->runs[at + 1], (--daemon->run_count - at) * sizeof(Run *));
    run->job->run = NULL;
    stop_watching(run);
    task_abandon(run->sweep);
    claim_clear(&run->claim);
    usage_clear(&run->usage);
    free(run->struck_by);
    free(run->end);
    strlist_clear(&run->cgroup);
    free(run->name);
    free(run->boot_id);
    free(run);
}

char *run_folder_of(const Run *run)
{
    return xasprintf("%s/runs/%s", run->daemon->home.state, run->name);
}

ProcessId run_shepherd(Run *run)
{
    AUTO_FREE char *folder = run->shepherd.pid ? NULL : run_folder_of(run);
    if (folder)
        run_folder_read_start(folder, &run->first_process, &run->shepherd);
    return run->shepherd;
}

void runs_assign(Daemon *daemon, Job *job, Claim *claim)
{
    AUTO_FREE char *name = xasprintf("%s-%s", job_id_text(job_id(job)).text, token_new().text);
    Run *run = add_run(daemon, job, name, daemon->boot_id);
    run->claim = *claim;
    *claim = (Claim){0};
    OWNED(Ad) *slot = slot_ad_claimed(daemon->node->machine, &run->claim, job->ad);
    usage_reset(job->ad);
    confine_choose(run);
    job_mark_started(job->ad, slot, run->claim.started);
    logbook_add(&daemon->logbook, EVENT_EXECUTING, job->ad, run->claim.started);
    jobs_update(daemon, job);
}

void run_encode(const Run *run, Message *message)
{
    message_add(message, "name", run->name);
    message_add(message, "boot_id", run->boot_id);
    message_add_int(message, "isolation", run->isolation);
    message_add_list(message, "cgroup", &run->cgroup);
    claim_encode(&run->claim, message);
}

void runs_restore(Daemon *daemon, Job *job, const Message *message)
{
    const char *name = message_get(message, "name"), *boot_id = message_get(message, "boot_id");
    Run *run = add_run(daemon, job, name ? name : "unnamed", boot_id ? boot_id : "");
    run->isolation = (Isolation)message_get_int(message, "isolation", ISOLATION_NONE);
    message_get_list(message, "cgroup", &run->cgroup);
    claim_decode(&run->claim, message);
    run->claim.job = job_id(job);
    run->phase = RUN_SHEPHERDED;
    run->adopted = true;
}

static void finish(Run *run, RunEnd end, const char *interruption)
{
    Daemon *daemon = run->daemon;
    Job *job = run->job;
    confine_amend(run, &end);
    end.ended = end.ended ? end.ended : time(NULL);
    accounts_charge(daemon, run, end.ended);
    strlist_adopt(&daemon->spent_runs, run_folder_of(run));
    runs_drop(daemon, run);
    jobs_run_ended(daemon, job, &end, interruption);
}

static void fail(Run *run, bool ran, HoldCode code, const char *reason)
{
    RunEnd end = {.ran = ran, .failed = true, .hold.code = code};
    error_set(&end.hold.reason, "%s", reason);
    finish(run, end, NULL);
}

/* A job that strikes down one card after another is itself the likely cause. */
static void judge(Run *run)
{
    enum { STRIKE_LIMIT = 3 };
    const char *fault;
    if (!health_has_verdict(run->daemon, run, &fault))
        return;
    Ad *job = run->job->ad;
    const int64_t strikes = ad_int(job, "AllotHardwareFaults", 0) + 1;
    if (run->struck_by)
        ad_set_int(job, "AllotHardwareFaults", strikes);
    AUTO_FREE char *reason = fault ? xasprintf("its GPU failed: %s", fault) : NULL;
    RunEnd end = *run->end;
    end.failed = run->struck_by && strikes % STRIKE_LIMIT == 0;
    if (end.failed)
        error_set(&end.hold.reason, "for the third time, %s", reason);
    finish(run, end, end.failed ? NULL : reason);
}

static void take_end(Run *run, const RunEnd *end)
{
    const bool failed_by_itself =
        end->ran && !end->stopped && !end->failed && end->wait_status && !run->out_of_memory;
    if (failed_by_itself)
        health_check_cards_of(run->daemon, run);
    if (!failed_by_itself || run->job->cluster->attached) {
        finish(run, *end, NULL);
        return;
    }
    run->phase = RUN_JUDGED;
    *(run->end = NEW(RunEnd)) = *end;
    judge(run);
}

static void sweep(void *context, Message *result)
{
    const Run *run = context;
    /* Root does not act on a user's record, and has emptied the cgroup instead. */
    if (!run->daemon->home.system)
        proctree_end_strays(run->name, run->first_process);
    AUTO_FREE char *folder = run_folder_of(run);
    Error error;
    if (!container_remove(folder, &error))
        message_add(result, "failure", error.message);
}

static void on_swept(void *context, const Message *result)
{
    Run *run = context;
    run->sweep = result ? NULL : task_start(run->daemon->base, sweep, on_swept, run);
    if (!result)
        return;
    if (message_get(result, "failure"))
        daemon_log("job %s: %s", job_id_text(run->claim.job).text, message_get(result, "failure"));
    if (!text_equal(run->boot_id, run->daemon->boot_id))
        finish(run, (RunEnd){.ran = true}, "the machine was restarted");
    else
        fail(run, true, HOLD_UNSPECIFIED,
             "outcome unknown: the job's shepherd was killed, so its processes were ended");
}

static void start_sweep(Run *run)
{
    run->phase = RUN_SWEEPING;
    run->sweep = task_start(run->daemon->base, sweep, on_swept, run);
}

static void read_end(Run *run)
{
    AUTO_FREE char *folder = run_folder_of(run);
    RunEnd end;
    if (run_folder_read_end(folder, &end)) {
        take_end(run, &end);
    } else if (!text_equal(run->boot_id, run->daemon->boot_id)) {
        start_sweep(run);
    } else if (run_folder_read_start(folder, &run->first_process, &run->shepherd)) {
        daemon_log("the shepherd of job %s died", job_id_text(run->claim.job).text);
        start_sweep(run);
    } else if (run->adopted) {
        finish(run, (RunEnd){0}, "the daemon stopped before the job had started");
    } else {
        fail(run, false, HOLD_CANNOT_START,
             run->job->cluster->attached ? "its client went away before it started"
                                         : "its shepherd was killed before it started");
    }
}

static void on_emptied(void *context, const Message *result)
{
    Run *run = context;
    run->sweep = result ? NULL : task_start(run->daemon->base, confine_end, on_emptied, run);
    if (!result)
        return;
    confine_ended(run, result);
    read_end(run);
}

static void learn_end(Run *run)
{
    stop_watching(run);
    if (!run->cgroup.count) {
        read_end(run);
        return;
    }
    run->phase = RUN_SWEEPING;
    run->sweep = task_start(run->daemon->base, confine_end, on_emptied, run);
}

static void on_shepherd_gone(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    learn_end(context);
}

/* False with errno set. The writing end of a FIFO reports an error once it has no reader. */
static bool watch_shepherd(Run *run, const char *folder)
{
    if ((run->control = run_folder_open_control(folder)) < 0)
        return false;
    run->phase = RUN_SHEPHERDED;
    run->shepherd_gone = event_new(run->daemon->base, run->control, EV_READ, on_shepherd_gone, run);
    event_add(run->shepherd_gone, NULL);
    return true;
}

static bool make_plan(const Run *run, const char *folder, Message *plan, Hold *hold)
{
    const Daemon *daemon = run->daemon;
    const Node *node = daemon->node;
    OWNED(Ad) *slot = slot_ad_claimed(node->machine, &run->claim, run->job->ad);
    const Launch launch = {node->launch,
                           node->machine,
                           &run->claim,
                           run->job->ad,
                           slot,
                           run->name,
                           folder,
                           daemon->home.state,
                           daemon->open_files,
                           run->isolation,
                           daemon->home.system ? run->job->cluster->owner : NULL};
    AUTO(StrList) warnings = {0};
    const bool made = plan_make(&launch, plan, &warnings, hold);
    message_add_list(plan, "warning", &warnings);
    for (size_t i = 0; i < warnings.count; i++)
        daemon_log("job %s: %s", job_id_text(run->claim.job).text, warnings.items[i]);
    return made;
}

static bool start_shepherd(Run *run, Hold *hold)
{
    AUTO_FREE char *folder = run_folder_of(run);
    AUTO(Message) plan = {0};
    if (!make_plan(run, folder, &plan, hold))
        return false;
    hold->code = HOLD_CANNOT_START;
    AUTO_CLOSE int control = run_folder_make(folder, &hold->reason);
    if (control < 0)
        return false;
    int held[PARCEL_LIMIT] = {control};
    const size_t count = 1 + cards_locks_of(run->daemon, &run->claim, held + 1, PARCEL_LIMIT - 1);
    AUTO_CLOSE int parcel = parcel_pack(held, count);
    if (parcel < 0 || !watch_shepherd(run, folder))
        return error_system(&hold->reason, "cannot follow the job");
    const bool system = run->daemon->home.system;
    if (system && !confine_start(run, &plan, parcel, &hold->reason))
        return false;
    if (!run->job->cluster->attached)
        return system || shepherd_start(&plan, parcel, &hold->reason);
    attend_grant(run, &plan, fd_take(&parcel));
    return true;
}

static int stop_signal_of(const Job *job)
{
    const char *special = job->status == JOB_HELD      ? "HoldKillSig"
                          : job->status == JOB_REMOVED ? "RemoveKillSig"
                                                       : "KillSig";
    const char *attribute = ad_get(job->ad, special) ? special : "KillSig";
    const int64_t signal =
        ad_int(job->ad, attribute, signal_parse(ad_string(job->ad, attribute, "")));
    return signal > 0 && signal < NSIG ? (int)signal : SIGTERM;
}

/* The shepherd is the user's, and may not do as it is told. Some jobs' files are copied first. */
static int64_t stop_patience_ms(const Run *run)
{
    enum { MARGIN_MS = 5000, TRANSFER_MS = 600000 };
    const char *transfers = ad_string(run->job->ad, "WhenToTransferOutput", "");
    return launch_settings_grace_ms(run->daemon->node->launch) +
           (text_equal_nocase(transfers, "ON_EXIT_OR_EVICT") ? TRANSFER_MS : MARGIN_MS);
}

static void tell_to_stop(Run *run)
{
    run->told_to_stop = true;
    AUTO_FREE char *folder = run_folder_of(run);
    /* A client that was suspended while it waited has no shepherd to tell. */
    if (run->job->cluster->attached && run_folder_revoke(folder)) {
        if (run->cgroup.count)
            learn_end(run);
        else
            finish(run, (RunEnd){.stopped = true}, NULL);
        return;
    }
    fd_write_all(run->control, &(char){(char)stop_signal_of(run->job)}, 1);
    if (!run->cgroup.count) {
        proctree_signal(run_shepherd(run), SIGCONT);
        return;
    }
    cgroup_signal(&run->cgroup, SIGCONT);
    run->kill_at_ms = clock_ms() + stop_patience_ms(run);
}

static void act(Run *run)
{
    const bool wanted = run->job->status == JOB_RUNNING;
    RunEnd failure = {.failed = true};
    if (run->phase == RUN_ASSIGNED && !wanted)
        finish(run, (RunEnd){.stopped = true}, NULL);
    else if (run->phase == RUN_ASSIGNED && !start_shepherd(run, &failure.hold))
        finish(run, failure, NULL);
    else if (run->phase == RUN_SHEPHERDED && !wanted && !run->told_to_stop)
        tell_to_stop(run);
    else if (run->phase == RUN_SHEPHERDED && run->kill_at_ms && clock_ms() >= run->kill_at_ms)
        learn_end(run);
    else if (run->phase == RUN_JUDGED)
        judge(run);
}

/* The visitor may end the run that it is given, and no other. */
static void visit_runs(Daemon *daemon, void (*visit)(Run *))
{
    for (size_t i = 0; i < daemon->run_count;) {
        const size_t before = daemon->run_count;
        visit(daemon->runs[i]);
        i += daemon->run_count == before;
    }
}

static void remove_folders(void *context, Message *result)
{
    (void)result;
    const StrList *folders = context;
    for (size_t i = 0; i < folders->count; i++)
        tree_remove(folders->items[i], NULL);
}

void runs_act(Daemon *daemon)
{
    AUTO(StrList) spent = daemon->spent_runs;
    daemon->spent_runs = (StrList){0};
    visit_runs(daemon, act);
    /* A user can have filled one with any number of files. */
    if (spent.count && daemon->home.system)
        task_detach(remove_folders, &spent);
    else
        remove_folders(&spent, NULL);
}

/* Any other failure leaves the claim standing: its job may well be running. */
static void adopt(Run *run)
{
    AUTO_FREE char *folder = run_folder_of(run);
    if (watch_shepherd(run, folder))
        return;
    if (errno == ENXIO || errno == ENOENT)
        learn_end(run);
    else
        daemon_log("cannot follow the job in %s: %s", folder, strerror(errno));
}

/* A daemon that dies between storing a run's end and removing its folder leaves one behind. */
static void remove_unknown_folders(Daemon *daemon)
{
    AUTO_FREE char *runs = path_join(daemon->home.state, "runs");
    AUTO(StrList) names = {0};
    folder_list(runs, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        bool known = false;
        for (size_t j = 0; j < daemon->run_count; j++)
            known |= text_equal(daemon->runs[j]->name, names.items[i]);
        if (!known)
            strlist_adopt(&daemon->spent_runs, path_join(runs, names.items[i]));
    }
}

void runs_adopt(Daemon *daemon)
{
    remove_unknown_folders(daemon);
    visit_runs(daemon, adopt);
}
