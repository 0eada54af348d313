/* Whatever parses can be evaluated and printed, and is stored without loss. */
#include "base/text.h"
#include "classad/eval.h"
#include "fuzz.h"

static void check(const Expr *expr)
{
    AUTO_FREE char *stored = expr_text(expr, SYNTAX_EXACT);
    OWNED(Expr) *read_back = expr_parse(stored, SYNTAX_NEW, NULL);
    AUTO_FREE char *again = read_back ? expr_text(read_back, SYNTAX_EXACT) : NULL;
    fuzz_require(text_equal(stored, again));

    OWNED(Ad) *ad = ad_parse("[a = 1; b = \"x\"; c = {a, b}; d = [e = TARGET.a]; f = f]", NULL);
    AUTO(Eval) eval = {.now = 1};
    AUTO(Buf) printed = {0};
    value_print(eval_expr(&eval, expr, ad, ad), SYNTAX_OLD, &printed);
}

void fuzz_one(const Buf *input)
{
    for (Syntax syntax = SYNTAX_OLD; syntax <= SYNTAX_NEW; syntax++) {
        Error error;
        OWNED(Expr) *expr = expr_parse(buf_text(input), syntax, &error);
        if (expr)
            check(expr);
    }
    ad_unref(ad_parse_lines(buf_text(input), NULL));
}
