#include "launch/shepherd.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/process.h"
#include "launch/cgroup.h"
#include "launch/parcel.h"

#define SHEPHERD_PROGRAM "libexec/allot/shepherd"

bool shepherd_is_installed(void)
{
    AUTO_FREE char *program = path_installed(SHEPHERD_PROGRAM);
    return access(program, X_OK) == 0;
}

/* A file, since a pipe could fill before the shepherd reads it. */
static int file_of(const Message *plan, Error *error)
{
    AUTO_CLOSE int fd = memfd_create("plan", MFD_CLOEXEC);
    if (fd >= 0 && message_send(fd, plan, NULL) && lseek(fd, 0, SEEK_SET) == 0)
        return fd_take(&fd);
    error_system(error, "cannot hand the job to its shepherd");
    return -1;
}

/* A shepherd that has finished says so with a byte, and waits for its next parcel and plan. */
static bool hand_to_free_one(const Shepherds *recent, const int *order, size_t count)
{
    for (size_t i = 0; i < recent->count; i++)
        if (recv(recent->sockets[i], &(char){0}, 1, MSG_DONTWAIT) == 1 &&
            parcel_send(recent->sockets[i], order, count))
            return true;
    return false;
}

bool shepherd_start(Shepherds *recent, const Message *plan, int parcel, Error *error)
{
    AUTO_CLOSE int plan_file = file_of(plan, error);
    const int order[] = {parcel, plan_file};
    if (plan_file < 0 || hand_to_free_one(recent, order, COUNT_OF(order)))
        return plan_file >= 0;
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    if (ours < 0 || !parcel_send(ours, order, COUNT_OF(order)))
        return error_system(error, "cannot hand the job to its shepherd");
    AUTO(StrList) argv = {0};
    strlist_adopt(&argv, path_installed(SHEPHERD_PROGRAM));
    strlist_add(&argv, "3");
    char *const no_variables[] = {NULL};
    const Spawn spawn = {argv.items, no_variables, {-1, -1, -1, theirs, -1}, true};
    if (process_spawn(&spawn, error) < 0)
        return false;
    *PUSH(recent->sockets, recent->count) = fd_take(&ours);
    return true;
}

void shepherds_dismiss(Shepherds *recent)
{
    while (recent->count)
        fd_close(&recent->sockets[--recent->count]);
    free(TAKE(recent->sockets));
}

/* Each is first copied out of the way, since one's source may be another's target. */
static bool keep_only(int parcel, int plan_file)
{
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    int sources[] = {null, null, null, parcel, plan_file};
    const int count = (int)COUNT_OF(sources);
    for (int i = 0; i < count; i++)
        sources[i] = fcntl(sources[i], F_DUPFD_CLOEXEC, count);
    for (int i = 0; i < count; i++)
        if (dup2(sources[i], i) != i)
            return false;
    process_close_from(count);
    return true;
}

/* Nobody waits for this process, which the user could stop. A failure goes into the run's folder,
 * and so only once it is the user. */
static void become_shepherd(const Message *plan, const Account *account, const StrList *cgroup)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    setsid();
    RunEnd end = {.failed = true, .hold.code = HOLD_CANNOT_START};
    AUTO_FREE char *program = path_installed(SHEPHERD_PROGRAM);
    const bool confined = cgroup_add_process(cgroup, getpid(), &end.hold.reason) ||
                          error_wrap(&end.hold.reason, ISOLATION_FAILURE);
    if (!account_become(account, NULL))
        return;
    if (confined) {
        execle(program, program, "3", "4", (char *)NULL, (char *const[]){NULL});
        error_system(&end.hold.reason, "cannot run %s as %s", program, account->name);
    }
    run_folder_write_end(message_get(plan, "folder"), &end);
}

