#include "shepherd/job_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process_settings.h"
#include "base/text.h"
#include "shepherd/container/container.h"
#include "shepherd/job_environment.h"
#include "shepherd/job_wrapper.h"
#include "shepherd/private_dev.h"
#include "shepherd/run_folder.h"

static bool fail(Hold *hold, HoldCode code, const char *action, const char *object)
{
    hold->code = code;
    hold->subcode = errno;
    return error_system(&hold->reason, "cannot %s %s", action, object);
}

static bool redirect(const char *path, int flags, int target, Hold *hold)
{
    if (!path)
        return true;
    const int fd = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);
    if (fd >= 0 && dup2(fd, target) == target)
        return true;
    return target == STDIN_FILENO ? fail(hold, HOLD_CANNOT_OPEN_INPUT, "read", path)
                                  : fail(hold, HOLD_CANNOT_OPEN_OUTPUT, "write", path);
}

/* A name that is taken holds an earlier attempt's output, or that of another job of the sweep. */
static void set_aside(const char *path, const char *ending)
{
    struct stat status;
    AUTO_FREE char *kept = path ? text_concat(path, ending, "") : NULL;
    if (path && lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
        access(kept, F_OK) < 0)
        rename(path, kept);
}

static bool open_streams(const Plan *plan, Hold *hold)
{
    if (plan->set_aside_as && !plan->append) {
        set_aside(plan->output, plan->set_aside_as);
        set_aside(plan->errors, plan->set_aside_as);
    }
    const int writing = O_WRONLY | O_CREAT | (plan->append ? O_APPEND : O_TRUNC);
    if (!redirect(plan->input, O_RDONLY, STDIN_FILENO, hold) ||
        !redirect(plan->output, writing, STDOUT_FILENO, hold))
        return false;
    /* Opened twice, one file would have each stream write over the other. */
    const char *errors = plan->errors;
    struct stat output, other;
    if (errors && stat(errors, &other) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
        file_is_same(&output, &other))
        return dup2(STDOUT_FILENO, STDERR_FILENO) == STDERR_FILENO;
    return redirect(errors, writing, STDERR_FILENO, hold);
}

static bool isolate(const Plan *plan, int keeper, Error *error)
{
    return keeper < 0 || private_dev_enter(&plan->hidden_nodes, keeper, error) ||
           isolation_failed(error);
}

static void explain_missing_interpreter(const char *program, Error *reason)
{
    char head[256] = "";
    AUTO_CLOSE int fd = open(program, O_RDONLY | O_CLOEXEC);
    const bool is_script = read(fd, head, sizeof head - 1) > 0 && text_after(head, "#!");
    const int length = is_script ? (int)strcspn(head, "\r\n") : 0;
    if (is_script && head[length] == '\r')
        error_set(reason, "cannot run %s: it has CRLF (Windows) line endings (run dos2unix on it)",
                  program);
    else
        error_set(reason, "cannot run %s: the interpreter that it names is missing%s%.*s", program,
                  is_script ? ": " : "", length, head);
}

/* What is worked out before the fork, after which each page that is touched costs a fault. */
typedef struct {
    ProcessId shepherd;
    StrList environment;
    ProcessSettings own; /* these two only if the plan has process_settings */
    ProcessSettings wanted;
} Start;

static void start_clear(Start *start)
{
    strlist_clear(&start->environment);
}
DEFINE_AUTO(Start, start_clear)

static bool start_prepare(Start *start, const Plan *plan, Hold *hold)
{
    start->shepherd = proctree_identify(getpid());
    job_environment(plan, &start->environment);
    if (!plan->process_settings)
        return true;
    start->wanted = start->own = process_settings_own();
    if (process_settings_parse(&start->wanted, plan->process_settings, &hold->reason))
        return true;
    hold->code = HOLD_CANNOT_START;
    return error_wrap(&hold->reason, "AllotProcessSettings");
}

static void limit_open_files(int64_t count)
{
    struct rlimit open_files;
    if (getrlimit(RLIMIT_NOFILE, &open_files) == 0) {
        open_files.rlim_cur = (rlim_t)count;
        setrlimit(RLIMIT_NOFILE, &open_files);
    }
}

/* Under a team's daemon, what root has given the daemon is the most that any job gets. */
static void take_settings(const Plan *plan, const Start *start)
{
    AUTO(Buf) missed = {0};
    process_settings_take(&start->wanted, &start->own, !plan->confined, &missed);
    if (missed.length)
        dprintf(STDERR_FILENO, "allot: warning: the job cannot have %s, as its submitter had\n",
                buf_text(&missed));
}

