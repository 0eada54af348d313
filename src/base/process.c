#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

Spawn spawn_of(char *const *argv)
{
    return (Spawn){.argv = argv, .fds = {-1, STDOUT_FILENO, STDERR_FILENO, -1, -1}};
}

/* Each is first copied out of the way, since one's source may be another's target. One that the
 * caller itself lacks counts as -1. Returns 0, or why a copy could not be made. */
static int plan_descriptors(const Spawn *spawn, int *copies, posix_spawn_file_actions_t *actions)
{
    int failure = 0;
    for (int target = 0; target < SPAWN_FDS; target++) {
        const int source = spawn->fds[target];
        copies[target] = source < 0 ? -1 : fcntl(source, F_DUPFD_CLOEXEC, SPAWN_FDS);
        if (source >= 0 && copies[target] < 0 && errno != EBADF)
            failure = errno;
        if (copies[target] >= 0)
            posix_spawn_file_actions_adddup2(actions, copies[target], target);
        else if (target <= STDERR_FILENO)
            posix_spawn_file_actions_addopen(actions, target, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_addclose(actions, target);
    }
    return failure;
}

static void plan_signals(const Spawn *spawn, posix_spawnattr_t *attributes)
{
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             (spawn->own_session ? POSIX_SPAWN_SETSID : 0));
}

pid_t process_spawn(const Spawn *spawn, Error *error)
{
    int copies[SPAWN_FDS];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    int failure = plan_descriptors(spawn, copies, &actions);
    plan_signals(spawn, &attributes);

    pid_t child = -1;
    if (!failure)
        failure = posix_spawnp(&child, spawn->argv[0], &actions, &attributes, spawn->argv,
                               spawn->environment ? spawn->environment : environ);
    for (int i = 0; i < SPAWN_FDS; i++)
        fd_close(&copies[i]);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (!failure)
        return child;
    errno = failure;
    error_system(error, "cannot run %s", spawn->argv[0]);
    return -1;
}

pid_t process_fork_bare(int flags)
{
    return (pid_t)syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);
}

int process_wait(pid_t child)
{
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return -1;
    return status;
}

bool process_wait_until(pid_t child, int64_t deadline_ms, int *status, Error *error)
{
    for (int64_t pause = 1;; pause += pause < 50) {
        const pid_t ended = waitpid(child, status, deadline_ms == NO_DEADLINE ? 0 : WNOHANG);
        if (ended == child)
            return true;
        if (ended < 0 && errno != EINTR)
            return error_system(error, "cannot wait for it");
        if (clock_ms() >= deadline_ms)
            return error_set(error, "it did not end in time");
        clock_sleep_ms(pause);
    }
}

bool process_capture(char *const *argv, Buf *output, size_t limit, int64_t deadline_ms,
                     Error *error)
{
    const Spawn spawn = spawn_of(argv);
    return process_capture_spawn(&spawn, output, limit, deadline_ms, error);
}

bool process_capture_spawn(const Spawn *given, Buf *output, size_t limit, int64_t deadline_ms,
                           Error *error)
{
    char *const *argv = given->argv;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_system(error, "cannot run %s", argv[0]);
    AUTO_CLOSE int from_child = ends[0];
    Spawn spawn = *given;
    spawn.fds[STDOUT_FILENO] = ends[1];
    const pid_t child = process_spawn(&spawn, error);
    close(ends[1]);
    if (child < 0)
        return false;

    int status = 0;
    if (!fd_read_all(from_child, output, limit, deadline_ms, error) ||
        !process_wait_until(child, deadline_ms, &status, error)) {
        /* A process stuck in a driver never dies, so the wait for it is short. */
        kill(child, SIGKILL);
        process_wait_until(child, clock_ms() + 200, &status, NULL);
        return error_wrap(error, "%s", argv[0]);
    }
    AUTO_FREE char *end = process_describe_end(status);
    return status == 0 || error_set(error, "%s %s", argv[0], end);
}

char *process_describe_end(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return xasprintf("was killed by signal %d (%s)", WTERMSIG(wait_status),
                         strsignal(WTERMSIG(wait_status)));
    return xasprintf("exited with status %d", WEXITSTATUS(wait_status));
}

void process_close_from(int first)
{
    AUTO(StrList) open_fds = {0};
    if (!folder_list("/proc/self/fd", &open_fds, NULL))
        for (int fd = first, end = getdtablesize(); fd < end; fd++)
            close(fd);
    for (size_t i = 0; i < open_fds.count; i++) {
        int64_t fd;
        if (text_to_int(open_fds.items[i], &fd) && fd >= first)
            close((int)fd);
    }
}
