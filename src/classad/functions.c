#include "classad/functions.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "classad/operators.h"

enum { MANY = UINT32_MAX >> 1 };

typedef struct {
    const char *name;
    uint32_t fewest, most;
    /* A letter for each argument, the last serving for the rest: s for a string, i an integer, l a
     * list, and . anything. A capital also allows undefined. Another type gives error. */
    const char *types;
    unsigned traits;
    FunctionBody *body;
    int variant;
} Function;

static const Function functions[] = {
    {""},

    {"ifThenElse", 3, 3, ".", LAZY, fn_if_then_else},
    {"debug", 1, 1, ".", 0, fn_debug},
    {"eval", 1, 1, ".", READS_ANY_ATTRIBUTE, fn_eval},
    {"unparse", 1, 1, ".", LAZY, fn_unparse},
    {"unresolved", 1, 2, ".", LAZY, fn_unresolved},
    {"countMatches", 2, 2, ".", LAZY | DISPLACES_FIRST, fn_count_matches},
    {"evalInEachContext", 2, 2, ".", LAZY | DISPLACES_FIRST, fn_eval_in_each_context},
    {"userHome", 1, 2, ".", 0, fn_last_resort, 1},
    {"userMap", 2, 4, "ss.", 0, fn_last_resort, 3},

    {"isUndefined", 1, 1, ".", 0, fn_is_type, VALUE_UNDEFINED},
    {"isError", 1, 1, ".", 0, fn_is_type, VALUE_ERROR},
    {"isBoolean", 1, 1, ".", 0, fn_is_type, VALUE_BOOL},
    {"isInteger", 1, 1, ".", 0, fn_is_type, VALUE_INT},
    {"isReal", 1, 1, ".", 0, fn_is_type, VALUE_REAL},
    {"isString", 1, 1, ".", 0, fn_is_type, VALUE_STRING},
    {"isAbstime", 1, 1, ".", 0, fn_is_type, VALUE_ABSTIME},
    {"isReltime", 1, 1, ".", 0, fn_is_type, VALUE_RELTIME},
    {"isList", 1, 1, ".", 0, fn_is_type, VALUE_LIST},
    {"isClassAd", 1, 1, ".", 0, fn_is_type, VALUE_AD},

    {"int", 1, 1, ".", STRICT, fn_int},
    {"real", 1, 1, ".", STRICT, fn_real},
    {"bool", 1, 1, ".", STRICT, fn_bool},
    {"floor", 1, 1, ".", 0, fn_round, ROUND_DOWN},
    {"ceiling", 1, 1, ".", 0, fn_round, ROUND_UP},
    {"ceil", 1, 1, ".", 0, fn_round, ROUND_UP},
    {"round", 1, 1, ".", 0, fn_round, ROUND_TO_EVEN},
    {"pow", 2, 2, ".", 0, fn_pow},
    {"quantize", 2, 2, ".", 0, fn_quantize},
    {"random", 0, 1, ".", READS_RANDOMNESS, fn_random},

    {"size", 1, 1, ".", STRICT, fn_size},
    {"member", 2, 2, ".L", STRICT, fn_member, OP_EQUAL},
    {"identicalMember", 2, 2, ".L", 0, fn_member, OP_IS},
    {"anyCompare", 3, 3, ".", 0, fn_compare_items, true},
    {"allCompare", 3, 3, ".", 0, fn_compare_items, false},
    {"sum", 1, 1, "l", STRICT, fn_summarize, SUMMARY_SUM},
    {"avg", 1, 1, "l", STRICT, fn_summarize, SUMMARY_AVERAGE},
    {"min", 1, 1, "l", STRICT, fn_summarize, SUMMARY_LEAST},
    {"max", 1, 1, "l", STRICT, fn_summarize, SUMMARY_GREATEST},

    {"string", 1, 1, ".", 0, fn_string},
    {"strcat", 0, MANY, ".", 0, fn_strcat},
    {"join", 0, MANY, ".", 0, fn_join},
    {"substr", 2, 3, "si", STRICT, fn_substr},
    {"toUpper", 1, 1, ".", 0, fn_change_case, 'A'},
    {"toLower", 1, 1, ".", 0, fn_change_case, 'a'},
    {"strcmp", 2, 2, ".", STRICT, fn_strcmp, CASE_MATTERS},
    {"stricmp", 2, 2, ".", STRICT, fn_strcmp, CASE_IGNORED},
    {"versioncmp", 2, 2, ".", STRICT, fn_versioncmp},
    {"versionGT", 2, 2, ".", STRICT, fn_version_is, OP_GREATER},
    {"versionGE", 2, 2, ".", STRICT, fn_version_is, OP_GREATER_OR_EQUAL},
    {"versionLT", 2, 2, ".", STRICT, fn_version_is, OP_LESS},
    {"versionLE", 2, 2, ".", STRICT, fn_version_is, OP_LESS_OR_EQUAL},
    {"versionEQ", 2, 2, ".", STRICT, fn_version_is, OP_EQUAL},
    {"version_in_range", 3, 3, ".", 0, fn_version_in_range},
    {"split", 1, 2, "s", 0, fn_split},
    {"splitUserName", 1, 1, "s", 0, fn_split_at, 0},
    {"splitSlotName", 1, 1, "s", 0, fn_split_at, 1},

    {"stringListSize", 1, 2, "s", 0, fn_string_list_size},
    {"stringListSum", 1, 2, "s", 0, fn_string_list_summarize, SUMMARY_SUM},
    {"stringListAvg", 1, 2, "s", 0, fn_string_list_summarize, SUMMARY_AVERAGE},
    {"stringListMin", 1, 2, "s", 0, fn_string_list_summarize, SUMMARY_LEAST},
    {"stringListMax", 1, 2, "s", 0, fn_string_list_summarize, SUMMARY_GREATEST},
    {"stringListMember", 2, 3, "S", 0, fn_string_list_member, CASE_MATTERS},
    {"stringListIMember", 2, 3, "S", 0, fn_string_list_member, CASE_IGNORED},
    {"stringListSubsetMatch", 2, 3, "S", 0, fn_string_list_subset, CASE_MATTERS},
    {"stringListISubsetMatch", 2, 3, "S", 0, fn_string_list_subset, CASE_IGNORED},
    {"stringListsIntersect", 2, 3, "s", STRICT | ERROR_FIRST, fn_string_lists_intersect},

    {"regexp", 2, 3, "s", STRICT | ERROR_FIRST, fn_regexp},
    {"regexpMember", 2, 3, "sls", STRICT | ERROR_FIRST, fn_regexp_member},
    {"stringList_regexpMember", 2, 4, "s", 0, fn_string_list_regexp_member},
    {"regexps", 3, 4, "s", STRICT | ERROR_FIRST, fn_replace},
    {"replace", 3, 4, "s", STRICT | ERROR_FIRST, fn_replace, REPLACE_KEEPS_REST},
    {"replaceAll", 3, 4, "s", STRICT | ERROR_FIRST, fn_replace,
     REPLACE_KEEPS_REST | REPLACE_EVERY_MATCH},

    {"time", 0, 0, ".", READS_TIME, fn_time},
    {"currentTime", 0, 0, ".", READS_TIME, fn_abs_time},
    {"dayTime", 0, 0, ".", READS_TIME, fn_day_time},
    {"timeZoneOffset", 0, 0, ".", READS_TIME, fn_time_zone_offset},
    {"absTime", 0, 2, ".", READS_TIME, fn_abs_time},
    {"relTime", 1, 1, ".", STRICT, fn_rel_time},
    {"splitTime", 1, 1, ".", STRICT, fn_split_time},
    {"formatTime", 0, 2, ".s", READS_TIME, fn_format_time},
    {"interval", 1, 1, ".", 0, fn_interval},
    {"getYear", 1, 1, ".", 0, fn_time_part, PART_YEAR},
    {"getMonth", 1, 1, ".", 0, fn_time_part, PART_MONTH},
    {"getDayOfYear", 1, 1, ".", 0, fn_time_part, PART_DAY_OF_YEAR},
    {"getDayOfMonth", 1, 1, ".", 0, fn_time_part, PART_DAY_OF_MONTH},
    {"getDayOfWeek", 1, 1, ".", 0, fn_time_part, PART_DAY_OF_WEEK},
    {"getDays", 1, 1, ".", 0, fn_time_part, PART_DAYS},
    {"getHours", 1, 1, ".", 0, fn_time_part, PART_HOURS},
    {"getMinutes", 1, 1, ".", 0, fn_time_part, PART_MINUTES},
    {"getSeconds", 1, 1, ".", 0, fn_time_part, PART_SECONDS},

    {"envV1ToV2", 1, 1, "s", STRICT, fn_env_v1_to_v2},
    {"mergeEnvironment", 0, MANY, "S", 0, fn_merge_environment},
};
_Static_assert(COUNT_OF(functions) <= UINT8_MAX, "a node keeps the number in a byte");

