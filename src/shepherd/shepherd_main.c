/* Owns one run of one job, and outlives the daemon that started it.
 *
 *     shepherd PARCEL_FD PLAN_FD    is that shepherd
 *     shepherd SOCKET_FD            forks one for each such pair that comes: see parent.h
 *     shepherd --team SOCKET_FD     likewise as root, and each then becomes its job's owner
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/parcel.h"
#include "base/shortage.h"
#include "base/text.h"
#include "shepherd/code/change.h"
#include "shepherd/container/container.h"
#include "shepherd/inside/guest.h"
#include "shepherd/job_environment.h"
#include "shepherd/needed_node.h"
#include "shepherd/owner.h"
#include "shepherd/parent.h"
#include "shepherd/patience.h"
#include "shepherd/port.h"
#include "shepherd/private_dev.h"
#include "shepherd/scratch.h"
#include "shepherd/supervise.h"
#include "shepherd/transfer.h"

static bool make_folders(const Plan *plan, Hold *hold)
{
    const char *outputs = plan->output_folder;
    if ((!outputs || folder_make(outputs, S_IRWXU, &hold->reason)) &&
        scratch_make(plan, &hold->reason))
        return true;
    hold->code = HOLD_CANNOT_START;
    return shortage_in_own_folder(&hold->reason);
}

typedef struct {
    const Plan *plan;
    Timekeeper *keeper;
    RunEnd *end;
} Starting;

static bool is_still_wanted(void *context)
{
    const Starting *run = context;
    return supervise_may_start(run->plan, run->keeper, run->end);
}

static bool take_inputs(Transfer *transfer, Starting run)
{
    AUTO(StrList) environment = {0};
    if (run.plan->transfer.inputs.count)
        job_environment(run.plan, &environment);
    return transfer_in(transfer, &(Fetcher){&environment, is_still_wanted, &run}, &run.end->hold);
}

static int64_t size_kept(const Plan *plan, const char *path)
{
    struct stat file;
    return plan->append && path && stat(path, &file) == 0 ? file.st_size : 0;
}

/* One start of the job's program. Returns whether that asked for another. */
static bool execute(const Plan *plan, Timekeeper *keeper, Host *host, StandIn *stand_in, int *link,
                    RunEnd *end)
{
    end->output_from = size_kept(plan, plan->output);
    end->errors_from = size_kept(plan, plan->errors);
    end->ran = false;
    code_note_change(plan);
    container_prepare(plan);
    supervise_job(plan, keeper, host, stand_in, link, end);
    container_finish(plan, end);
    return plan->restarts && end->ran && !end->stopped && !end->failed &&
           transfer_is_checkpoint(&plan->transfer, end->wait_status);
}

static bool deliver(const Plan *plan, Transfer *transfer, Timekeeper *keeper, RunEnd *end)
{
    const int64_t since_ms = clock_ms();
    while (!transfer_out(transfer, end->wait_status, end->stopped, &end->hold))
        if (!patience_for_outputs(plan, keeper, since_ms, end))
            return false;
    return true;
}

/* As in HTCondor, a job that takes a checkpoint goes on in the same run and the same folder. False
 * if its files could not be copied out. */
static bool execute_to_end(const Plan *plan, Transfer *transfer, Timekeeper *keeper, Host *host,
                           StandIn *stand_in, int *link, RunEnd *end)
{
    Plan next = *plan; /* borrows all of it */
    bool has_run = false;
    for (int tries = 0; supervise_may_start(&next, keeper, end);) {
        const bool goes_on = execute(&next, keeper, host, stand_in, link, end);
        if (patience_for_start(plan, keeper, *link, has_run, tries++, end)) {
            end->failed = false;
            continue;
        }
        if (goes_on)
            timekeeper_checkpointed(keeper);
        else
            host_dismiss(host, keeper, end);
        if (end->ran && !deliver(plan, transfer, keeper, end))
            return false;
        if (!goes_on)
            break;
        timekeeper_checkpointed(keeper);
        run_folder_forget_start(plan->folder);
        next.append = has_run = true;
    }
    return true;
}

/* A job that has printed nothing does not wait for the disk. */
static bool sync_stream(const char *path, Hold *hold)
{
    struct stat file;
    return !path || stat(path, &file) < 0 || !file.st_size || file_sync(path, &hold->reason) ||
           transfer_failure(hold, HOLD_TRANSFER_OUTPUT, errno);
}

