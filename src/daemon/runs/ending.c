#include "daemon/runs/ending.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/shortage.h"
#include "base/user.h"
#include "daemon/common/log.h"
#include "daemon/runs/confinement.h"
#include "daemon/runs/run_time.h"
#include "launch/cgroup.h"
#include "shepherd/code/stand_in.h"
#include "shepherd/container/client.h"
#include "shepherd/scratch.h"

enum { CLIENT_NEWS_MS = 1000 };

/* Returns what the job should say of the loss of any of its processes or files' names, or NULL. */
static char *describe_losses(const Run *run)
{
    const long long left = run->end.left_behind;
    if (run->out_of_memory && !run->end.failed)
        return xstrdup("lost a process, which the kernel killed for want of memory");
    const long long files = run->end.set_aside;
    if (files > 0)
        return xasprintf("saved %lld file%s as NAME.job-%s, since the checkout had another version",
                         files, files == 1 ? "" : "s", job_id_text(job_id(run->job)).text);
    return left > 0 ? xasprintf("left %lld process%s running, which allot ended", left,
                                left == 1 ? "" : "es")
                    : NULL;
}

static void note_for_why(const Run *run)
{
    if (run->out_of_memory)
        ad_set_bool(run->job->ad, ATTR_ALLOT_OOM_KILLED, true);
    if (run->end.output_from)
        ad_set_int(run->job->ad, ATTR_ALLOT_OUT_FROM, run->end.output_from);
    if (run->end.errors_from)
        ad_set_int(run->job->ad, ATTR_ALLOT_ERR_FROM, run->end.errors_from);
}

void ending_declare(Run *run, const RunEnd *end)
{
    const int64_t ended = run->confinement->time_of_end(run, run_time_of_end(run, end));
    run_stop_watching(run);
    run_enter(run, RUN_ENDED);
    run->end = *end;
    run->end.ended = ended;
    if (run->out_of_memory && run_memory_limit_mb(run) && !end->stopped &&
        (end->failed || end->wait_status)) {
        run->end.failed = true;
        run->end.hold = (Hold){HOLD_OUT_OF_RESOURCES};
        error_set(&run->end.hold.reason,
                  "it used more than its %lld MB of memory (raise request_memory or --memory)",
                  (long long)run_memory_limit_mb(run));
    }
    note_for_why(run);
    AUTO_FREE char *losses = describe_losses(run);
    if (losses)
        ad_set_string(run->job->ad, ATTR_ALLOT_WARNING, losses);
}

static void declare_interrupted(Run *run, bool ran, const char *interruption)
{
    run->interruption = interruption;
    ending_declare(run, &(RunEnd){.ran = ran});
}

static void declare_failed(Run *run, bool ran, HoldCode code, const char *reason)
{
    RunEnd end = {.ran = ran, .failed = true, .hold.code = code};
    error_set(&end.hold.reason, "%s", reason);
    ending_declare(run, &end);
}

/* The cause is not known, but only a shortage or a kill ends a shepherd so early. In case it is the
 * job's own plan that does it, the job waits alone. */
static void declare_unstarted(Run *run)
{
    if (run->job->cluster->attached) {
        declare_failed(run, false, HOLD_CANNOT_START, "its client went away before it started");
        return;
    }
    RunEnd end = {.failed = true, .hold.code = HOLD_CANNOT_START};
    error_of_kind(&end.hold.reason, ERROR_FILE_SHORTAGE,
                  "its shepherd was killed, or lacked memory, processes or room on the disk");
    ending_declare(run, &end);
}

static void read_records(Run *run);

static void read_again(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    run_stop_watching(context);
    read_records(context);
}

/* For a record that could not be read, with errno set. It may well be there. */
static bool put_off_reading(Run *run)
{
    if (!shortage_stopped_call(errno))
        return false;
    run_enter(run, RUN_SWEEPING);
    run_look_again(run, read_again);
    return true;
}

static void start_task(Run *run, TaskWork *work, TaskDone *done)
{
    run_enter(run, RUN_SWEEPING);
    run->sweep = task_start(run->basics->loop, work, done, run);
}

/* In a child, for a shepherd that has left no record of its end. */
static void remove_scratch(void *context, Message *result)
{
    (void)result;
    const Run *run = context;
    const char *user = home_account_for(&run->basics->home, run->job->cluster->owner);
    if (!run->scratch || !task_become(user, NULL))
        return;
    tree_remove(run->scratch, NULL);
    const char *checkout = ad_string(run->job->ad, ATTR_ALLOT_GIT_CHECKOUT, NULL);
    if (checkout && ad_bool(run->job->ad, ATTR_ALLOT_SNAPSHOT, false))
        stand_in_remove_orphan(checkout, run->name);
}

static void sweep(void *context, Message *result)
{
    const Run *run = context;
    run->confinement->end_strays(run);
    Error error;
    if (!container_remove(run->folder, &error))
        message_add(result, "failure", error.message);
    if (!run_folder_read_end(run->folder, &(RunEnd){0}) && !shortage_stopped_call(errno))
        remove_scratch(context, result);
}

