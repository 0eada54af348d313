#include "shepherd/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/shortage.h"
#include "base/text.h"

enum { RECORD_LIMIT = 1 << 20 };

int run_folder_make(const char *folder, Error *error)
{
    AUTO_FREE char *path = path_join(folder, "control");
    int fd = -1;
    if (folder_make(folder, S_IRWXU, error) &&
        (mkfifo(path, S_IRUSR | S_IWUSR) < 0 || (fd = open(path, O_RDWR | O_CLOEXEC)) < 0))
        error_system(error, "cannot make %s", path);
    if (fd < 0)
        shortage_in_own_folder(error);
    return fd;
}

bool run_folder_remove_if_usual(const char *folder)
{
    static const char *const usual[] = {"control", "started", "exit"};
    AUTO_CLOSE int opened = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        unlinkat(opened, usual[i], 0);
    return rmdir(folder) == 0;
}

void run_folder_remove(const char *folder)
{
    if (!run_folder_remove_if_usual(folder))
        tree_remove(folder, NULL);
}

/* The job can put anything in its place, which then counts as missing. Looking comes before
 * opening, which for some kinds of file has effects of its own. */
static int open_as(const char *folder, const char *name, mode_t type, int access)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int found = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (found < 0 || fstat(found, &status) < 0)
        return -1;
    AUTO_FREE char *same = xasprintf("/proc/self/fd/%d", found);
    errno = ENXIO;
    return (status.st_mode & S_IFMT) == type ? open(same, access | O_NONBLOCK | O_CLOEXEC) : -1;
}

int run_folder_open_control(const char *folder)
{
    return open_as(folder, "control", S_IFIFO, O_WRONLY);
}

static bool read_record(const char *folder, const char *name, Message *message)
{
    AUTO_CLOSE int fd = open_as(folder, name, S_IFREG, O_RDONLY);
    AUTO(Buf) frame = {0};
    if (fd < 0 || !fd_read_all(fd, &frame, RECORD_LIMIT, NO_DEADLINE, NULL))
        return false;
    errno = EPROTO;
    return message_unframe(&frame, message, NULL) == FRAME_WHOLE;
}

/* errno is EEXIST if there is one already. A reader can tell a record that was cut short, since it
 * begins with its length. */
static bool write_record(const char *folder, const char *name, const Message *record)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO(Buf) frame = {0};
    message_frame(record, &frame);
    return file_create(path, frame.data, frame.length, S_IRUSR | S_IWUSR, NULL);
}

static void replace_record(const char *folder, const char *name, const Message *record)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO(Buf) frame = {0};
    message_frame(record, &frame);
    file_replace(path, frame.data, frame.length, S_IRUSR | S_IWUSR, NULL);
}

/* Even one that cannot be read may have taken the start record's place. */
static bool has_end_record(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "exit");
    struct stat status;
    return lstat(path, &status) == 0 && status.st_size;
}

/* Whoever makes the start record first decides whether the job starts. */
bool run_folder_revoke(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "started");
    return file_create(path, "", 0, S_IRUSR | S_IWUSR, NULL) && !has_end_record(folder);
}

bool run_folder_write_start(const char *folder, ProcessId shepherd, Error *error)
{
    const ProcessId job = proctree_identify(getpid());
    AUTO(Message) record = {0};
    message_add_int(&record, "pid", job.pid);
    message_add_int(&record, "born", job.born);
    message_add_int(&record, "shepherd_pid", shepherd.pid);
    message_add_int(&record, "shepherd_born", shepherd.born);
    message_add_int(&record, "takes_terms", true);
    message_add_int(&record, "takes_guests", true);
    if (write_record(folder, "started", &record))
        return true;
    const int cause = errno;
    if (cause == EEXIST || cause == ENOENT)
        return error_set(error, "the job was removed before it could start");
    /* An empty record would say that the job may have run. */
    run_folder_forget_start(folder);
    errno = cause;
    error_system(error, "cannot record the job's start in %s", folder);
    return shortage_in_own_folder(error);
}

bool run_folder_read_start(const char *folder, ProcessId *job, ProcessId *shepherd)
{
    AUTO(Message) record = {0};
    const bool started =
        read_record(folder, "started", &record) || errno != ENOENT || has_end_record(folder);
    *job =
        (ProcessId){(pid_t)message_get_int(&record, "pid", 0), message_get_int(&record, "born", 0)};
    *shepherd = (ProcessId){(pid_t)message_get_int(&record, "shepherd_pid", 0),
                            message_get_int(&record, "shepherd_born", 0)};
    return started;
}

bool run_folder_takes_terms(const char *folder)
{
    AUTO(Message) record = {0};
    return read_record(folder, "started", &record) && message_get(&record, "takes_terms");
}

bool run_folder_refuses_guests(const char *folder)
{
    AUTO(Message) record = {0};
    return read_record(folder, "started", &record) && !message_get(&record, "takes_guests");
}

bool run_folder_is_intact(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "control");
    return lstat(path, &(struct stat){0}) == 0;
}

void run_folder_forget_start(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "started");
    unlink(path);
}

void run_folder_note_changed_code(const char *folder)
{
    write_record(folder, "changed", &(Message){0});
}

bool run_folder_has_changed_code(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "changed");
    return lstat(path, &(struct stat){0}) == 0;
}

void run_folder_write_progress(const char *folder, const RunProgress *progress)
{
    AUTO(Message) record = {0};
    message_add_int(&record, "alive_ms", progress->alive_ms);
    message_add_int(&record, "checkpoint_ms", progress->checkpoint_ms);
    replace_record(folder, "progress", &record);
}

RunProgress run_folder_read_progress(const char *folder)
{
    AUTO(Message) record = {0};
    read_record(folder, "progress", &record);
    return (RunProgress){message_get_int(&record, "alive_ms", 0),
                         message_get_int(&record, "checkpoint_ms", 0)};
}

