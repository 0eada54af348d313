/* Functions over lists that are written in one string, such as "a, b, c". */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "classad/functions.h"

bool call_string_list(const Call *call, size_t index, size_t delimiters, StrList *items)
{
    const char *text = call_string(call, index, "");
    const char *marks = call_string(call, delimiters, ", ");
    /* As if every other byte began an item, and each read the delimiters again. */
    if (!spend_steps(call->evaluation, strlen(text) / 2 * (1 + strlen(marks) / BYTES_PER_STEP)))
        return false;
    strlist_split(items, text, marks);
    return true;
}

Value fn_string_list_size(const Call *call)
{
    AUTO(StrList) items = {0};
    return call_string_list(call, 0, 1, &items) ? int_value((int64_t)items.count) : ERROR_VALUE;
}

Value fn_string_list_summarize(const Call *call)
{
    AUTO(StrList) items = {0};
    if (!call_string_list(call, 0, 1, &items))
        return ERROR_VALUE;
    if (!items.count && call->variant <= SUMMARY_AVERAGE)
        return real_value(0);
    NewList numbers = {0};
    for (size_t i = 0; i < items.count; i++) {
        int64_t integer;
        const bool whole = text_to_int(items.items[i], &integer);
        new_list_add(call->evaluation, &numbers,
                     whole ? int_value(integer) : value_as_real(string_value(items.items[i])));
    }
    const Value list = keep_list(call->evaluation, &numbers, call->scope);
    return list.type == VALUE_LIST ? summarize_list(call->evaluation, call->variant, list) : list;
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int by_letters(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

/* How many of the items are in the string list that is the second argument. */
static size_t count_present(const Call *call, const StrList *sought)
{
    int (*const order)(const void *, const void *) =
        call->variant == CASE_IGNORED ? by_letters : by_bytes;
    AUTO(StrList) items = {0};
    if (!call_string_list(call, 1, 2, &items) || !items.count)
        return 0;
    qsort(items.items, items.count, sizeof *items.items, order);
    size_t present = 0;
    for (size_t i = 0; i < sought->count; i++)
        present += bsearch(&sought->items[i], items.items, items.count, sizeof *items.items,
                           order) != NULL;
    return present;
}

static bool both_undefined(const Call *call)
{
    return call->values[0].type == VALUE_UNDEFINED && call->values[1].type == VALUE_UNDEFINED;
}

Value fn_string_list_member(const Call *call)
{
    if (both_undefined(call))
        return UNDEFINED_VALUE;
    AUTO(StrList) sought = {0};
    strlist_add(&sought, call_string(call, 0, ""));
    return bool_value(count_present(call, &sought));
}

Value fn_string_list_subset(const Call *call)
{
    if (both_undefined(call))
        return UNDEFINED_VALUE;
    AUTO(StrList) sought = {0};
    call_string_list(call, 0, 2, &sought);
    return bool_value(count_present(call, &sought) == sought.count);
}

Value fn_string_lists_intersect(const Call *call)
{
    /* In this function alone, HTCondor takes no delimiters to mean the usual ones. */
    Call usual = *call;
    usual.count = *call_string(call, 2, "") ? 3 : 2;
    AUTO(StrList) sought = {0};
    call_string_list(&usual, 0, 2, &sought);
    return bool_value(count_present(&usual, &sought));
}
