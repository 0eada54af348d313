/* Sizes and durations as people type them. Each parser is true only if that is the whole text. */
#pragma once

#include "base/memory.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

typedef enum {
    SIZE_HTCONDOR,  /* 8G, 8 GB or 3.8g, in powers of 1024; a bare number counts in the unit */
    SIZE_WITH_UNIT, /* the same and 8GiB, but no bare number */
} SizeStyle;

/* Gives the size in units of `unit` bytes, rounded up. */
bool quantity_size(const char *text, SizeStyle style, int64_t unit, int64_t *size);
/* 90s, 30m, 1.5h, 2d or 1h30m, rounded up. */
bool quantity_duration(const char *text, int64_t *seconds);
