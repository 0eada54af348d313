/* Functions that build, cut and compare strings. */
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "classad/functions.h"
#include "classad/operators.h"
#include "classad/times.h"

Value call_as_string(const Call *call, Value value)
{
    if (value.type == VALUE_STRING || value_is_exceptional(value))
        return value;
    if (call->evaluation->eval->over_budget)
        return ERROR_VALUE;
    AUTO(Buf) text = {0};
    if (value.type == VALUE_ABSTIME || value.type == VALUE_RELTIME)
        time_print(value, &text);
    else
        value_print(value, SYNTAX_NEW, &text);
    return call_keep_text(call, &text);
}

Value fn_string(const Call *call)
{
    return call_as_string(call, call->values[0]);
}

Value fn_strcat(const Call *call)
{
    AUTO(Buf) text = {0};
    for (size_t i = 0; i < call->count; i++) {
        const Value piece = call_as_string(call, call->values[i]);
        if (piece.type != VALUE_STRING)
            return piece;
        buf_add(&text, piece.string);
    }
    return call_keep_text(call, &text);
}

Value fn_join(const Call *call)
{
    const bool of_list =
        (call->count == 1 || call->count == 2) && call->values[call->count - 1].type == VALUE_LIST;
    const bool has_separator = call->count > (of_list ? 1 : 0);
    const Value separator = has_separator ? call_as_string(call, call->values[0]) : UNDEFINED_VALUE;
    if (separator.type == VALUE_ERROR)
        return separator;
    const size_t count =
        of_list ? call->values[call->count - 1].list->count : call->count - has_separator;
    AUTO(Buf) text = {0};
    bool joined = false;
    for (size_t i = 0; i < count && text.length <= EVAL_MEMORY_LIMIT; i++) {
        const Value piece = call_as_string(
            call, of_list ? evaluate_item(call->evaluation, call->values[call->count - 1], i)
                          : call->values[i + 1]);
        if (piece.type == VALUE_ERROR)
            return piece;
        if (piece.type == VALUE_UNDEFINED)
            continue;
        joined = true;
        /* As in HTCondor, empty items at the start leave no separator. */
        if (text.length && separator.type == VALUE_STRING)
            buf_add(&text, separator.string);
        buf_add(&text, piece.string);
    }
    const bool met_undefined = count || (has_separator && separator.type == VALUE_UNDEFINED);
    return !joined && met_undefined ? UNDEFINED_VALUE : call_keep_text(call, &text);
}

/* A negative amount counts back from `size`. The result is from 0 to size. */
static int64_t clamped(int64_t amount, int64_t size)
{
    if (amount < 0)
        return amount < -size ? 0 : size + amount;
    return amount > size ? size : amount;
}

Value fn_substr(const Call *call)
{
    const char *text = call->values[0].string;
    const int64_t size = (int64_t)strlen(text);
    const int64_t offset = clamped(call->values[1].integer, size);
    const int64_t length = clamped(call->count > 2 ? call->values[2].integer : size, size - offset);
    return keep_string(call->evaluation, text + offset, (size_t)length);
}

/* The variant is the first letter of the alphabet to change to. */
Value fn_change_case(const Call *call)
{
    const Value value = call_as_string(call, call->values[0]);
    if (value.type != VALUE_STRING)
        return value;
    const int from = call->variant == 'a' ? 'A' : 'a';
    AUTO(Buf) text = {0};
    buf_add(&text, value.string);
    for (char *at = text.data; *at; at++)
        if (*at >= from && *at <= from + ('z' - 'a'))
            *at = (char)(*at - from + call->variant);
    return call_keep_text(call, &text);
}

static Value compare_as_strings(const Call *call, size_t left, size_t right,
                                int (*compare)(const char *, const char *))
{
    const Value a = call_as_string(call, call->values[left]);
    const Value b = call_as_string(call, call->values[right]);
    if (a.type != VALUE_STRING || b.type != VALUE_STRING)
        return ERROR_VALUE;
    return int_value(compare(a.string, b.string));
}

Value fn_strcmp(const Call *call)
{
    const Value order =
        compare_as_strings(call, 0, 1, call->variant == CASE_IGNORED ? strcasecmp : strcmp);
    return order.type == VALUE_INT ? int_value((order.integer > 0) - (order.integer < 0)) : order;
}

Value fn_versioncmp(const Call *call)
{
    return compare_as_strings(call, 0, 1, strverscmp);
}

Value fn_version_is(const Call *call)
{
    return operator_binary(call->variant, fn_versioncmp(call), int_value(0));
}

Value fn_version_in_range(const Call *call)
{
    if (call->values[1].type == VALUE_UNDEFINED || call->values[2].type == VALUE_UNDEFINED)
        return UNDEFINED_VALUE;
    const Value from_least = compare_as_strings(call, 1, 0, strverscmp);
    const Value to_greatest = compare_as_strings(call, 0, 2, strverscmp);
    if (from_least.type != VALUE_INT || to_greatest.type != VALUE_INT)
        return ERROR_VALUE;
    return bool_value(from_least.integer <= 0 && to_greatest.integer <= 0);
}

/* As in HTCondor, separators in a row count as one, unless a mark that is not a blank repeats the
 * last such mark: "a,,b" holds an empty item. */
Value fn_split(const Call *call)
{
    bool separates[UINT8_MAX + 1] = {false};
    for (const char *at = call_string(call, 1, ", \t"); *at; at++)
        separates[(unsigned char)*at] = true;
    AUTO(StrList) items = {0};
    char last_mark = '\0';
    for (const char *at = call->values[0].string; *at && spend_steps(call->evaluation, 1);) {
        const char *start = at;
        while (*at && !separates[(unsigned char)*at])
            at++;
        const bool is_mark = *at && !strchr(TEXT_BLANKS, *at);
        if (at > start || (is_mark && *at == last_mark))
            strlist_adopt(&items, xstrndup(start, (size_t)(at - start)));
        if (is_mark)
            last_mark = *at;
        at += *at != '\0';
    }
    return call_keep_strings(call, &items);
}

/* The variant is the half that a name with no @ goes to. */
Value fn_split_at(const Call *call)
{
    const char *name = call->values[0].string;
    const char *at = strchr(name, '@');
    AUTO(StrList) halves = {0};
    if (at) {
        strlist_adopt(&halves, xstrndup(name, (size_t)(at - name)));
        strlist_add(&halves, at + 1);
    } else {
        for (int half = 0; half < 2; half++)
            strlist_add(&halves, half == call->variant ? name : "");
    }
    return call_keep_strings(call, &halves);
}
