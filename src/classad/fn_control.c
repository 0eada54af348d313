/* Functions that choose what is evaluated, or where, or that look at an expression itself. */
#include <stdlib.h>
#include <string.h>

#include "classad/functions.h"

Value fn_if_then_else(const Call *call)
{
    return evaluate_choice(call->evaluation, call->exprs, call->scope);
}

Value fn_is_type(const Call *call)
{
    return bool_value(call->values[0].type == (ValueType)call->variant);
}

Value fn_debug(const Call *call)
{
    return call->values[0];
}

/* Evaluation reads neither the user database nor map files, so userHome() and userMap() find
 * nobody. The variant is the place of the default among the arguments. */
Value fn_last_resort(const Call *call)
{
    return (size_t)call->variant < call->count ? call->values[call->variant] : UNDEFINED_VALUE;
}

Value fn_eval(const Call *call)
{
    enum { TREE_BYTES_PER_CHARACTER = 48 };
    const Value text = call_as_string(call, call->values[0]);
    if (text.type != VALUE_STRING ||
        !spend_memory(call->evaluation, strlen(text.string) * TREE_BYTES_PER_CHARACTER))
        return ERROR_VALUE;
    const Expr *expr = keep_expr(call->evaluation, expr_parse(text.string, SYNTAX_NEW, NULL));
    return expr ? evaluate(call->evaluation, expr, call->scope) : ERROR_VALUE;
}

Value fn_unparse(const Call *call)
{
    if (!node_is_reference(call->exprs[0]))
        return ERROR_VALUE;
    /* As in HTCondor, only a bare name in the calling ad itself is found. */
    const char *name = expr_as_name(call->exprs[0]);
    const Expr *expr = name ? ad_get(call->scope->ad, name) : NULL;
    AUTO(Buf) text = {0};
    if (expr)
        expr_print(expr, SYNTAX_NEW, &text);
    return call_keep_text(call, &text);
}

typedef struct {
    Evaluation *evaluation;
    const Scope *scope; /* of the expression being searched */
    Ad *followed;       /* these two serve as sets of names */
    Ad *missing;
    Binding *pending;
    size_t pending_count;
} Unresolved;

static void note_reference(ReferenceScope written, const char *name, void *context)
{
    Unresolved *search = context;
    const Scope *scope = written == SCOPE_TARGET ? search->scope->target : search->scope;
    while (scope && !ad_get(scope->ad, name) && spend_steps(search->evaluation, 1))
        scope = scope->outer;
    if (!scope) {
        /* HTCondor sorts them as they are written. */
        AUTO_FREE char *key = xasprintf("%s%s", written == SCOPE_TARGET ? "TARGET." : "", name);
        ad_set_string(search->missing, key, name);
        return;
    }
    const Expr *expr = ad_get(scope->ad, name);
    AUTO_FREE char *key = xasprintf("%p.%s", (const void *)scope->ad, name);
    if (expr && !ad_get(search->followed, key)) {
        ad_set_bool(search->followed, key, true);
        *PUSH(search->pending, search->pending_count) = (Binding){expr, scope};
    }
}

static void find_unresolved(const Call *call, Binding start, StrList *names)
{
    OWNED(Ad) *followed = ad_new();
    OWNED(Ad) *missing = ad_new();
    Unresolved search = {call->evaluation, NULL, followed, missing};
    *PUSH(search.pending, search.pending_count) = start;
    for (size_t i = 0; i < search.pending_count; i++) {
        AUTO_FREE char *text = expr_text(search.pending[i].expr, SYNTAX_OLD);
        if (!spend_steps(call->evaluation, strlen(text)))
            break;
        search.scope = search.pending[i].scope;
        expr_references(search.pending[i].expr, note_reference, &search);
    }
    free(search.pending);
    size_t count;
    AUTO_FREE AdEntry *entries = ad_sorted(missing, ORDER_ALPHABETICAL, &count);
    for (size_t i = 0; i < count; i++)
        strlist_add(names, expr_as_string(entries[i].expr));
}

Value fn_unresolved(const Call *call)
{
    if (!node_is_reference(call->exprs[0]))
        return ERROR_VALUE;
    const Binding named = bind_reference(call->evaluation, call->exprs[0], call->scope);
    if (!named.expr)
        return UNDEFINED_VALUE;
    AUTO(StrList) names = {0};
    find_unresolved(call, named, &names);
    if (call->count == 1) {
        AUTO_FREE char *joined = strlist_join(&names, ",");
        return keep_string(call->evaluation, joined, strlen(joined));
    }
    const Value pattern = evaluate(call->evaluation, call->exprs[1], call->scope);
    if (pattern.type != VALUE_STRING)
        return ERROR_VALUE;
    return regex_match_any(call, pattern.string, "i", &names);
}

/* A reference stands for the expression that it names, such as MY.RequireGPUs. */
static const Expr *expr_to_displace(const Call *call)
{
    const Expr *expr = call->exprs[0];
    const Expr *named =
        node_is_reference(expr) ? bind_reference(call->evaluation, expr, call->scope).expr : NULL;
    return named ? named : expr;
}

static Value evaluate_in_item(const Call *call, const Expr *expr, Value list, size_t index)
{
    const Value item = evaluate_item(call->evaluation, list, index);
    if (item.type != VALUE_AD)
        return item.type == VALUE_UNDEFINED ? item : ERROR_VALUE;
    Scope scope = *item.scope;
    scope.falls_to_target = true;
    return evaluate(call->evaluation, expr, keep_scope(call->evaluation, scope));
}

Value fn_count_matches(const Call *call)
{
    const Expr *expr = expr_to_displace(call);
    const Value list = evaluate(call->evaluation, call->exprs[1], call->scope);
    if (list.type != VALUE_LIST)
        return list.type == VALUE_UNDEFINED ? int_value(0) : ERROR_VALUE;
    int64_t matches = 0;
    for (size_t i = 0; i < list.list->count && spend_steps(call->evaluation, 1); i++)
        matches += value_is_true(evaluate_in_item(call, expr, list, i));
    return int_value(matches);
}

Value fn_eval_in_each_context(const Call *call)
{
    const Expr *expr = expr_to_displace(call);
    const Value list = evaluate(call->evaluation, call->exprs[1], call->scope);
    if (list.type != VALUE_LIST)
        return list.type == VALUE_UNDEFINED ? list : ERROR_VALUE;
    NewList results = {0};
    for (size_t i = 0; i < list.list->count; i++)
        if (!new_list_add(call->evaluation, &results, evaluate_in_item(call, expr, list, i)))
            break;
    return keep_list(call->evaluation, &results, call->scope);
}