void run_folder_write_guests(const char *folder, const ProcessId *shepherds, size_t count)
{
    AUTO(Message) record = {0};
    for (size_t i = 0; i < count; i++) {
        message_add_int(&record, "shepherd_pid", shepherds[i].pid);
        message_add_int(&record, "shepherd_born", shepherds[i].born);
    }
    replace_record(folder, "guests", &record);
}

void run_folder_read_guests(const char *folder, PidList *shepherds)
{
    enum { FIELD_LIMIT = 1024 };
    AUTO(Message) record = {0};
    read_record(folder, "guests", &record);
    int64_t pid = 0, born;
    Field field = {0};
    for (int i = 0; i < FIELD_LIMIT && message_next(&record, &field); i++) {
        if (text_equal(field.name, "shepherd_pid"))
            text_to_int(field.value, &pid);
        else if (text_equal(field.name, "shepherd_born") && text_to_int(field.value, &born) &&
                 born && proctree_identify((pid_t)pid).born == born)
            *PUSH(shepherds->items, shepherds->count) = (pid_t)pid;
    }
}

bool run_end_is_false_start(const RunEnd *end)
{
    return end->failed && !end->ran && !end->stopped && shortage_caused(&end->hold.reason);
}

bool run_end_keeps_scratch(const RunEnd *end)
{
    return end->failed && end->hold.code == HOLD_TRANSFER_OUTPUT;
}

void run_end_encode(const RunEnd *end, Message *message)
{
    message_add_int(message, "ended", end->ended);
    message_add_int(message, "ended_ms", end->ended_ms);
    message_add_int(message, "ran", end->ran);
    message_add_int(message, "stopped", end->stopped);
    message_add(message, "cause", stop_cause_name(end->cause));
    message_add_int(message, "left_behind", end->left_behind);
    message_add_int(message, "output_from", end->output_from);
    message_add_int(message, "errors_from", end->errors_from);
    message_add_int(message, "set_aside", end->set_aside);
    message_add_int(message, "wait_status", end->wait_status);
    message_add_int(message, "user_ms", (int64_t)(end->usage.user_seconds * 1000));
    message_add_int(message, "system_ms", (int64_t)(end->usage.system_seconds * 1000));
    message_add_int(message, "peak_memory_kb", end->usage.peak_memory_kb);
    if (end->failed) {
        message_add(message, "hold_reason", end->hold.reason.message);
        message_add_int(message, "hold_code", end->hold.code);
        message_add_int(message, "hold_subcode", end->hold.subcode);
        message_add_int(message, "not_isolated", end->hold.reason.kind == ERROR_ISOLATION);
        message_add_int(message, "hold_kind", end->hold.reason.kind);
    }
}

void run_end_decode(RunEnd *end, const Message *message)
{
    const char *reason = message_get(message, "hold_reason");
    *end = (RunEnd){
        .ran = message_get_int(message, "ran", 0),
        .stopped = message_get_int(message, "stopped", 0),
        .cause = stop_cause_parse(message_get(message, "cause")),
        .wait_status = (int)message_get_int(message, "wait_status", 0),
        .usage = {(double)message_get_int(message, "user_ms", 0) / 1000,
                  (double)message_get_int(message, "system_ms", 0) / 1000,
                  message_get_int(message, "peak_memory_kb", 0)},
        .ended = message_get_int(message, "ended", 0),
        .ended_ms = message_get_int(message, "ended_ms", 0),
        .left_behind = message_get_int(message, "left_behind", 0),
        .output_from = message_get_int(message, "output_from", 0),
        .errors_from = message_get_int(message, "errors_from", 0),
        .set_aside = message_get_int(message, "set_aside", 0),
        .failed = reason != NULL,
        .hold = {(HoldCode)message_get_int(message, "hold_code", 0),
                 (int)message_get_int(message, "hold_subcode", 0)},
    };
    const bool not_isolated = message_get_int(message, "not_isolated", false);
    const int64_t kind = message_get_int(message, "hold_kind", ERROR_OTHER);
    error_of_kind(&end->hold.reason, not_isolated ? ERROR_ISOLATION : (ErrorKind)kind, "%s",
                  reason ? reason : "");
}

/* The start record has a block and an inode already, and an end record fits in one block. That
 * spares the making of a file, and works on a full disk. */
static bool write_over_start(const char *folder, const char *end_path, const Message *record)
{
    AUTO_FREE char *path = path_join(folder, "started");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && message_send(fd, record, NULL) && close(fd_take(&fd)) == 0 &&
           rename(path, end_path) == 0;
}

bool run_folder_write_end(const char *folder, const RunEnd *end)
{
    AUTO(Message) record = {0};
    message_add(&record, "run", path_base(folder));
    run_end_encode(end, &record);
    /* An earlier try, or the job, may have left something there. */
    AUTO_FREE char *path = path_join(folder, "exit");
    const bool written =
        write_over_start(folder, path, &record) || write_record(folder, "exit", &record) ||
        (errno == EEXIST && tree_remove(path, NULL) && write_record(folder, "exit", &record));
    /* After a power cut, only this record keeps a daemon from removing that folder. */
    if (written && run_end_keeps_scratch(end))
        file_sync(path, NULL);
    return written;
}

bool run_folder_read_end(const char *folder, RunEnd *end)
{
    AUTO(Message) record = {0};
    if (!read_record(folder, "exit", &record))
        return false;
    /* Release 0.1 reused folders, so after a power cut one may hold an earlier run's record. */
    if (!text_equal(message_get(&record, "run"), path_base(folder)))
        return false;
    run_end_decode(end, &record);
    return true;
}
