/* Where a definition was made, for messages. */
#pragma once

#include "base/error.h"

#define ORIGIN_BUILT_IN ((Origin){"built in", 0})

typedef struct {
    const char *file; /* with line 0, a description such as "the command line" */
    int line;
} Origin;

/* Puts "file:line: " before the error's message. Returns false. */
bool origin_wrap(Origin origin, Error *error);
/* "file:line", for the caller to free. */
char *origin_text(Origin origin);
bool origin_is_built_in(Origin origin);
