/* Numbers and truth values as configuration and macro functions write them: plainly, or as a
 * ClassAd expression that needs no ad. Errors quote the text. */
#pragma once

#include "base/error.h"
#include "classad/expr.h"

/* Parses it, and blames a trailing comment or a look-alike character where that is the cause. */
Expr *evaluate_parse(const char *text, Error *error);
/* The value, as a literal. Ors LIVE_RANDOM into *live, if given, where it may differ each time. */
Expr *evaluate_text(const char *text, unsigned *live, Error *error);

/* A fraction is cut off. */
bool evaluate_int(const char *text, int64_t *value, unsigned *live, Error *error);
bool evaluate_real(const char *text, double *value, unsigned *live, Error *error);
bool evaluate_bool(const char *text, bool *value, Error *error);
/* True, false, yes, no, t, f or a number, and no expression. */
bool evaluate_plain_bool(const char *text, bool *value);
