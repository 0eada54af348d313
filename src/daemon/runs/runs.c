#include "daemon/runs/runs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "daemon/jobs/lifecycle.h"
#include "daemon/runs/blame.h"
#include "daemon/runs/code_mark.h"
#include "daemon/runs/confinement.h"
#include "daemon/runs/ending.h"
#include "daemon/runs/lost_card.h"
#include "daemon/runs/memory_meter.h"
#include "daemon/runs/run_time.h"
#include "daemon/runs/sharing.h"
#include "launch/cgroup.h"
#include "sched/slot_ad.h"

struct Runs {
    RunsNeeds with;
    Handover handover;
    RunList list;
    MemoryMeter *meter;
    StrList spent;       /* ended runs' folders: each is the proof of an end until that is stored */
    StrList spent_links; /* their scratch links, which the next runs may need again */
    uint64_t revision;
    int64_t shutdown_ms; /* when a run last ended as if by a shutdown, or 0 */
};

static Run *run_of(const Runs *runs, const Job *job)
{
    for (size_t i = 0; i < runs->list.count; i++)
        if (runs->list.items[i]->job == job)
            return runs->list.items[i];
    return NULL;
}

static void add(Runs *runs, Run *run)
{
    *PUSH(runs->list.items, runs->list.count) = run;
    gpus_add_tenant(runs->with.gpus, &run->tenant);
}

static void drop(Runs *runs, Run *run)
{
    RunList *list = &runs->list;
    size_t at = 0;
    while (list->items[at] != run)
        at++;
    memmove(&list->items[at], &list->items[at + 1], (--list->count - at) * sizeof(Run *));
    gpus_remove_tenant(runs->with.gpus, &run->tenant);
    run_destroy(run);
}

static void on_event(void *context, const JobEvent *event)
{
    Runs *runs = context;
    Run *run =
        event->job->claim && event->kind != JOB_EVENT_STARTED ? run_of(runs, event->job) : NULL;
    if (run && event->kind == JOB_EVENT_WITHDRAWN) {
        drop(runs, run);
    } else if (run) {
        run->tenant.claim.preemptible |= job_is_preemptible(run->job);
        runs->revision += run_time_follow_limits(run);
        shepherding_note_terms(run, runs->with.local);
    }
}

static Tenant *tenant_of(void *context, pid_t pid)
{
    const Runs *runs = context;
    Run *run = runs->with.confinement->run_of(&runs->list, pid);
    return run ? &run->tenant : NULL;
}

static void take_use(void *context, Tenant *tenant, const char *key, GpuUse use)
{
    const Runs *runs = context;
    Run *run = (Run *)tenant;
    const Settings *settings = local_settings(runs->with.local);
    if (usage_add(&run->usage, run->job, key, use, settings, runs->with.events))
        run_account_add_reading(&run->account, key, use.load_percent);
}

static void end_reading(void *context, const char *key)
{
    const Runs *runs = context;
    const Asset *gpu =
        machine_find_asset(local_machine(runs->with.local), RESOURCE_GPUS, key, NULL);
    if (gpu)
        sharing_enforce(&runs->list, gpu, runs->with.events);
}

Runs *runs_new(const RunsNeeds *needs)
{
    Runs *runs = NEW(Runs);
    runs->with = *needs;
    runs->meter = memory_meter_new(needs->basics, needs->local, &runs->list, needs->events);
    job_events_subscribe(needs->events, on_event, runs);
    gpus_set_tenant_calls(needs->gpus, &(TenantCalls){runs, tenant_of, take_use, end_reading});
    return runs;
}

void runs_destroy(Runs *runs)
{
    if (!runs)
        return;
    while (runs->list.count)
        drop(runs, runs->list.items[runs->list.count - 1]);
    memory_meter_destroy(runs->meter);
    free(runs->list.items);
    strlist_clear(&runs->spent);
    strlist_clear(&runs->spent_links);
    free(runs);
}