unsigned function_number(const char *name)
{
    for (unsigned number = 1; number < COUNT_OF(functions); number++)
        if (text_equal_nocase(name, functions[number].name))
            return number;
    return 0;
}

unsigned function_traits(const Expr *call)
{
    return functions[call->code].traits;
}

static bool has_type(Value value, char letter)
{
    static const char letters[] = {[VALUE_UNDEFINED] = '.',
                                   [VALUE_INT] = 'i',
                                   [VALUE_STRING] = 's',
                                   [VALUE_LIST] = 'l',
                                   [VALUE_AD] = '.'};
    const bool allows_undefined = letter == 'S' || letter == 'L';
    if (letter == '.' || (allows_undefined && value.type == VALUE_UNDEFINED))
        return true;
    return letters[value.type] == (allows_undefined ? letter - 'A' + 'a' : letter);
}

static Value apply(const Function *function, const Call *call)
{
    bool well_typed = true;
    bool undefined = false;
    const char *letter = function->types;
    for (size_t i = 0; i < call->count; i++, letter += letter[1] != '\0') {
        if ((function->traits & ERROR_FIRST) && call->values[i].type == VALUE_ERROR)
            return ERROR_VALUE;
        undefined = undefined || call->values[i].type == VALUE_UNDEFINED;
        well_typed = well_typed && has_type(call->values[i], *letter);
    }
    if (undefined && (function->traits & STRICT))
        return UNDEFINED_VALUE;
    return well_typed ? function->body(call) : ERROR_VALUE;
}