static void on_swept(void *context, const Message *result)
{
    Run *run = context;
    run->sweep = NULL;
    if (!result) {
        start_task(run, sweep, on_swept);
        return;
    }
    if (message_get(result, "failure"))
        daemon_log("job %s: %s", job_id_text(job_id(run->job)).text,
                   message_get(result, "failure"));
    RunEnd end;
    if (run_folder_read_end(run->folder, &end))
        ending_declare(run, &end);
    else if (put_off_reading(run))
        return;
    else if (!run_is_of_this_boot(run))
        declare_interrupted(run, true, "the machine was restarted");
    else
        declare_failed(
            run, true, HOLD_UNSPECIFIED,
            "outcome unknown: the job's shepherd was killed, so its processes were ended");
}

static void read_records(Run *run)
{
    RunEnd end;
    /* In a shutdown, the engine may have gone before the shepherd could remove its container. */
    const bool left_container = run->adopted && container_is_recorded(run->folder);
    if (!left_container && run_folder_read_end(run->folder, &end)) {
        ending_declare(run, &end);
    } else if (!left_container && put_off_reading(run)) {
        return;
    } else if (left_container || !run_is_of_this_boot(run)) {
        start_task(run, sweep, on_swept);
    } else if (run_folder_read_start(run->folder, &run->first_process, &run->shepherd)) {
        if (put_off_reading(run))
            return;
        daemon_log("the shepherd of job %s died", job_id_text(job_id(run->job)).text);
        start_task(run, sweep, on_swept);
    } else if (run->adopted) {
        task_detach(remove_scratch, run);
        declare_interrupted(run, false, "the daemon stopped before the job had started");
    } else if (run_folder_is_intact(run->folder)) {
        task_detach(remove_scratch, run);
        declare_unstarted(run);
    } else {
        task_detach(remove_scratch, run);
        declare_failed(run, true, HOLD_UNSPECIFIED,
                       "outcome unknown: the run's records were removed from the state folder");
    }
}

/* It never waits, but comes again until the cgroup is gone. */
static void empty_cgroup(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Run *run = context;
    /* The shepherd's last act is to tell its client how the job ended. */
    const bool may_be_telling = run->job->cluster->attached &&
                                clock_ms() < run->swept_ms + CLIENT_NEWS_MS &&
                                cgroup_signal(&run->cgroup, 0);
    run->out_of_memory |= cgroup_ran_out_of_memory(&run->cgroup);
    if (may_be_telling || !cgroup_try_to_end(&run->cgroup)) {
        const struct timeval pause = {0, 1000 * cgroup_pause_ms(++run->sweep_tries)};
        event_add(run->next_sweep, &pause);
        return;
    }
    strlist_clear(&run->cgroup);
    read_records(run);
}

void ending_learn(Run *run)
{
    run_stop_watching(run);
    if (!run->cgroup.count) {
        read_records(run);
        return;
    }
    run_enter(run, RUN_SWEEPING);
    run->swept_ms = clock_ms();
    run->next_sweep = evtimer_new(run->basics->loop, empty_cgroup, run);
    empty_cgroup(-1, 0, run);
}

typedef struct {
    const char *user;
    StrList folders;
} StaleScratch;

static void remove_stale(void *context, Message *result)
{
    (void)result;
    const StaleScratch *stale = context;
    if (!task_become(stale->user, NULL))
        return;
    for (size_t i = 0; i < stale->folders.count; i++)
        tree_remove(stale->folders.items[i], NULL);
}

/* Adds the run's link, and its scratch folder unless that was left on purpose. */
static void find_stale(StaleScratch *stale, const Basics *basics, const LaunchSettings *settings,
                       const char *run_folder, StrList *links)
{
    RunEnd end;
    AUTO_FREE char *scratch =
        launch_scratch_folder(settings, basics->home.state, stale->user, path_base(run_folder));
    char *link = scratch_link_for(scratch, basics->home.state);
    if (link)
        strlist_adopt(links, link);
    if (!(run_folder_read_end(run_folder, &end) && run_end_keeps_scratch(&end)))
        strlist_adopt(&stale->folders, TAKE(scratch));
}

static uid_t owner_of(const char *folder)
{
    struct stat status;
    return lstat(folder, &status) == 0 ? status.st_uid : geteuid();
}

void ending_remove_stale_scratch(const Basics *basics, const LaunchSettings *settings,
                                 const StrList *run_folders, StrList *links)
{
    /* One child takes all neighbours in the list that have one owner. */
    for (size_t i = 0; i < run_folders->count;) {
        const uid_t owner = owner_of(run_folders->items[i]);
        AUTO_FREE char *name = user_name_of(owner);
        StaleScratch stale = {home_account_for(&basics->home, name)};
        do
            find_stale(&stale, basics, settings, run_folders->items[i++], links);
        while (i < run_folders->count && owner_of(run_folders->items[i]) == owner);
        task_detach(remove_stale, &stale);
        strlist_clear(&stale.folders);
    }
}
