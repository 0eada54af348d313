/* Ads as HTCondor's -json gives them: undefined is null, and what JSON has no type for is the
 * string "\/Expr(...)\/". Bytes that are not UTF-8 become U+FFFD. The caller owns each result. */
#pragma once

#include <jansson.h>

#include "classad/ad.h"
#include "classad/value.h"

/* In the order of the names, parents' attributes included. */
json_t *ad_to_json(const Ad *ad);
json_t *expr_to_json(const Expr *expr);
json_t *text_to_json(const char *text);
/* Adds the JSON as indented text, with the slashes of "\/Expr(...)\/" escaped, which is how
 * HTCondor tells an expression from a string. */
void classad_json_print(const json_t *json, Buf *output);
DEFINE_OWNED(json_t, json_decref)