/* Returns what scratch_remove() does, or -1. */
static int run_job(const Plan *plan, int control, int *link, RunEnd *end)
{
    int removed = -1;
    Timekeeper keeper = timekeeper_begin(plan, control);
    OWNED(Transfer) *transfer = transfer_new(&plan->transfer);
    StandIn *stand_in = NULL;
    end->failed = !make_folders(plan, &end->hold) || !needed_node_provide(plan, &end->hold) ||
                  (plan->code.snapshot && !(stand_in = stand_in_enter(plan, &end->hold))) ||
                  !take_inputs(transfer, (Starting){plan, &keeper, end});
    OWNED(Host) *host = host_new(plan);
    const bool delivered =
        end->failed || execute_to_end(plan, transfer, &keeper, host, stand_in, link, end);
    /* A run can also end between two starts. */
    host_dismiss(host, &keeper, end);
    if (delivered) {
        if (end->ran && !end->stopped && !end->failed)
            end->failed =
                !sync_stream(plan->output, &end->hold) || !sync_stream(plan->errors, &end->hold);
        removed = scratch_remove(plan);
    } else {
        error_set(&end->hold.reason, "%s; the job's files are kept in %s", end->hold.reason.message,
                  plan->scratch);
        end->failed = true;
    }
    stand_in_leave(stand_in, end);
    end->ended = time(NULL);
    end->ended_ms = clock_ms();
    return removed;
}

/* The client hears last, so that whatever it does next finds the job ended. On a full disk it
 * need not wait, but the daemon must: the record is the only proof of how the job ended. That a job
 * never started needs no proof. */
static void report(const Plan *plan, int *held, size_t held_count, int link, const RunEnd *end)
{
    const char *folder = plan->folder;
    bool settled = run_folder_write_end(folder, end) || errno == ENOENT ||
                   (!end->ran && !run_folder_read_start(folder, &(ProcessId){0}, &(ProcessId){0}));
    /* The locks go before the FIFO, so that a daemon which hears of the end can take them. */
    while (settled && held_count)
        fd_close(&held[--held_count]);
    AUTO(Message) message = {0};
    run_end_encode(end, &message);
    if (link >= 0)
        message_send(link, &message, NULL);
    for (int stream = 0; !settled && stream <= 2; stream++)
        fd_close(&(int){stream});
    while (!settled) {
        clock_sleep_ms(1000);
        settled = run_folder_write_end(folder, end) || errno == ENOENT;
    }
}

static int inherited_fd(const char *number)
{
    int64_t fd;
    return text_to_int(number, &fd) && fcntl((int)fd, F_SETFD, FD_CLOEXEC) == 0 ? (int)fd : -1;
}

/* A failure goes into the run's folder, and so only once this process is the user. */
static bool pass_to_owner(const Plan *plan)
{
    RunEnd end = {.failed = true, .hold.code = HOLD_CANNOT_START};
    const bool confined =
        owner_enter_cgroup(&plan->owner, &end.hold.reason) || isolation_failed(&end.hold.reason);
    end.hold.subcode = errno;
    if (!owner_become(&plan->owner))
        return false;
    if (!confined)
        run_folder_write_end(plan->folder, &end);
    return confined;
}

/* Takes over both descriptors. The parcel is full by the time that the plan comes. */
static void serve(int parcel, int plan_source, bool is_teams)
{
    AUTO_CLOSE int link = plan_source;
    AUTO(Message) message = {0};
    AUTO(Plan) plan = {0};
    int held[PARCEL_LIMIT];
    const bool planned =
        message_receive(link, &message, NO_DEADLINE, NULL) && plan_decode(&plan, &message);
    const size_t held_count = planned ? parcel_unpack(parcel, held) : 0;
    fd_close(&parcel);
    if (!held_count || (is_teams && !pass_to_owner(&plan)))
        return;
    if (plan.guest) {
        guest_serve(&plan, held[0], held_count > 1 ? held[1] : -1, &link);
        return;
    }
    if (!plan.attached)
        fd_close(&link);
    AUTO_CLOSE int port = port_provide(&plan);
    RunEnd end = {0};
    AUTO_CLOSE int removed = run_job(&plan, held[0], &link, &end);
    /* A team's daemon removes the cgroup when the FIFO closes, so that is left to the exit. */
    report(&plan, held + is_teams, held_count - is_teams, link, &end);
}

int main(int argc, char **argv)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);

    const bool is_teams = argc == 3 && text_equal(argv[1], PARENT_TEAM_OPTION);
    const bool is_parent = argc == 2 || is_teams;
    const int first = argc == 3 && !is_teams ? inherited_fd(argv[1]) : -1;
    const int last = argc == 2 || argc == 3 ? inherited_fd(argv[argc - 1]) : -1;
    if (last < 0 || (!is_parent && first < 0)) {
        fputs("shepherd: only allot itself starts this program\n", stderr);
        return EXIT_FAILURE;
    }
    if (is_parent)
        parent_serve(last, is_teams, serve);
    else
        serve(first, last, false);
    return EXIT_SUCCESS;
}
