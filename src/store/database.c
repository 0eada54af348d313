#include "store/database.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "store/migrations.h"
#include "store/reserve.h"

enum { APPLICATION_ID = 0x616c6f74 /* "alot" */ };

bool database_is_damaged(const Store *store, const char *how, Error *error)
{
    return error_set(error,
                     "%s is damaged (%s); move it away, with any %s-wal, to start with an empty "
                     "queue",
                     store->path, how, path_base(store->path));
}

static bool fail(const Store *store, Error *error)
{
    const int code = sqlite3_errcode(store->db) & 0xff;
    if (code == SQLITE_BUSY)
        return error_set(error, "%s is in use by another daemon", store->path);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return database_is_damaged(store, sqlite3_errmsg(store->db), error);
    return error_set(error, "%s: %s", store->path, sqlite3_errmsg(store->db));
}

static int prepare(Store *store, const char *sql, sqlite3_stmt **statement)
{
    for (size_t i = 0; i < store->prepared_count; i++) {
        if (store->prepared[i].sql == sql) {
            *statement = store->prepared[i].statement;
            return SQLITE_OK;
        }
    }
    const int status = sqlite3_prepare_v2(store->db, sql, -1, statement, NULL);
    if (status == SQLITE_OK)
        *PUSH(store->prepared, store->prepared_count) = (Prepared){sql, *statement};
    return status;
}

static int bind(sqlite3_stmt *statement, int index, const Parameter *parameter)
{
    if (parameter->text)
        return sqlite3_bind_text(statement, index, parameter->text, -1, SQLITE_STATIC);
    if (parameter->blob)
        return sqlite3_bind_blob64(statement, index, parameter->blob->data, parameter->blob->length,
                                   SQLITE_STATIC);
    return sqlite3_bind_int64(statement, index, parameter->number);
}

Rows rows_of(Store *store, const char *sql, const Parameter *parameters, size_t count)
{
    Rows rows = {store};
    rows.status = prepare(store, sql, &rows.statement);
    for (size_t i = 0; i < count && rows.status == SQLITE_OK; i++)
        rows.status = bind(rows.statement, (int)i + 1, &parameters[i]);
    return rows;
}

bool rows_next(Rows *rows)
{
    if (rows->status == SQLITE_OK || rows->status == SQLITE_ROW)
        rows->status = sqlite3_step(rows->statement);
    return rows->status == SQLITE_ROW;
}

bool rows_succeeded(const Rows *rows, Error *error)
{
    return rows->status == SQLITE_ROW || rows->status == SQLITE_DONE || fail(rows->store, error);
}

int64_t rows_number(const Rows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

const char *rows_text(const Rows *rows, int column)
{
    const unsigned char *text = sqlite3_column_text(rows->statement, column);
    return text ? (const char *)text : "";
}

void rows_clear(Rows *rows)
{
    sqlite3_reset(rows->statement);
}

static void step_once(Store *store, const char *sql, const Parameter *parameters, size_t count)
{
    if (store->write_failed)
        return;
    AUTO(Rows) rows = rows_of(store, sql, parameters, count);
    rows_next(&rows);
    store->write_failed = !rows_succeeded(&rows, &store->write_error);
}

static bool execute(Store *store, const char *sql, Error *error)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail(store, error);
}

void store_allow_lag(Store *store)
{
    store->may_lag = !store->in_transaction;
}

/* No commit behind a hole in the log would be found after a power cut. A checkpoint writes all the
 * pages anew, into the database, and lets the log begin again. */
static void mend_log(Store *store)
{
    if (!store->log_is_in_doubt)
        return;
    store->log_is_in_doubt = sqlite3_wal_checkpoint(store->db, NULL) != SQLITE_OK;
    store->write_failed = store->log_is_in_doubt && !fail(store, &store->write_error);
}

static void begin(Store *store)
{
    mend_log(store);
    const char *mode = store->may_lag ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = FULL";
    if (store->lags == store->may_lag || execute(store, mode, &store->write_error))
        store->lags = store->may_lag;
    else
        store->write_failed = true;
    step_once(store, "BEGIN", NULL, 0);
}

void database_write(Store *store, const char *sql, const Parameter *parameters, size_t count)
{
    if (!store->in_transaction)
        begin(store);
    store->in_transaction = true;
    step_once(store, sql, parameters, count);
}

bool store_commit(Store *store, Error *error)
{
    if (store->in_transaction)
        step_once(store, "COMMIT", NULL, 0);
    else
        mend_log(store);
    const bool failed = store->write_failed;
    store->in_transaction = store->may_lag = store->write_failed = false;
    if (!failed)
        return true;
    sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return error_set(error, "%s", store->write_error.message);
}

