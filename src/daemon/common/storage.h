/* The daemon's open store, and how its last commit went. */
#pragma once

#include "store/store.h"

typedef struct Storage Storage;

Storage *storage_open(const char *state_folder, Error *error);
/* Accepts NULL. */
void storage_close(Storage *storage);
Store *storage_store(const Storage *storage);

/* Asks for a commit in this turn, though no job or fact may have changed. */
void storage_want_commit(Storage *storage);
/* Whether one was asked for, or the last one failed. */
bool storage_needs_commit(const Storage *storage);
bool storage_commit(Storage *storage);

/* After each sync, commits may lag behind the disk for a tenth of a second. This gives the end of
 * that time, by clock_ms(). */
int64_t storage_lag_ends_ms(const Storage *storage);
/* Puts any commits that have lagged on disk. It must come before anyone is told of them. A failure
 * counts as a failed commit. */
bool storage_sync(Storage *storage);

/* Why the last commit failed, or NULL if it did not. */
const char *storage_failure(const Storage *storage);