void runs_set_handover(Runs *runs, Handover handover)
{
    runs->handover = handover;
}

bool runs_can_start(const Runs *runs, Job *job)
{
    return !job->cluster->attached || runs->handover.is_ready(runs->handover.context, job);
}

static void choose_cpus(const Runs *runs, Run *run)
{
    const LocalMachine *local = runs->with.local;
    const AffinitySettings *settings = launch_affinity_settings(local_launch_settings(local));
    if (!affinity_is_wanted(settings, run->job->ad))
        return;
    AUTO_FREE CpuSet *held = xcalloc(runs->list.count, sizeof *held);
    for (size_t i = 0; i < runs->list.count; i++)
        held[i] = runs->list.items[i]->cpus;
    run->cpus = affinity_choose(settings, local_machine(local), &run->tenant.claim, run->job->ad,
                                held, runs->list.count);
}

void runs_assign(Runs *runs, Job *job, Claim *claim)
{
    const Machine *machine = local_machine(runs->with.local);
    Run *run = run_new(runs->with.basics, runs->with.confinement, job, claim);
    const Claim *held = &run->tenant.claim;
    add(runs, run);
    run->slot = slot_ad_claimed(machine, held, job->ad);
    run->gpu_time = gpu_time_of(machine, held);
    run->account = run_account_begin(machine, held, accounting_waited(job, held->started));
    const Home *home = &runs->with.basics->home;
    run_set_scratch(run,
                    launch_scratch_folder(local_launch_settings(runs->with.local), home->state,
                                          home_account_for(home, job->cluster->owner), run->name));
    choose_cpus(runs, run);
    run->confinement->choose(run);
    sharing_choose_limit(run, runs->with.local);
    run_fence_if_needed(run, runs->with.local, runs->with.gpus);
    ad_set_string(job->ad, ATTR_ALLOT_ISOLATION, isolation_name(run->isolation));
    job_events_post(runs->with.events, (JobEvent){JOB_EVENT_STARTED, job, held->started,
                                                  .claim = held, .slot = run->slot});
}

void runs_encode(const Runs *runs, const Job *job, Message *message)
{
    run_encode(run_of(runs, job), message);
}

void runs_restore(Runs *runs, Job *job, const Message *message)
{
    Run *run = run_decode(runs->with.basics, runs->with.confinement, job, message);
    add(runs, run);
    queue_set_claim(runs->with.queue, job, &run->tenant.claim);
}

/* A daemon that dies between storing a run's end and removing its folder leaves one behind, and a
 * power cut can bring one back. */
static void find_spent_folders(Runs *runs)
{
    AUTO_FREE char *parent = path_join(runs->with.basics->home.state, "runs");
    AUTO(StrList) names = {0};
    folder_list(parent, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        bool known = false;
        for (size_t j = 0; j < runs->list.count; j++)
            known |= text_equal(runs->list.items[j]->name, names.items[i]);
        if (!known)
            strlist_adopt(&runs->spent, path_join(parent, names.items[i]));
    }
    ending_remove_stale_scratch(runs->with.basics, local_launch_settings(runs->with.local),
                                &runs->spent, &runs->spent_links);
}

void runs_adopt(Runs *runs)
{
    find_spent_folders(runs);
    for (size_t i = 0; i < runs->list.count; i++) {
        Run *run = runs->list.items[i];
        if (run_is_of_this_boot(run))
            run_time_follow_clock(run);
        shepherding_note_terms(run, runs->with.local);
        shepherding_adopt(run);
    }
}

void runs_follow_clock(const Runs *runs)
{
    for (size_t i = 0; i < runs->list.count; i++)
        run_time_follow_clock(runs->list.items[i]);
}

void runs_follow_code(const Runs *runs)
{
    for (size_t i = 0; i < runs->list.count; i++)
        code_mark_follow(runs->list.items[i], runs->with.events);
}

uint64_t runs_revision(const Runs *runs)
{
    return runs->revision;
}

