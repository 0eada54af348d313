/* The job event log, in HTCondor's text format: each event is a heading with its number, job and
 * time, some indented lines, and a line of three dots. */
#pragma once

#include "job/state.h"

typedef enum {
    EVENT_SUBMITTED = 0,
    EVENT_EXECUTING = 1,
    EVENT_EVICTED = 4, /* a run ended and the job did not complete; before any hold or removal */
    EVENT_TERMINATED = 5,
    EVENT_WARNING = 8, /* HTCondor's generic event, with the job's AllotWarning */
    EVENT_ABORTED = 9,
    EVENT_HELD = 12,
    EVENT_RELEASED = 13,
} EventType;

/* Adds one event's text, from the ad as it is after the change. Users' text stays on its line. */
void event_format(EventType type, const Ad *job, int64_t now, Buf *output);
/* The full path of the job's log, or NULL if it has none. The caller frees it. */
char *event_log_path(const Ad *job);

typedef enum {
    EVENT_LOG_APPEND,
    /* After a crash: leaves out those that were written. Give it all that are in doubt at once. */
    EVENT_LOG_REPLAY,
} EventLogMode;

/* Appends any number of whole events, or none of them, making the file if need be. It waits
 * neither for a FIFO's reader nor, beyond a moment, for a lock. */
bool event_log_append(const char *path, const char *events, EventLogMode mode, Error *error);

/* Reading. */
enum { EVENT_SIZE_LIMIT = 1 << 20 };

typedef struct {
    int type; /* an EventType, or another of HTCondor's numbers; -1 if the heading is damaged */
    JobId job;
    const char *text; /* points into the log, and is not terminated */
    size_t length;    /* with the closing line */
} Event;

/* Finds the first event, past any stray lines. False if its closing line is not there yet. */
bool event_parse(const char *bytes, size_t length, Event *event);

/* Follows a growing log. Start it as {.fd = open(...)}; it owns the descriptor. */
typedef struct {
    int fd;
    Buf unread;
    size_t taken;
} EventReader;

typedef enum { EVENT_READ_ONE, EVENT_READ_NONE_YET, EVENT_READ_FAILED } EventReadState;

/* The event is valid until the next call. */
EventReadState event_reader_next(EventReader *reader, Event *event, Error *error);
void event_reader_clear(EventReader *reader);
DEFINE_AUTO(EventReader, event_reader_clear)
