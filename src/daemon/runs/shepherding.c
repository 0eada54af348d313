#include "daemon/runs/shepherding.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/parcel.h"
#include "base/shortage.h"
#include "base/text.h"
#include "daemon/common/log.h"
#include "daemon/runs/confinement.h"
#include "daemon/runs/ending.h"
#include "launch/cgroup.h"

static void on_shepherd_gone(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    ending_learn(context);
}

/* False with errno set. The writing end of a FIFO reports an error once it has no reader. */
static bool watch_shepherd(Run *run)
{
    if ((run->control = run_folder_open_control(run->folder)) < 0)
        return false;
    run_enter(run, RUN_SHEPHERDED);
    run->shepherd_gone = event_new(run->basics->loop, run->control, EV_READ, on_shepherd_gone, run);
    event_add(run->shepherd_gone, NULL);
    return true;
}

static bool make_plan(Run *run, const LocalMachine *local, Plan *plan, Hold *hold)
{
    const Home *home = &run->basics->home;
    OWNED(Ad) *slot = TAKE(run->slot);
    const Launch launch = {.settings = local_launch_settings(local),
                           .machine = local_machine(local),
                           .claim = &run->tenant.claim,
                           .job = run->job->ad,
                           .slot = slot,
                           .run_name = run->name,
                           .run_folder = run->folder,
                           .scratch = run->scratch,
                           .scratch_link = run->scratch_link,
                           .state_folder = home->state,
                           .open_files = run->basics->open_files,
                           .isolation = run->isolation,
                           .cpus = run->cpus,
                           .user = home_account_for(home, run->job->cluster->owner)};
    const bool made = plan_make(&launch, plan, hold);
    run->terms = plan->terms;
    run->terms_are_sent = true;
    for (size_t i = 0; i < plan->warnings.count; i++)
        daemon_log("job %s: %s", job_id_text(job_id(run->job)).text, plan->warnings.items[i]);
    return made;
}

static bool start(Run *run, Plan *plan, const Gpus *gpus, const Handover *handover, Error *error)
{
    AUTO_CLOSE int control = run_folder_make(run->folder, error);
    if (control < 0)
        return false;
    int held[PARCEL_LIMIT] = {control};
    const size_t count = 1 + gpus_locks_of(gpus, &run->tenant.claim, held + 1, PARCEL_LIMIT - 1);
    AUTO_CLOSE int parcel = parcel_pack(held, count);
    if (parcel < 0 || !watch_shepherd(run))
        return error_system(error, "cannot follow the job");
    if (!run->confinement->start(run, plan, parcel, error))
        return false;
    run->got_locks = count > 1;
    if (plan->attached)
        run->client = handover->give(handover->context, run->job, plan, fd_take(&parcel));
    return true;
}

void shepherding_start(Run *run, const LocalMachine *local, const Gpus *gpus,
                       const Handover *handover)
{
    AUTO(Plan) plan = {0};
    RunEnd failure = {.failed = true, .hold.code = HOLD_CANNOT_START};
    if (make_plan(run, local, &plan, &failure.hold) &&
        start(run, &plan, gpus, handover, &failure.hold.reason))
        return;
    if (shortage_caused(&failure.hold.reason))
        failure.hold.subcode = errno;
    ending_declare(run, &failure);
}

static void adopt_again(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Run *run = context;
    run_stop_watching(run);
    /* An order that was given meanwhile has reached nobody. */
    run->told_to_stop_ms = 0;
    shepherding_adopt(run);
}

/* Any other failure leaves the claim standing: its job may well be running. */
void shepherding_adopt(Run *run)
{
    if (watch_shepherd(run))
        return;
    if (errno == ENXIO || errno == ENOENT)
        ending_learn(run);
    else if (shortage_stopped_call(errno))
        run_look_again(run, adopt_again);
    else
        daemon_log("cannot follow the job in %s: %s", run->folder, strerror(errno));
}

static bool leaves_room_for_others(const Claim *claim)
{
    for (size_t i = 0; i < claim->held_count; i++)
        if (claim->held[i].shares > 1)
            return true;
    return claim->share_mb;
}