Value function_call(Evaluation *evaluation, const Expr *call, const Scope *scope)
{
    const Function *function = &functions[call->code];
    if (!function->body || call->count < function->fewest || call->count > function->most)
        return ERROR_VALUE;
    Call made = {evaluation, scope, call->count, call->operands, NULL, function->variant};
    if (function->traits & LAZY)
        return function->body(&made);

    if (!spend_steps(evaluation, call->count))
        return ERROR_VALUE;
    AUTO_FREE Value *values = xrealloc(NULL, call->count, sizeof *values);
    for (size_t i = 0; i < call->count; i++)
        values[i] = evaluate(evaluation, call->operands[i], scope);
    made.values = values;
    return evaluation->eval->over_budget ? ERROR_VALUE : apply(function, &made);
}

const char *call_string(const Call *call, size_t index, const char *fallback)
{
    const bool given = index < call->count && call->values[index].type == VALUE_STRING;
    return given ? call->values[index].string : fallback;
}

Value call_keep_text(const Call *call, const Buf *text)
{
    return keep_string(call->evaluation, buf_text(text), text->length);
}

Value call_keep_strings(const Call *call, const StrList *strings)
{
    NewList list = {0};
    for (size_t i = 0; i < strings->count; i++)
        new_list_add(call->evaluation, &list, string_value(strings->items[i]));
    return keep_list(call->evaluation, &list, call->scope);
}
