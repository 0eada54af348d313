/* allot's side of test_classad.py. It answers each line of `MY <tab> TARGET <tab> EXPRESSION` with
 * a line of the same fields as support/classad_oracle.py gives. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "classad/eval.h"
#include "classad/json.h"

static bool survives_storage(const Ad *ad)
{
    AUTO_FREE char *stored = ad_encode(ad);
    OWNED(Ad) *restored = ad_parse(stored, NULL);
    return restored && ad_equal(ad, restored);
}

static json_t *answer(const char *source, const Ad *my, const Ad *target)
{
    OWNED(Expr) *expr = expr_parse(source, SYNTAX_NEW, NULL);
    if (!expr)
        return json_pack("{s:s}", "value", "refused");
    OWNED(Ad) *holder = ad_new();
    ad_set(holder, "x", expr_ref(expr));
    if (!survives_storage(holder))
        return json_pack("{s:s}", "value", "changed by storage");

    AUTO(Eval) eval = {0};
    AUTO(Buf) value = {0};
    AUTO_FREE char *old_text = expr_text(expr, SYNTAX_OLD);
    AUTO_FREE char *new_text = expr_text(expr, SYNTAX_NEW);
    value_print(eval_expr(&eval, expr, my, target), SYNTAX_NEW, &value);
    return json_pack("{s:s, s:s, s:s, s:o}", "value", buf_text(&value), "new", new_text, "old",
                     old_text, "json", expr_to_json(expr));
}

int main(void)
{
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        char *rest = line;
        OWNED(Ad) *my = ad_parse(strsep(&rest, "\t"), NULL);
        OWNED(Ad) *target = ad_parse(strsep(&rest, "\t"), NULL);
        OWNED(json_t) *fields = answer(rest, my, target);
        json_dumpf(fields, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(16));
        putchar('\n');
    }
    return 0;
}