bool shepherd_start_as(const Message *plan, int parcel, const Account *account,
                       const StrList *cgroup, Error *error)
{
    AUTO_CLOSE int plan_file = file_of(plan, error);
    if (plan_file < 0)
        return false;
    const pid_t child = fork();
    if (child != 0)
        return child > 0 || error_system(error, "cannot start the job's shepherd");
    if (keep_only(parcel, plan_file))
        become_shepherd(plan, account, cgroup);
    _exit(127);
}

/* Not posix_spawn, which would clobber descriptors that the job should inherit. Its name leaves
 * out allot's, so that `pkill -f "allot run"` reaches the client alone, and through it the job. */
static pid_t fork_shepherd(const char *program, int parcel, int link)
{
    AUTO(StrList) argv = {0};
    strlist_add(&argv, "shepherd");
    strlist_addf(&argv, "%d", parcel);
    strlist_addf(&argv, "%d", link);
    const pid_t child = fork();
    if (child == 0) {
        if (fcntl(parcel, F_SETFD, 0) == 0 && fcntl(link, F_SETFD, 0) == 0)
            execv(program, argv.items);
        _exit(127);
    }
    return child;
}

static void forward_signals(int signals, int link, pid_t shepherd)
{
    struct signalfd_siginfo heard;
    while (read(signals, &heard, sizeof heard) == sizeof heard) {
        const pid_t sender = (pid_t)heard.ssi_pid;
        if (heard.ssi_signo == SIGCHLD || sender == getpid() || sender == shepherd)
            continue;
        AUTO(Message) message = {0};
        message_add_int(&message, "signal", heard.ssi_signo);
        message_send(link, &message, NULL);
    }
}

/* The signal is raised while blocked, so that a SIGCONT from then on cancels it. News of an earlier
 * one is already on the link. */
static void stop_with_job(int link, int signal)
{
    sigset_t stopping;
    sigemptyset(&stopping);
    signal = signal == SIGSTOP ? SIGTSTP : signal;
    sigaddset(&stopping, signal);
    kill(getpid(), signal);
    if (fd_wait_readable(link, 0))
        return;
    sigprocmask(SIG_UNBLOCK, &stopping, NULL);
    sigprocmask(SIG_BLOCK, &stopping, NULL);
}

static bool follow(int signals, int link, pid_t shepherd, RunEnd *end)
{
    for (;;) {
        struct pollfd sources[] = {{signals, POLLIN}, {link, POLLIN}};
        poll(sources, COUNT_OF(sources), -1);
        forward_signals(signals, link, shepherd);
        AUTO(Message) news = {0};
        if (sources[1].revents && !message_receive(link, &news, NO_DEADLINE, NULL))
            return false;
        if (message_get(&news, "job_stopped"))
            stop_with_job(link, (int)message_get_int(&news, "job_stopped", SIGTSTP));
        if (message_get(&news, "ended")) {
            run_end_decode(end, &news);
            return true;
        }
    }
}

bool shepherd_run_attached(const Message *plan, int *parcel, ShepherdGate gate, RunEnd *end,
                           Error *error)
{
    AUTO_FREE char *program = path_installed(SHEPHERD_PROGRAM);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    AUTO_CLOSE int signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
    int ends[2];
    if (signals < 0 || access(program, X_OK) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_system(error, "cannot run %s", program);
    AUTO_CLOSE int link = ends[0];
    const pid_t shepherd = fork_shepherd(program, *parcel, ends[1]);
    fd_close(&ends[1]);
    fd_close(parcel);
    if (shepherd < 0)
        return error_system(error, "cannot run %s", program);
    if (message_get(plan, "confined") && !gate.admit(gate.context, shepherd, error)) {
        kill(shepherd, SIGKILL);
        return false;
    }
    if (message_send(link, plan, NULL) && follow(signals, link, shepherd, end))
        return true;
    const int status = process_wait(shepherd);
    AUTO_FREE char *how = process_describe_end(status);
    return error_set(error, "the job's shepherd %s, so its outcome is unknown", how);
}
