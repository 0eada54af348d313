/* A regular expression, in PCRE2's dialect, that picks names. */
#pragma once

#include "base/error.h"

typedef struct Pattern Pattern;

Pattern *pattern_new(const char *text, bool ignore_case, Error *error);
/* Anywhere in the name. */
bool pattern_matches(const Pattern *pattern, const char *name);
void pattern_destroy(Pattern *pattern);
DEFINE_OWNED(Pattern, pattern_destroy)
