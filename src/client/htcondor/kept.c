#include "client/htcondor/kept.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "client/htcondor/duties.h"
#include "client/htcondor/progress.h"
#include "job/retention.h"
#include "submit/command_pool.h"

#define LINKS_FOLDER "kept"
#define STAMP_FILE "pruned"

enum { INTERVAL_SECONDS = 60 };

/* An ended submission, as its link's name describes it. */
typedef struct {
    int64_t time, jobs, bytes;
} Ended;

static bool read_name(const char *name, Ended *ended)
{
    AUTO(StrList) parts = {0};
    strlist_split(&parts, name, "-");
    return parts.count == 4 && text_to_int(parts.items[0], &ended->time) &&
           text_to_int(parts.items[1], &ended->jobs) && text_to_int(parts.items[2], &ended->bytes);
}

/* Such names sort by the time. The caller frees it. */
static char *ended_name(const char *folder, const Progress *progress)
{
    Ended ended = {.jobs = (int64_t)progress->jobs};
    AUTO(StrList) names = {0};
    folder_list(folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        struct stat file = {0};
        lstat(path, &file);
        ended.time = MAX(ended.time, file.st_mtime);
        ended.bytes += file.st_size;
    }
    return xasprintf("%012" PRId64 "-%" PRId64 "-%" PRId64 "-%s", ended.time, ended.jobs,
                     ended.bytes, path_base(folder));
}

void kept_add(const Client *client, const char *folder)
{
    AUTO_FREE char *links = path_join(client->home.state, LINKS_FOLDER);
    AUTO_FREE char *link = path_join(links, path_base(folder));
    if (!home_make_private(client->home.state, NULL) || !folder_make(links, S_IRWXU, NULL) ||
        symlink(folder, link) != 0)
        return;
    AUTO(StrList) names = {0};
    AUTO_FREE char *ending = text_concat("-", path_base(folder), "");
    folder_list(links, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *outdated =
            text_ends_with(names.items[i], ending) ? path_join(links, names.items[i]) : NULL;
        if (outdated)
            unlink(outdated);
    }
}

/* One link, and what it leads to. */
typedef struct {
    char *link;
    char *folder; /* NULL if that is gone, or is not the one that the link was made for */
    Progress progress;
} Entry;

static void entry_clear(Entry *entry)
{
    free(entry->link);
    free(entry->folder);
}
DEFINE_AUTO(Entry, entry_clear)

static Entry read_entry(const char *links, const char *name)
{
    Entry entry = {path_join(links, name)};
    AUTO_FREE char *folder = realpath(entry.link, NULL);
    const char *dash = strrchr(name, '-');
    if (!folder || !text_equal(path_base(folder), dash ? dash + 1 : name))
        return entry;
    AUTO_FREE char *log = path_join(folder, POOL_EVENTS_FILE);
    entry.progress = progress_read(log);
    entry.folder = TAKE(folder);
    return entry;
}

static void rename_link(const char *links, const Entry *entry, const char *name)
{
    AUTO_FREE char *path = path_join(links, name);
    rename(entry->link, path);
}

static void note_if_ended(const char *links, const char *name)
{
    static const char *const only_for_starts[] = {POOL_START_FILE, POOL_INPUT_FILE};
    AUTO(Entry) entry = read_entry(links, name);
    if (!entry.folder)
        unlink(entry.link);
    if (!entry.progress.has_ended)
        return;
    for (size_t i = 0; entry.progress.has_succeeded && i < COUNT_OF(only_for_starts); i++) {
        AUTO_FREE char *path = path_join(entry.folder, only_for_starts[i]);
        unlink(path);
    }
    AUTO_FREE char *ended = ended_name(entry.folder, &entry.progress);
    rename_link(links, &entry, ended);
}

/* The log is read once more, since a retry's first event may have come after the name was given. */
static void remove_ended(const Client *client, const char *links, const char *name)
{
    AUTO(Entry) entry = read_entry(links, name);
    if (entry.folder && !entry.progress.has_ended) {
        rename_link(links, &entry, path_base(entry.folder));
        return;
    }
    if (entry.folder)
        duties_forget(client, entry.progress.cluster);
    if (!entry.folder || tree_remove(entry.folder, NULL))
        unlink(entry.link);
}

static void keep_to_limits(const Client *client, const char *links, const Retention *limits)
{
    OutputBudget budget = output_budget_of(limits, time(NULL));
    const int64_t most_jobs = limits->history_limit ? limits->history_limit : INT64_MAX;
    AUTO(StrList) names = {0};
    folder_list(links, &names, NULL);
    int64_t later_jobs = 0;
    for (size_t i = names.count; i-- > 0;) {
        Ended ended;
        if (!read_name(names.items[i], &ended))
            continue;
        if (!output_budget_keeps(&budget, ended.bytes, ended.time) || later_jobs >= most_jobs)
            remove_ended(client, links, names.items[i]);
        later_jobs += ended.jobs;
    }
}

void kept_prune(const Client *client)
{
    AUTO_FREE char *links = path_join(client->home.state, LINKS_FOLDER);
    AUTO(StrList) names = {0};
    if (!folder_list(links, &names, NULL))
        return;
    AUTO_CLOSE int lock = home_lock(&client->home, KEPT_RETRY_LOCK, 0, NULL);
    if (lock < 0)
        return;
    AUTO_FREE char *stamp = path_join(client->home.state, STAMP_FILE);
    file_write(stamp, "", 0, 0600, NULL);
    for (size_t i = 0; i < names.count; i++)
        if (!read_name(names.items[i], &(Ended){0}))
            note_if_ended(links, names.items[i]);

    const Config *config = config_of_client(NULL);
    Retention limits = {0};
    Error mistake;
    if (config && retention_read(&limits, config, &mistake))
        keep_to_limits(client, links, &limits);
    else if (config && client->warn)
        client->warn("no old output is removed: %s", mistake.message);
}

void kept_prune_if_due(const Client *client)
{
    AUTO_FREE char *stamp = path_join(client->home.state, STAMP_FILE);
    struct stat file;
    if (stat(stamp, &file) != 0 || llabs(time(NULL) - file.st_mtime) >= INTERVAL_SECONDS)
        kept_prune(client);
}
