/* The daemon's state on disk. docs/architecture.md describes the format.
 *
 * Writes gather in one transaction, which store_commit() puts on disk whole or not at all, and so
 * they report no error of their own. What a visitor is given is valid only during the call. */
#pragma once

#include "base/message.h"
#include "job/state.h"

typedef struct Store Store;

/* Makes the database if there is none. One that is damaged, in use, or from a later release is
 * refused and left as it is. */
Store *store_open(const char *path, Error *error);
void store_close(Store *store);
DEFINE_OWNED(Store, store_close)

/* `token` is the client's name for the submission, so that a repeated request is recognised. */
void store_add_cluster(Store *store, int64_t id, const char *token, const Ad *ad);
void store_put_cluster(Store *store, int64_t id, const Ad *ad);
/* Stores the job's own attributes, without its cluster's. `run` describes its present run, or is
 * NULL. */
void store_put_job(Store *store, JobId id, const Ad *ad, const Message *run);
/* Moves the job from the queue to the history. */
void store_end_job(Store *store, JobId id, const Ad *ad);
/* Takes a job that is tried again out of the history. */
void store_forget_end(Store *store, JobId id);

/* Events are kept in the store from their commit until they have been written to their event
 * log. */
typedef struct {
    int64_t serial;
    int64_t cluster;
    const char *owner;
    const char *path;
    const char *text;
} StoredEvents;

void store_add_events(Store *store, const StoredEvents *events);
void store_remove_events(Store *store, int64_t serial);
/* Stores a small fact that must survive a restart, such as a card being offline. A NULL value
 * removes the fact. */
void store_put_fact(Store *store, const char *kind, const char *name, const char *value);
bool store_commit(Store *store, Error *error);
/* Lets the next commit return before the disk has it. It then outlasts the process, but outlasts a
 * power cut only after store_sync() or an ordinary commit. It must precede the first write. */
void store_allow_lag(Store *store);
bool store_is_ahead_of_disk(const Store *store);
/* Only for a store that is ahead. After a failure, commits fail until the disk is well again. */
bool store_sync(Store *store, Error *error);
/* ENOSPC or EDQUOT while commits use up the room that was kept for them, and otherwise 0. */
int store_lack_of_room(Store *store);

/* Clusters come in order, each followed by its jobs. The visitors take over the ads. */
typedef struct {
    void (*cluster)(void *context, int64_t id, Ad *ad);
    void (*job)(void *context, int64_t proc, Ad *ad, const Message *run);
    void (*events)(void *context, const StoredEvents *events);
    void (*fact)(void *context, const char *kind, const char *name, const char *value);
} StoreLoader;

bool store_load(Store *store, const StoreLoader *loader, void *context, Error *error);
/* The highest id that any cluster had ever had when the store was opened. */
int64_t store_last_cluster(const Store *store);
/* Sets *id to the owner's latest cluster, or to 0 if there is none. */
bool store_latest_cluster_of(Store *store, const char *owner, bool runs_too, int64_t *id,
                             Error *error);
/* *token stays NULL if there is no such cluster, and is otherwise the caller's to free. */
bool store_token_of(Store *store, int64_t id, char **token, Error *error);

/* For a cluster that has a job in the queue or the history. The caller owns the ad. */
Ad *store_read_cluster(Store *store, int64_t id, Error *error);
/* Whether the last of its jobs has been pruned. */
bool store_cluster_is_gone(Store *store, int64_t id);
/* Sets *ad to the job's own attributes. It stays NULL if the job is not in the history. */
bool store_read_ended(Store *store, JobId id, Ad **ad, Error *error);

/* Ended jobs are numbered in the order of their ending. A span with last < first is empty. */
typedef struct {
    int64_t first;
    int64_t last;
} HistorySpan;

#define HISTORY_SPAN_EMPTY ((HistorySpan){INT64_MAX, 0})

/* Widens the span until it holds every ended job from `from` to `to`. */
bool store_widen_span(Store *store, JobId from, JobId to, HistorySpan *span, Error *error);

/* The ads are as ad_encode() wrote them. */
typedef struct {
    JobId id;
    const char *owner;
    const char *cluster_ad;
    const char *ad;
} EndedJob;

typedef void EndedVisitor(void *context, const EndedJob *job);

/* Visits up to `limit` jobs from the end of the span, latest first, and shrinks the span to leave
 * them out. */
bool store_read_history(Store *store, HistorySpan *span, int64_t limit, EndedVisitor *visit,
                        void *context, Error *error);

/* Removes up to `batch` of the oldest ended jobs, but keeps the latest `kept`, and also the latest
 * `kept` of those that have run. It drops the ad of each cluster that then has no job left. The
 * removals join the transaction, and the visitor sees each removed job. */
bool store_prune_history(Store *store, int64_t kept, int64_t batch,
                         void (*visit)(void *context, JobId id, const char *owner), void *context,
                         Error *error);