const char *runs_obstacle(const Runs *runs)
{
    /* After a job has ended as in a shutdown, the daemon's own signal is about to come. */
    enum { OWN_TURN_MS = 5000 };
    if (runs->shutdown_ms && clock_ms() < runs->shutdown_ms + OWN_TURN_MS)
        return "the machine seems to be shutting down";
    return runs->with.confinement->obstacle(runs->with.confinement, runs->with.basics);
}

/* A team's daemon is stopped before its jobs, and must not let one user's record stall the others.
 */
static bool tells_of_shutdown(const Run *run)
{
    return run->end.cause == STOP_SHUTDOWN && run_is_of_this_boot(run) &&
           !run->job->cluster->attached && !run->basics->home.system;
}

static void keep_record(void *accounting, const UseRecord *record)
{
    accounting_add(accounting, record);
}

/* A false start is a part of the job's wait, unless it has kept GPUs from others for a while. */
static void account_for(const Runs *runs, const Run *run, bool was_wanted, bool interrupted)
{
    enum { BRIEF_SECONDS = 5 };
    Job *job = run->job;
    const Claim *claim = &run->tenant.claim;
    const bool was_put_off = job->waits_since && run_end_is_false_start(&run->end);
    if (was_put_off && run->end.ended - claim->started <= BRIEF_SECONDS)
        job->waits_since = claim->started - MAX(run->account.waited, 0);
    else
        run_account_tell(
            &run->account, claim, job->cluster->owner, run->end.ended,
            run_account_result(job->ad, was_wanted, &run->end, interrupted || was_put_off),
            keep_record, runs->with.accounting);
}

static void finish(Runs *runs, Run *run, const char *interruption)
{
    if (!run->end.ran && run->end.hold.reason.kind == ERROR_ISOLATION)
        ad_set_string(run->job->ad, ATTR_ALLOT_ISOLATION, isolation_name(ISOLATION_NONE));
    /* The shepherd knows only of the largest process. */
    run->end.usage.peak_memory_kb = MAX(run->end.usage.peak_memory_kb, run->peak_memory_kb);
    if (tells_of_shutdown(run))
        runs->shutdown_ms = clock_earlier(run->end.ended_ms, clock_ms());
    code_mark_follow(run, runs->with.events);
    gpu_time_charge(&run->gpu_time, run->job, runs->with.facts, run->end.ended);
    const bool was_wanted = run->job->status == JOB_RUNNING;
    lifecycle_end_run(runs->with.events, run->job, &run->end, interruption,
                      &local_settings(runs->with.local)->rules.periodic);
    account_for(runs, run, was_wanted, interruption != NULL);
    strlist_add(&runs->spent, run->folder);
    if (run->scratch_link)
        strlist_adopt(&runs->spent_links, TAKE(run->scratch_link));
    drop(runs, run);
}

void runs_collect(Runs *runs)
{
    for (size_t i = 0; i < runs->list.count;) {
        Run *run = runs->list.items[i];
        AUTO_FREE char *excuse = NULL;
        if (run->phase >= RUN_ENDED &&
            blame_settle(run, runs->with.local, runs->with.gpus, &excuse))
            finish(runs, run, excuse ? excuse : run->interruption);
        else
            i++;
    }
}

static void remove_folders(void *context, Message *result)
{
    (void)result;
    const StrList *folders = context;
    for (size_t i = 0; i < folders->count; i++)
        run_folder_remove(folders->items[i]);
}

static void remove_unneeded_links(Runs *runs)
{
    for (size_t i = 0; i < runs->spent_links.count; i++) {
        bool is_needed = false;
        for (size_t j = 0; j < runs->list.count && !is_needed; j++)
            is_needed = text_equal(runs->list.items[j]->scratch_link, runs->spent_links.items[i]);
        if (!is_needed)
            unlink(runs->spent_links.items[i]);
    }
    strlist_clear(&runs->spent_links);
}