bool store_is_ahead_of_disk(const Store *store)
{
    return store->is_ahead_of_disk;
}

bool store_sync(Store *store, Error *error)
{
    sqlite3_file *log = NULL;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    store->is_ahead_of_disk = false;
    store->log_is_in_doubt = log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) != SQLITE_OK;
    return !store->log_is_in_doubt ||
           error_system(error, "cannot write %s-wal to disk", store->path);
}

static bool read_number(Store *store, const char *sql, int64_t *number, Error *error)
{
    AUTO(Rows) rows = rows_of(store, sql, NULL, 0);
    *number = rows_next(&rows) ? rows_number(&rows, 0) : 0;
    return rows_succeeded(&rows, error);
}

static bool check_format(Store *store, int64_t *version, Error *error)
{
    int64_t application, tables;
    if (!read_number(store, "PRAGMA user_version", version, error) ||
        !read_number(store, "PRAGMA application_id", &application, error) ||
        !read_number(store, "SELECT count(*) FROM sqlite_master", &tables, error))
        return false;
    if ((tables && application != APPLICATION_ID) || *version < 0)
        return error_set(error, "%s is not allot's database", store->path);
    if (*version > (int64_t)migration_count)
        return error_set(error, "%s is from a later release of allot (format %lld, not %zu)",
                         store->path, (long long)*version, migration_count);
    return true;
}

/* Loading the queue reads neither the history nor the free pages, though commits write to both. */
static bool check_pages(Store *store, Error *error)
{
    AUTO(Rows) rows = rows_of(store, "PRAGMA quick_check(1)", NULL, 0);
    const bool whole = rows_next(&rows) && text_equal(rows_text(&rows, 0), "ok");
    return whole || (rows_succeeded(&rows, error) &&
                     database_is_damaged(store, "its pages do not fit together", error));
}

/* SQLite would take it for a new one, and delete the log with the latest jobs. */
static bool is_empty_beside_its_log(const char *path)
{
    AUTO_FREE char *log = xasprintf("%s-wal", path);
    struct stat status;
    return stat(path, &status) == 0 && !status.st_size && stat(log, &status) == 0 && status.st_size;
}

static bool migrate(Store *store, int64_t version, Error *error)
{
    for (; version < (int64_t)migration_count; version++) {
        const Migration *step = &migrations[version];
        AUTO_FREE char *mark = xasprintf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                         APPLICATION_ID, (int)version + 1);
        store->in_transaction = true;
        if (!execute(store, "BEGIN", error) || !execute(store, step->sql, error) ||
            (step->fill && !step->fill(store, error)) || !execute(store, mark, error) ||
            !store_commit(store, error))
            return false;
    }
    return true;
}

Store *store_open(const char *path, Error *error)
{
    OWNED(Store) *store = NEW(Store);
    store->path = xstrdup(path);
    store->reserve.log = -1;
    if (is_empty_beside_its_log(path)) {
        database_is_damaged(store, "it is empty", error);
        return NULL;
    }
    reserve_take_over(path);
    /* Made here for its mode, which SQLite gives the write-ahead log too: ads hold secrets. */
    int made = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    fd_close(&made);
    if (sqlite3_open_v2(path, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)) {
        fail(store, error);
        return NULL;
    }
    /* Until it is known to be ours and whole, closing it must not write to it. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    /* Locked exclusively, the write-ahead log needs no shared memory, and so works over NFS. */
    int64_t version;
    if (!execute(store, "PRAGMA locking_mode = EXCLUSIVE", error) ||
        !check_format(store, &version, error) || !check_pages(store, error) ||
        !execute(store,
                 "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                 "PRAGMA temp_store = MEMORY;"
                 "PRAGMA journal_size_limit = 8388608; BEGIN EXCLUSIVE; COMMIT",
                 error) ||
        !migrate(store, version, error) ||
        !read_number(store, "SELECT seq FROM sqlite_sequence WHERE name = 'clusters'",
                     &store->last_cluster, error))
        return NULL;
    /* A daemon that was killed may have left a commit that lags. */
    store->is_ahead_of_disk = true;
    return TAKE(store);
}

void store_close(Store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < store->prepared_count; i++)
        sqlite3_finalize(store->prepared[i].statement);
    sqlite3_close(store->db);
    reserve_end(store);
    free(store->prepared);
    free(store->path);
    free(store);
}
