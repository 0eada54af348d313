/* Job events on their way to users' logs. Each is stored with the change that it tells of, written
 * after that commit, and dropped from the store with the next, so a crash neither loses an event
 * nor repeats one. */
#pragma once

#include "job/event_log.h"
#include "store/store.h"

typedef struct LogbookEntry LogbookEntry;

/* {0} is an empty one. */
typedef struct {
    LogbookEntry *entries;
    size_t count;
    int64_t last_serial;
} Logbook;

/* Does nothing for a job without a log. */
void logbook_add(Logbook *logbook, EventType type, const Ad *job, int64_t now);
/* What an earlier daemon stored, and may or may not have written. */
void logbook_restore(Logbook *logbook, int64_t serial, const char *path, const char *text);
/* Drops the events of a cluster that could not be stored. */
void logbook_withdraw(Logbook *logbook, int64_t cluster);

/* Whether it has anything for the next commit. */
bool logbook_is_changed(const Logbook *logbook);
void logbook_store(const Logbook *logbook, Store *store);
/* After that commit: writes the events. Those that a full disk refuses are tried again. */
void logbook_committed(Logbook *logbook);
void logbook_clear(Logbook *logbook);