void shepherding_leave_locks(Run *run)
{
    /* A stream of shorter jobs is spared making its locks anew. */
    const int64_t due_ms = run->started_ms + 50;
    if (!run->got_locks || run->tenant.keeps_locks || run->basics->home.system ||
        leaves_room_for_others(&run->tenant.claim))
        return;
    /* Until an `allot run` has started, its locks are with a client that may be suspended. */
    if (clock_ms() >= due_ms)
        run->tenant.keeps_locks =
            !run->job->cluster->attached || run_folder_takes_terms(run->folder);
    if (clock_ms() < due_ms || run->tenant.keeps_locks)
        alarm_set(run->basics->alarm, due_ms);
}

static void send_terms(Run *run)
{
    AUTO(Buf) bytes = {0};
    stop_terms_encode(&run->terms, &bytes);
    run->terms_are_sent = fd_write_all(run->control, bytes.data, bytes.length);
}

void shepherding_note_terms(Run *run, const LocalMachine *local)
{
    StopTerms terms =
        stop_terms_for(launch_stop_settings(local_launch_settings(local)), run->job->ad);
    /* Another job may be waiting for this stop, so a longer grace time is for the next run. */
    const Claim *claim = &run->tenant.claim;
    if (run->job->status != JOB_RUNNING && (claim->preemptible || claim->gone_by))
        terms.grace_ms = MIN(terms.grace_ms, 1000 * claim->grace);
    run->terms_are_sent &= memcmp(&terms, &run->terms, sizeof terms) == 0;
    run->terms = terms;
    run->tenant.claim.grace = terms.grace_ms / 1000;
}

void shepherding_send_terms(Run *run)
{
    if (!run->terms_are_sent && run_folder_takes_terms(run->folder))
        send_terms(run);
}

/* When a cgroup is emptied. The shepherd is the user's, and may not do as it is told, but for some
 * jobs it has files to copy first. */
static int64_t last_moment_ms(const Run *run)
{
    enum { MARGIN_MS = 5000, TRANSFER_MS = 600000 };
    const Ad *job = run->job->ad;
    const bool copies = job_may_have_checkpoint(job) && !ad_bool(job, ATTR_ALLOT_FORCED_OUT, false);
    return run->told_to_stop_ms + run->terms.grace_ms + (copies ? TRANSFER_MS : MARGIN_MS);
}

static void send_order(Run *run, const LocalMachine *local)
{
    const StopOrder order = stop_order_for(launch_stop_settings(local_launch_settings(local)),
                                           run->job->ad, clock_ms());
    AUTO(Buf) bytes = {0};
    stop_order_encode(&order, &bytes);
    /* The shepherd may have been suspended. It is woken first, since after the order it may be
     * gone. */
    if (run->cgroup.count)
        cgroup_signal(&run->cgroup, SIGCONT);
    else
        proctree_signal(run_shepherd(run), SIGCONT);
    fd_write_all(run->control, bytes.data, bytes.length);
}

/* A client that stalls just as its turn comes has no shepherd to tell. */
static bool revoke_from_client(Run *run, Gpus *gpus)
{
    if (!run->job->cluster->attached || !run_folder_revoke(run->folder))
        return false;
    gpus_keep_locks_for(gpus, &run->tenant.claim, run->client);
    if (run->cgroup.count)
        ending_learn(run);
    else
        ending_declare(run, &(RunEnd){.stopped = true});
    return true;
}

/* A shepherd of release 0.1 waits out the grace time of its plan, whatever it is told later. */
static void cut_grace_short(Run *run)
{
    const ProcessId shepherd = run_shepherd(run);
    if (!run_folder_takes_terms(run->folder) && shepherd.born)
        proctree_signal_descendants_of(shepherd, SIGKILL);
}

void shepherding_stop(Run *run, const LocalMachine *local, Gpus *gpus)
{
    if (!run->told_to_stop_ms) {
        run->told_to_stop_ms = clock_ms();
        if (!revoke_from_client(run, gpus))
            send_order(run, local);
    } else if (run->cgroup.count && clock_ms() >= last_moment_ms(run)) {
        ending_learn(run);
    }
    if (run->phase == RUN_SHEPHERDED && !run->basics->home.system &&
        ad_bool(run->job->ad, ATTR_ALLOT_FORCED_OUT, false))
        cut_grace_short(run);
}