static bool enter_folder(const Plan *plan, Hold *hold)
{
    const char *folder = plan->working_folder;
    return !folder || chdir(folder) == 0 || fail(hold, HOLD_BAD_FOLDER, "enter the folder", folder);
}

/* A guest gets as much of its job's limits and priorities as its caller's allow. */
static bool attach(const Plan *plan, const Start *start, Hold *hold)
{
    AUTO(Buf) missed = {0};
    if (plan->guest)
        process_settings_take(&start->wanted, &start->own, !plan->confined, &missed);
    return plan_inherits_all(plan) || enter_folder(plan, hold);
}

static bool detach(const Plan *plan, const Start *start, Hold *hold)
{
    setsid();
    umask((mode_t)plan->umask);
    if (!enter_folder(plan, hold) || !open_streams(plan, hold))
        return false;
    if (plan->process_settings)
        take_settings(plan, start);
    else
        limit_open_files(plan->open_files);
    return true;
}

/* It fails in a cpuset that has none of them, such as that of the caller of an `allot run`. */
static void take_cpus(const char *list)
{
    CpuSet cpus;
    if (list && cpu_set_parse(&cpus, list) && !cpu_set_take(&cpus))
        dprintf(STDERR_FILENO,
                "allot: warning: the job cannot have CPUs %s, which its cpuset lacks\n", list);
}

static void become_job(const Plan *plan, const Start *start, int keeper, Hold *hold)
{
    hold->code = HOLD_CANNOT_START;
    if ((!plan->guest && !run_folder_write_start(plan->folder, start->shepherd, &hold->reason)) ||
        !isolate(plan, keeper, &hold->reason))
        return;
    /* From here on it can be stopped like any job, also while it waits to open a FIFO. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!(plan->attached ? attach : detach)(plan, start, hold))
        return;
    take_cpus(plan->cpus);
    if (plan->container.runtime != RUNTIME_NONE) {
        container_become(plan, hold);
        return;
    }

    const char *program = plan->program;
    if (plan->wrapper) {
        job_wrapper_become(plan, program, plan->arguments.items + 1, &start->environment, hold);
        return;
    }
    /* As with env, a command that is a script without #! goes to the shell. A guest's is looked for
     * on the job's PATH. */
    environ = start->environment.items;
    (plan->command || plan->attached ? execvp : execv)(program, plan->arguments.items);
    const int cause = errno;
    fail(hold, HOLD_CANNOT_START, "run", program);
    if (cause == ENOEXEC)
        error_set(&hold->reason, "%s (a script needs a first line such as #!/bin/sh)",
                  hold->reason.message);
    if (cause == ENOENT && strchr(program, '/') && access(program, F_OK) == 0)
        explain_missing_interpreter(program, &hold->reason);
}

bool job_process_start(JobProcess *process, const Plan *plan, Hold *hold)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return fail(hold, HOLD_CANNOT_START, "start", "the job");
    AUTO_CLOSE int reading = ends[0];
    AUTO_CLOSE int writing = ends[1];
    AUTO_CLOSE int mounts = -1;
    AUTO_CLOSE int keeper = -1;
    if (plan->private_dev && !fd_connect_pair(&mounts, &keeper))
        return fail(hold, HOLD_CANNOT_START, "start", "the job");
    AUTO(Start) start = {0};
    if (!start_prepare(&start, plan, hold))
        return false;
    process->pid = process_fork_bare(0);
    if (process->pid < 0)
        return fail(hold, HOLD_CANNOT_START, "start", "the job");
    if (process->pid == 0) {
        become_job(plan, &start, keeper, hold);
        fd_write_all(writing, hold, sizeof *hold);
        _exit(127);
    }
    process->failure_fd = fd_take(&reading);
    process->mounts_fd = fd_take(&mounts);
    return true;
}

bool job_process_has_started(const JobProcess *process)
{
    struct pollfd failure = {process->failure_fd, POLLIN};
    return poll(&failure, 1, 0) == 1 && failure.revents == POLLHUP;
}

bool job_process_failed(JobProcess *process, Hold *hold)
{
    fd_close(&process->mounts_fd);
    AUTO_CLOSE int fd = fd_take(&process->failure_fd);
    return read(fd, hold, sizeof *hold) == sizeof *hold;
}
