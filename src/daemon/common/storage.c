#include "daemon/common/storage.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/files.h"
#include "client/home.h"
#include "daemon/common/log.h"

enum { LAG_MS = 100 };

struct Storage {
    Store *store;
    bool wanted;
    bool failing;
    Error error;
    int64_t synced_ms; /* when the disk last had all of the store */
};

Storage *storage_open(const char *state_folder, Error *error)
{
    AUTO_FREE char *path = path_join(state_folder, HOME_DATABASE);
    Store *store = store_open(path, error);
    if (!store)
        return NULL;
    Storage *storage = NEW(Storage);
    storage->store = store;
    return storage;
}

void storage_close(Storage *storage)
{
    if (storage)
        store_close(storage->store);
    free(storage);
}

Store *storage_store(const Storage *storage)
{
    return storage->store;
}

void storage_want_commit(Storage *storage)
{
    storage->wanted = true;
}

bool storage_needs_commit(const Storage *storage)
{
    return storage->wanted || storage->failing;
}

static bool note_outcome(Storage *storage, bool stored)
{
    if (!stored)
        error_wrap(&storage->error, "the queue cannot be saved");
    if (stored == storage->failing)
        daemon_log("%s", stored ? "the queue can be saved again" : storage->error.message);
    storage->failing = !stored;
    return stored;
}

bool storage_commit(Storage *storage)
{
    storage->wanted = false;
    const bool stored = store_commit(storage->store, &storage->error);
    if (!store_is_ahead_of_disk(storage->store))
        storage->synced_ms = clock_ms();
    return note_outcome(storage, stored);
}

int64_t storage_lag_ends_ms(const Storage *storage)
{
    return storage->synced_ms + LAG_MS;
}

bool storage_sync(Storage *storage)
{
    if (!store_is_ahead_of_disk(storage->store))
        return true;
    const bool synced = store_sync(storage->store, &storage->error);
    storage->synced_ms = clock_ms();
    return synced || note_outcome(storage, false);
}

const char *storage_failure(const Storage *storage)
{
    return storage->failing ? storage->error.message : NULL;
}
