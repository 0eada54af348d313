#include "cli/constraint.h"

#include <stdlib.h>
#include <time.h>

bool constraint_add(Constraint *constraint, const char *text, Error *error)
{
    Expr *expr = expr_parse(text, SYNTAX_OLD, error);
    if (!expr)
        return error_wrap(error, "-constraint");
    constraint->expr = expr_and(constraint->expr, expr);
    AUTO_FREE char *earlier = constraint->text;
    constraint->text = earlier ? xasprintf("(%s) && (%s)", earlier, text) : xstrdup(text);
    return true;
}

bool constraint_holds(Constraint *constraint, const Ad *ad)
{
    if (!constraint->expr)
        return true;
    AUTO(Eval) eval = {.now = time(NULL), .seed = constraint->seed};
    const bool holds = value_is_true(eval_expr(&eval, constraint->expr, ad, NULL));
    constraint->seed = eval.seed;
    return holds;
}

void constraint_clear(Constraint *constraint)
{
    expr_unref(constraint->expr);
    free(constraint->text);
    *constraint = (Constraint){0};
}
