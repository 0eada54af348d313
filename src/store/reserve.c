#include "store/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files.h"

enum {
    PAGE_BYTES = 4096,
    FRAME_BYTES = PAGE_BYTES + 24,
    MOST_BYTES = 2 << 20,
    PART_OF_DISK = 8,
    IDLE_BYTES = 256 << 10,
};

static char *idle_path(const char *database_path)
{
    AUTO_FREE char *folder = path_parent(database_path);
    return path_join(folder, "reserve");
}

void reserve_take_over(const char *database_path)
{
    AUTO_FREE char *idle = idle_path(database_path);
    AUTO_FREE char *log = xasprintf("%s-wal", database_path);
    struct stat database;
    if (stat(database_path, &database) == 0 && database.st_size && access(log, F_OK) < 0 &&
        errno == ENOENT)
        rename(idle, log);
}

/* It grows by half a reserve at a time, so that few commits pay for it. */
static void keep_room(Store *store)
{
    Reserve *reserve = &store->reserve;
    const off_t wanted = reserve->used_bytes + reserve->bytes;
    struct stat log;
    if (fstat(reserve->log, &log) < 0)
        return;
    const int cause = log.st_size >= wanted - reserve->bytes / 2
                          ? 0
                          : posix_fallocate(reserve->log, log.st_size, wanted - log.st_size);
    reserve->lack = error_kind_of(cause) == ERROR_FILE_SHORTAGE ? cause : 0;
}

/* For the pages that the next checkpoint will bring. SQLite rounds the size up to a chunk. */
static void keep_room_in_database(Store *store)
{
    AUTO(Rows) rows = rows_of(store, "PRAGMA page_count", NULL, 0);
    sqlite3_int64 bytes = rows_next(&rows) ? rows_number(&rows, 0) * PAGE_BYTES : 0;
    bytes += store->reserve.bytes / 4;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_SIZE_HINT, &bytes);
}

/* The room comes first, since a checkpoint may use up what is free and still fail. */
static int on_commit(void *context, sqlite3 *db, const char *name, int frames)
{
    (void)db;
    (void)name;
    Store *store = context;
    /* Only here is it known that a commit has written, and so has synced unless it lags. */
    store->is_ahead_of_disk = store->lags;
    Reserve *reserve = &store->reserve;
    const int64_t step = reserve->bytes / 4 + 1, before = reserve->used_bytes;
    reserve->used_bytes = (int64_t)frames * FRAME_BYTES;
    keep_room(store);
    /* After a checkpoint, the log is used again from its start. */
    if ((reserve->used_bytes >= 2 * reserve->bytes || reserve->lack) &&
        sqlite3_wal_checkpoint(store->db, NULL) == SQLITE_OK)
        reserve->used_bytes = 0;
    if (reserve->used_bytes / step != before / step)
        keep_room_in_database(store);
    return SQLITE_OK;
}

void reserve_begin(Store *store)
{
    Reserve *reserve = &store->reserve;
    AUTO_FREE char *log = xasprintf("%s-wal", store->path);
    struct statvfs disk;
    reserve->log = open(log, O_RDWR | O_CLOEXEC);
    reserve->bytes = MOST_BYTES;
    if (fstatvfs(reserve->log, &disk) == 0 && disk.f_blocks)
        reserve->bytes = (int64_t)MIN(disk.f_blocks * disk.f_frsize / PART_OF_DISK, MOST_BYTES);
    sqlite3_wal_hook(store->db, on_commit, store);
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_CHUNK_SIZE,
                         &(int){(int)reserve->bytes / 4});
    keep_room(store);
    keep_room_in_database(store);
}

int store_lack_of_room(Store *store)
{
    if (store->reserve.lack && !store->in_transaction)
        keep_room(store);
    return store->reserve.lack;
}

void reserve_end(Store *store)
{
    if (store->reserve.log < 0)
        return;
    AUTO_FREE char *idle = idle_path(store->path);
    fd_close(&store->reserve.log);
    /* It must hold only zeros, whatever has been put in its place. */
    unlink(idle);
    AUTO_CLOSE int fd = open(idle, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    posix_fallocate(fd, 0, MIN(store->reserve.bytes, IDLE_BYTES));
}
