/* Functions over the items of a list. */
#include <string.h>

#include "base/text.h"
#include "classad/functions.h"
#include "classad/operators.h"

Value fn_size(const Call *call)
{
    const Value value = call->values[0];
    if (value.type == VALUE_STRING)
        return int_value((int64_t)strlen(value.string));
    if (value.type == VALUE_LIST)
        return int_value(value.list->count);
    if (value.type != VALUE_AD)
        return ERROR_VALUE;
    int64_t count = 0;
    for (AdEntry entry = {0}; ad_next(value.ad, &entry) && spend_steps(call->evaluation, 1);)
        count++;
    return int_value(count);
}

Value fn_member(const Call *call)
{
    const Value sought = call->values[0];
    const Value list = call->values[1];
    if (list.type == VALUE_UNDEFINED)
        return list;
    if (value_is_compound(sought) || (sought.type == VALUE_ERROR && call->variant == OP_EQUAL))
        return ERROR_VALUE;
    for (size_t i = 0; i < list.list->count && spend_steps(call->evaluation, 1); i++)
        if (value_is_true(
                operator_binary(call->variant, evaluate_item(call->evaluation, list, i), sought)))
            return bool_value(true);
    return bool_value(false);
}

static bool comparison_named(const char *name, Operator *op)
{
    for (*op = OP_EQUAL; *op <= OP_GREATER_OR_EQUAL; ++*op) {
        const OperatorSyntax *syntax = &operator_syntax[*op];
        if (text_equal(name, syntax->word ? syntax->word : syntax->symbol))
            return true;
    }
    return false;
}

/* The variant is the outcome of one comparison that settles it: true for any, false for all.
 * As in HTCondor, an undefined one makes either false. */
Value fn_compare_items(const Call *call)
{
    const Value name = call->values[0];
    const Value list = call->values[1];
    const bool decisive = call->variant;
    Operator op;
    if (name.type != VALUE_STRING || !comparison_named(name.string, &op))
        return name.type == VALUE_UNDEFINED ? name : ERROR_VALUE;
    if (list.type != VALUE_LIST)
        return list.type == VALUE_UNDEFINED ? list : ERROR_VALUE;
    for (size_t i = 0; i < list.list->count; i++) {
        const Value item = evaluate_item(call->evaluation, list, i);
        const Value outcome = operator_binary(op, item, call->values[2]);
        if (outcome.type == VALUE_ERROR || !spend_steps(call->evaluation, 1))
            return ERROR_VALUE;
        if (outcome.type == VALUE_UNDEFINED || outcome.boolean == decisive)
            return bool_value(value_is_true(outcome));
    }
    return bool_value(!decisive);
}

static Value combine(Summary summary, Value so_far, Value item)
{
    if (summary == SUMMARY_SUM || summary == SUMMARY_AVERAGE)
        return operator_binary(OP_ADD, so_far, item);
    const Operator beats = summary == SUMMARY_LEAST ? OP_LESS : OP_GREATER;
    const Value best = value_is_true(operator_binary(beats, item, so_far)) ? item : so_far;
    if (so_far.type == VALUE_REAL || item.type == VALUE_REAL)
        return value_as_real(best);
    return best.type == VALUE_BOOL ? int_value(best.boolean) : best;
}

Value summarize_list(Evaluation *evaluation, Summary summary, Value list)
{
    Value result = summary <= SUMMARY_AVERAGE ? int_value(0) : UNDEFINED_VALUE;
    size_t numbers = 0;
    for (size_t i = 0; i < list.list->count; i++) {
        const Value item = evaluate_item(evaluation, list, i);
        double number;
        if (value_to_real(item, &number))
            result = numbers++ ? combine(summary, result, item) : item;
        else if (item.type != VALUE_UNDEFINED)
            return ERROR_VALUE;
    }
    if (summary == SUMMARY_AVERAGE && numbers)
        return operator_binary(OP_DIVIDE, result, real_value((double)numbers));
    return result;
}

Value fn_summarize(const Call *call)
{
    return summarize_list(call->evaluation, call->variant, call->values[0]);
}
