/* The SQLite connection behind a Store: opening it, and its prepared statements. */
#pragma once

#include <sqlite3.h>

#include "store/store.h"

/* A statement that has been prepared, and is kept for its next use. */
typedef struct {
    const char *sql;
    sqlite3_stmt *statement;
} Prepared;

/* See reserve.h. */
typedef struct {
    int log; /* a descriptor of the write-ahead log, or -1 */
    int64_t bytes;
    int64_t used_bytes; /* of the log */
    int lack;           /* the errno with which the reserve could not be filled up, or 0 */
} Reserve;

struct Store {
    sqlite3 *db;
    char *path;
    int64_t last_cluster;
    bool in_transaction;
    bool may_lag; /* of this transaction or the next: see store_allow_lag() */
    bool lags;    /* what SQLite was last told */
    bool is_ahead_of_disk;
    bool log_is_in_doubt; /* a sync has failed, after which the kernel may drop the pages */
    bool write_failed;
    Error write_error;
    Prepared *prepared;
    size_t prepared_count;
    Reserve reserve;
};

/* A value for a statement's parameter. It is the text or the blob if one is set, else the
 * number. */
typedef struct {
    int64_t number;
    const char *text;
    const Buf *blob;
} Parameter;

#define PARAMETERS(...)                                                                            \
    (const Parameter[]){__VA_ARGS__}, COUNT_OF(((const Parameter[]){__VA_ARGS__}))

/* A statement with its parameters bound, which lasts for one scope. */
typedef struct {
    Store *store;
    sqlite3_stmt *statement;
    int status;
} Rows;

/* `sql` must be a literal, since its address finds the prepared statement again. */
Rows rows_of(Store *store, const char *sql, const Parameter *parameters, size_t count);
/* False after the last row, or on failure. */
bool rows_next(Rows *rows);
bool rows_succeeded(const Rows *rows, Error *error);
int64_t rows_number(const Rows *rows, int column);
/* Gives "" for SQL's NULL. */
const char *rows_text(const Rows *rows, int column);
void rows_clear(Rows *rows);
DEFINE_AUTO(Rows, rows_clear)

/* Sets an error that says how the database is damaged, and what to do. Returns false. */
bool database_is_damaged(const Store *store, const char *how, Error *error);
/* Adds a statement to the transaction. */
void database_write(Store *store, const char *sql, const Parameter *parameters, size_t count);
