#include "daemon/jobs/expiry.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "daemon/common/task.h"
#include "launch/state_paths.h"

enum { INTERVAL_MS = 60000, PATIENCE_SECONDS = 600 };

struct Expiry {
    const Basics *basics;
    const LocalMachine *local;
    const Queue *queue;
    Task *sweep;
    int64_t due_ms;
    int64_t scans_seen;
};

/* The files of one job, which go together. */
typedef struct {
    JobId id;
    int64_t bytes;
    struct timespec changed;
} Kept;

typedef struct {
    Kept *items;
    size_t count;
} KeptList;

/* A job may have been submitted since this child got its copy of the queue. */
static bool is_queued(const Queue *queue, JobId id)
{
    return id.cluster > queue_last_cluster(queue) ||
           cluster_job(queue_find_cluster(queue, id.cluster), id.proc);
}

static int compare_times(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? (a.tv_sec > b.tv_sec) - (a.tv_sec < b.tv_sec)
                                : (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

/* The names are sorted, so a job's files follow each other. */
static void add_file(KeptList *list, JobId id, const struct stat *file)
{
    if (!list->count || job_id_compare(list->items[list->count - 1].id, id))
        PUSH(list->items, list->count)->id = id;
    Kept *kept = &list->items[list->count - 1];
    kept->bytes += file->st_size;
    if (compare_times(file->st_ctim, kept->changed) > 0)
        kept->changed = file->st_ctim;
}

/* Age is by the time of a file's last change of any kind. That is renewed while its job is queued,
 * so that the output of a long and quiet job is not old on the day that it ends. */
static KeptList list_ended(const Queue *queue, const char *user_folder)
{
    AUTO_FREE char *folder = path_join(user_folder, "output");
    AUTO(StrList) names = {0};
    folder_list(folder, &names, NULL);
    KeptList list = {0};
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        struct stat file;
        JobId id;
        if (!state_job_of_output(path, &id) || lstat(path, &file) < 0 || !S_ISREG(file.st_mode))
            continue;
        if (is_queued(queue, id))
            chmod(path, file.st_mode & ALLPERMS);
        else
            add_file(&list, id, &file);
    }
    return list;
}

static int latest_first(const void *left, const void *right)
{
    const Kept *a = left, *b = right;
    const int order = compare_times(b->changed, a->changed);
    return order ? order : job_id_compare(b->id, a->id);
}

static void sweep_user(const Expiry *expiry, const char *user)
{
    OutputBudget budget = output_budget_of(&local_settings(expiry->local)->retention, time(NULL));
    AUTO_FREE char *folder = state_user_folder(expiry->basics->home.state, user);
    const KeptList list = list_ended(expiry->queue, folder);
    if (list.count)
        qsort(list.items, list.count, sizeof(Kept), latest_first);
    for (const Kept *kept = list.items; kept && kept < list.items + list.count; kept++)
        if (!output_budget_keeps(&budget, kept->bytes, kept->changed.tv_sec))
            state_remove_job_files(kept->id, folder, true);
    free(list.items);
}

static void sweep(void *context, Message *result)
{
    (void)result;
    const Expiry *expiry = context;
    if (!expiry->basics->home.system) {
        sweep_user(expiry, NULL);
        return;
    }
    AUTO_FREE char *folder = path_join(expiry->basics->home.state, "users");
    AUTO(StrList) users = {0};
    folder_list(folder, &users, NULL);
    /* A user can suspend the child that runs as them. That must not delay another user's, nor
     * every later sweep. The children end with this process. */
    alarm(PATIENCE_SECONDS);
    for (size_t i = 0; i < users.count; i++) {
        if (fork() != 0)
            continue;
        AUTO_FREE char *own = path_join(folder, users.items[i]);
        if (task_become_owner_of(users.items[i], own))
            sweep_user(expiry, users.items[i]);
        _exit(EXIT_SUCCESS);
    }
    while (wait(NULL) > 0)
        continue;
}

static void on_swept(void *context, const Message *result)
{
    (void)result;
    ((Expiry *)context)->sweep = NULL;
}

void expiry_tick(Expiry *expiry)
{
    const Retention *limits = &local_settings(expiry->local)->retention;
    const int64_t scans = local_scans_done(expiry->local);
    if (expiry->sweep || (!limits->output_seconds && !limits->output_mb) ||
        (clock_ms() < expiry->due_ms && scans == expiry->scans_seen))
        return;
    const int64_t age_ms = limits->output_seconds * 1000;
    expiry->due_ms = clock_ms() + (age_ms ? MIN(age_ms / 2, INTERVAL_MS) : INTERVAL_MS);
    expiry->scans_seen = scans;
    expiry->sweep = task_start(expiry->basics->loop, sweep, on_swept, expiry);
}

Expiry *expiry_new(const Basics *basics, const LocalMachine *local, const Queue *queue)
{
    Expiry *expiry = NEW(Expiry);
    *expiry = (Expiry){basics, local, queue};
    return expiry;
}

void expiry_destroy(Expiry *expiry)
{
    if (expiry)
        task_abandon(expiry->sweep);
    free(expiry);
}
