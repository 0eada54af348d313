/* Opening a vendor's library, in which any symbol may be missing. It is never closed: drivers
 * start threads, and only short-lived processes load one. */
#pragma once

#include "base/error.h"

typedef enum {
    LIBRARY_READY,
    LIBRARY_ABSENT, /* not installed, or with no device to drive: no fault */
    LIBRARY_BROKEN
} LibraryState;

typedef struct {
    const char *name;
    size_t offset; /* of the function pointer in the caller's table */
} LibrarySymbol;

/* Fills in the table's pointers. A missing symbol gives NULL. */
LibraryState library_open(const char *soname, const LibrarySymbol *symbols, size_t count,
                          void *table, Error *error);
