#include "daemon/logbook.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "daemon/log.h"

typedef enum { ENTRY_NEW, ENTRY_STORED, ENTRY_WRITTEN } EntryState;

/* Events of one cluster for one log. */
struct LogbookEntry {
    int64_t serial;
    int64_t cluster;
    char *path;
    Buf text;
    EntryState state;
    EventLogMode mode;
};

static LogbookEntry *add_entry(Logbook *logbook, int64_t serial, const char *path)
{
    LogbookEntry *entry = PUSH(logbook->entries, logbook->count);
    *entry = (LogbookEntry){.serial = serial, .path = xstrdup(path)};
    logbook->last_serial = serial;
    return entry;
}

void logbook_add(Logbook *logbook, EventType type, const Ad *job, int64_t now)
{
    AUTO_FREE char *path = event_log_path(job);
    if (!path)
        return;
    const int64_t cluster = job_id_of(job).cluster;
    LogbookEntry *entry = logbook->count ? &logbook->entries[logbook->count - 1] : NULL;
    if (!entry || entry->state != ENTRY_NEW || entry->cluster != cluster ||
        !text_equal(entry->path, path))
        entry = add_entry(logbook, logbook->last_serial + 1, path);
    entry->cluster = cluster;
    event_format(type, job, now, &entry->text);
}

void logbook_restore(Logbook *logbook, int64_t serial, const char *path, const char *text)
{
    LogbookEntry *entry = add_entry(logbook, serial, path);
    entry->state = ENTRY_STORED;
    entry->mode = EVENT_LOG_REPLAY;
    buf_add(&entry->text, text);
}

static void drop_entries(Logbook *logbook, EntryState state, int64_t cluster)
{
    size_t kept = 0;
    for (size_t i = 0; i < logbook->count; i++) {
        LogbookEntry *entry = &logbook->entries[i];
        if (entry->state != state || (cluster && entry->cluster != cluster)) {
            logbook->entries[kept++] = *entry;
            continue;
        }
        free(entry->path);
        buf_clear(&entry->text);
    }
    logbook->count = kept;
}

void logbook_withdraw(Logbook *logbook, int64_t cluster)
{
    drop_entries(logbook, ENTRY_NEW, cluster);
}

bool logbook_is_changed(const Logbook *logbook)
{
    for (size_t i = 0; i < logbook->count; i++)
        if (logbook->entries[i].state == ENTRY_NEW)
            return true;
    return false;
}

void logbook_store(const Logbook *logbook, Store *store)
{
    for (size_t i = 0; i < logbook->count; i++) {
        const LogbookEntry *entry = &logbook->entries[i];
        if (entry->state == ENTRY_NEW)
            store_add_events(store, entry->serial, entry->path, buf_text(&entry->text));
        else if (entry->state == ENTRY_WRITTEN)
            store_remove_events(store, entry->serial);
    }
}

void logbook_committed(Logbook *logbook)
{
    drop_entries(logbook, ENTRY_WRITTEN, 0);
    AUTO(StrList) full = {0}; /* whose later events must not overtake the ones that wait */
    for (size_t i = 0; i < logbook->count; i++) {
        LogbookEntry *entry = &logbook->entries[i];
        entry->state = ENTRY_STORED;
        if (strlist_contains(&full, entry->path))
            continue;
        Error error;
        const bool written =
            event_log_append(entry->path, buf_text(&entry->text), entry->mode, &error);
        if (!written && (errno == ENOSPC || errno == EDQUOT)) {
            strlist_add(&full, entry->path);
            continue;
        }
        if (!written)
            daemon_log("%s", error.message);
        entry->state = ENTRY_WRITTEN;
    }
}

void logbook_clear(Logbook *logbook)
{
    for (EntryState state = ENTRY_NEW; state <= ENTRY_WRITTEN; state++)
        drop_entries(logbook, state, 0);
    free(logbook->entries);
    *logbook = (Logbook){0};
}