void runs_act(Runs *runs)
{
    const RunsNeeds *with = &runs->with;
    for (size_t i = 0; i < runs->list.count; i++) {
        Run *run = runs->list.items[i];
        const bool wanted = run->job->status == JOB_RUNNING;
        if (run->phase == RUN_ASSIGNED && wanted)
            shepherding_start(run, with->local, with->gpus, &runs->handover);
        else if (run->phase == RUN_ASSIGNED)
            ending_declare(run, &(RunEnd){.stopped = true});
        else if (run->phase == RUN_SHEPHERDED && !wanted)
            shepherding_stop(run, with->local, with->gpus);
        if (run->phase == RUN_SHEPHERDED) {
            shepherding_send_terms(run);
            shepherding_leave_locks(run);
        }
    }
    /* Only now, since this may wait for the disk. */
    if (runs->spent.count)
        with->confinement->remove_folders(remove_folders, &runs->spent);
    strlist_clear(&runs->spent);
    remove_unneeded_links(runs);
    runs_collect(runs);
}

void runs_stop_unwanted(const Runs *runs)
{
    for (size_t i = 0; i < runs->list.count; i++) {
        Run *run = runs->list.items[i];
        if (run->phase == RUN_SHEPHERDED && run->job->status != JOB_RUNNING)
            shepherding_stop(run, runs->with.local, runs->with.gpus);
    }
}

static bool is_child_of(const struct ucred *client, int64_t pid)
{
    AUTO_FREE char *folder = xasprintf("/proc/%lld", (long long)pid);
    struct stat status;
    return pid > 1 && pid <= INT32_MAX && client->pid > 0 &&
           proctree_parent((pid_t)pid) == client->pid && stat(folder, &status) == 0 &&
           status.st_uid == client->uid;
}

static bool add_to_cgroup(const Run *run, const struct ucred *client, int64_t shepherd,
                          Error *error)
{
    if (is_child_of(client, shepherd))
        return cgroup_add_process(&run->cgroup, (pid_t)shepherd, error);
    error_set(error,
              "process %lld is not the caller's child (`allot run` cannot work from inside a "
              "container; `allot submit` can)",
              (long long)shepherd);
    return isolation_failed(error);
}

bool runs_confine(const Runs *runs, const Job *job, const struct ucred *client, int64_t shepherd,
                  Error *error)
{
    const Run *run = job && job->cluster->attached ? run_of(runs, job) : NULL;
    if (!run || run->phase != RUN_SHEPHERDED || !run->cgroup.count)
        return error_set(error, "the job was removed before it could start");
    return add_to_cgroup(run, client, shepherd, error);
}

const char *runs_enter(const Runs *runs, const Job *job, const struct ucred *client,
                       int64_t shepherd, Error *error)
{
    Run *run = run_of(runs, job);
    if (!run || run->phase != RUN_SHEPHERDED) {
        error_set(error, "job %s is just ending", job_id_text(job_id(job)).text);
        return NULL;
    }
    run->was_entered = true;
    return !run->cgroup.count || add_to_cgroup(run, client, shepherd, error) ? run->folder : NULL;
}

double runs_gpu_seconds(const Runs *runs, const char *user)
{
    double seconds = gpu_time_of_ended_runs(runs->with.facts, user);
    for (size_t i = 0; i < runs->list.count; i++) {
        Run *run = runs->list.items[i];
        if (text_equal(run->job->cluster->owner, user))
            seconds += gpu_time_count(&run->gpu_time, &run->tenant.claim, run_time_reached(run));
    }
    return seconds;
}

void runs_each_use(const Runs *runs, UseVisitor *visit, void *context)
{
    for (size_t i = 0; i < runs->list.count; i++) {
        const Run *run = runs->list.items[i];
        run_account_tell(&run->account, &run->tenant.claim, run->job->cluster->owner,
                         run_time_reached(run), USE_RUNNING, visit, context);
    }
}
