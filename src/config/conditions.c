#include "config/conditions.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/evaluate.h"
#include "config/expand.h"
#include "config/templates.h"

const char *after_keyword(const char *text, const char *keyword)
{
    const char *rest = text_after_nocase(text, keyword);
    if (!rest || (*rest && (*rest == '$' || span_is_name((Span){rest, rest + 1}))))
        return NULL;
    return text_skip_blanks(rest);
}

static bool test_defined(Macros *macros, const char *name, bool *holds, Error *error)
{
    const char *template = after_keyword(name, "use");
    if (template && *template) {
        *holds = template_exists(template);
    } else if (strstr(name, "&&") || strstr(name, "||") || strstr(name, " #")) {
        return error_set(error, "`defined` takes one name and nothing more, not \"%.80s\"", name);
    } else {
        /* `if defined $(X)` leaves X's value here, which counts unless it reads as a name. */
        const Macro *macro = macros_use(macros, name);
        bool ignored;
        *holds = macro ? *macro->value != '\0'
                       : !span_is_name(span_of(name)) || evaluate_plain_bool(name, &ignored);
    }
    return true;
}

/* Compares ours with as many parts as the version has. False if it is not like 24.0 or 24.0.3. */
static bool compare_version(const char *version, int *order)
{
    const char *ours = HTCONDOR_VERSION;
    *order = 0;
    for (int parts = 1; parts <= 3 && isdigit((unsigned char)*version); parts++) {
        char *our_end, *end;
        const long our_part = strtol(ours, &our_end, 10), part = strtol(version, &end, 10);
        if (!*order)
            *order = (our_part > part) - (our_part < part);
        if (*end != '.')
            return parts > 1 && !*end;
        ours = our_end + 1;
        version = end + 1;
    }
    return false;
}

static bool test_version(const char *text, bool *holds, Error *error)
{
    static const struct {
        const char *sign;
        bool holds[3]; /* where ours is older, the same, newer */
    } comparisons[] = {
        {">=", {false, true, true}}, {"<=", {true, true, false}}, {"==", {false, true, false}},
        {"!=", {true, false, true}}, {">", {false, false, true}}, {"<", {true, false, false}},
        {"=", {false, true, false}},
    };
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        const char *version = text_after(text, comparisons[i].sign);
        if (!version)
            continue;
        version = text_skip_blanks(version);
        int order;
        if (!compare_version(version + (tolower((unsigned char)*version) == 'v'), &order))
            break;
        *holds = comparisons[i].holds[order + 1];
        return true;
    }
    return error_set(error, "\"version %.80s\" is not a comparison (try version >= 24.0.1)", text);
}

static bool test_expanded(Macros *macros, const char *text, bool *holds, Error *error)
{
    const char *rest;
    if ((rest = after_keyword(text, "defined")))
        return test_defined(macros, rest, holds, error);
    if ((rest = after_keyword(text, "version")))
        return test_version(rest, holds, error);
    *holds = false;
    if (!*text || evaluate_bool(text, holds, error))
        return true;
    if (span_is_name(span_of(text)))
        error_set(error, "\"%.80s\" is not a condition (try `defined %.80s` or `$(%.80s)`)", text,
                  text, text);
    return false;
}

static bool test(Macros *macros, const char *condition, bool *holds, Error *error)
{
    if (!*condition)
        return error_set(error, "the condition is missing");
    AUTO(Buf) expanded = {0};
    if (!expand_text(macros, condition, &expanded, NULL, error))
        return false;
    AUTO_FREE char *text = text_trimmed(buf_text(&expanded), expanded.length);
    /* In an expression, ! binds to its first operand alone. */
    const bool negated = *text == '!' && (!strpbrk(text, "&|") ||
                                          after_keyword(text_skip_blanks(text + 1), "defined"));
    if (!test_expanded(macros, text_skip_blanks(text + negated), holds, error))
        return false;
    *holds ^= negated;
    return true;
}

bool conditions_active(const Conditions *conditions)
{
    return !conditions->depth || conditions->open[conditions->depth - 1].active;
}

bool conditions_own(const char *statement)
{
    static const char *const keywords[] = {"if", "elif", "else", "endif"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        const char *rest = after_keyword(statement, keywords[i]);
        if (rest)
            return *rest != '=';
    }
    return false;
}

/* A NULL condition is that of `else`. */
static bool enter_branch(Conditional *conditional, Macros *macros, const char *condition,
                         Error *error)
{
    if (conditional->saw_else)
        return error_set(error, "the `if` of line %d has had its `else` (is an `endif` missing?)",
                         conditional->origin.line);
    conditional->saw_else = !condition;
    conditional->active = !conditional->settled;
    if (conditional->active && condition && !test(macros, condition, &conditional->active, error))
        return false;
    conditional->settled |= conditional->active;
    return true;
}

bool conditions_apply(Conditions *conditions, Macros *macros, const char *statement, Origin origin,
                      Error *error)
{
    const char *rest = after_keyword(statement, "if");
    if (rest) {
        if (conditions->depth == CONDITION_DEPTH_LIMIT)
            return error_set(error, "`if` is nested more than %d deep", CONDITION_DEPTH_LIMIT);
        const Conditional opened = {.origin = origin, .settled = !conditions_active(conditions)};
        conditions->open[conditions->depth++] = opened;
    } else if (!conditions->depth) {
        return error_set(error, "`%.80s` has no `if` before it", statement);
    }
    Conditional *innermost = &conditions->open[conditions->depth - 1];
    if (rest || (rest = after_keyword(statement, "elif")))
        return enter_branch(innermost, macros, rest, error);
    rest = after_keyword(statement, "else");
    if (!rest) {
        conditions->depth--;
        return true;
    }
    const char *condition = after_keyword(rest, "if");
    if (!condition && *rest && *rest != '#')
        return error_set(error, "`else` stands alone on its line (or write `elif CONDITION`)");
    return enter_branch(innermost, macros, condition, error);
}

bool conditions_check_closed(const Conditions *conditions, Error *error)
{
    if (!conditions->depth)
        return true;
    error_set(error, "this `if` has no `endif`");
    return origin_wrap(conditions->open[conditions->depth - 1].origin, error);
}
