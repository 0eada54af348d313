/* The one error type. A function that can fail takes an Error last, and returns false or NULL.
 * Callers add context as it rises: `job.sub:7: request_memory: "8 GiG" is not a size (try 8GB)`.
 * The Error may be NULL where the caller wants no message. */
#pragma once

#include "base/memory.h"

typedef struct {
    char message[1024];
} Error;

/* Each returns false, for `return error_set(...)`, and keeps errno. */
bool error_set(Error *error, const char *format, ...) PRINTF_LIKE(2);
/* Ends the message with ": " and errno's text. */
bool error_system(Error *error, const char *format, ...) PRINTF_LIKE(2);
/* Puts the context and ": " before the present message. */
bool error_wrap(Error *error, const char *format, ...) PRINTF_LIKE(2);
