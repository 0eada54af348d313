#include "classad/functions.h"

#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "classad/operators.h"

enum { MANY = UINT32_MAX >> 1 };

typedef struct {
    const char *name;
    uint32_t fewest, most;
    /* A letter for each argument, the last serving for the rest: s for a string, i an integer, l a
     * list, and . anything. A capital also allows undefined. Another type gives error. */
    const char *types;
    FunctionBody *body;
    unsigned traits;
    int variant;
} Function;

static const Function functions[] = {
    {""},

    {"ifThenElse", 3, 3, ".", fn_if_then_else, LAZY},
    {"debug", 1, 1, ".", fn_debug},
    {"eval", 1, 1, ".", fn_eval, READS_ANY_ATTRIBUTE},
    {"unparse", 1, 1, ".", fn_unparse, LAZY},
    {"unresolved", 1, 2, ".", fn_unresolved, LAZY},
    {"countMatches", 2, 2, ".", fn_count_matches, LAZY | DISPLACES_FIRST},
    {"evalInEachContext", 2, 2, ".", fn_eval_in_each_context, LAZY | DISPLACES_FIRST},
    {"userHome", 1, 2, ".", fn_last_resort, 0, 1},
    {"userMap", 2, 4, "ss.", fn_last_resort, 0, 3},

    {"isUndefined", 1, 1, ".", fn_is_type, 0, VALUE_UNDEFINED},
    {"isError", 1, 1, ".", fn_is_type, 0, VALUE_ERROR},
    {"isBoolean", 1, 1, ".", fn_is_type, 0, VALUE_BOOL},
    {"isInteger", 1, 1, ".", fn_is_type, 0, VALUE_INT},
    {"isReal", 1, 1, ".", fn_is_type, 0, VALUE_REAL},
    {"isString", 1, 1, ".", fn_is_type, 0, VALUE_STRING},
    {"isAbstime", 1, 1, ".", fn_is_type, 0, VALUE_ABSTIME},
    {"isReltime", 1, 1, ".", fn_is_type, 0, VALUE_RELTIME},
    {"isList", 1, 1, ".", fn_is_type, 0, VALUE_LIST},
    {"isClassAd", 1, 1, ".", fn_is_type, 0, VALUE_AD},

    {"int", 1, 1, ".", fn_int, STRICT},
    {"real", 1, 1, ".", fn_real, STRICT},
    {"bool", 1, 1, ".", fn_bool, STRICT},
    {"floor", 1, 1, ".", fn_round, 0, ROUND_DOWN},
    {"ceiling", 1, 1, ".", fn_round, 0, ROUND_UP},
    {"ceil", 1, 1, ".", fn_round, 0, ROUND_UP},
    {"round", 1, 1, ".", fn_round, 0, ROUND_TO_EVEN},
    {"pow", 2, 2, ".", fn_pow},
    {"quantize", 2, 2, ".", fn_quantize},
    {"random", 0, 1, ".", fn_random, READS_RANDOMNESS},

    {"size", 1, 1, ".", fn_size, STRICT},
    {"member", 2, 2, ".L", fn_member, STRICT, OP_EQUAL},
    {"identicalMember", 2, 2, ".L", fn_member, 0, OP_IS},
    {"anyCompare", 3, 3, ".", fn_compare_items, 0, true},
    {"allCompare", 3, 3, ".", fn_compare_items, 0, false},
    {"sum", 1, 1, "l", fn_summarize, STRICT, SUMMARY_SUM},
    {"avg", 1, 1, "l", fn_summarize, STRICT, SUMMARY_AVERAGE},
    {"min", 1, 1, "l", fn_summarize, STRICT, SUMMARY_LEAST},
    {"max", 1, 1, "l", fn_summarize, STRICT, SUMMARY_GREATEST},

    {"string", 1, 1, ".", fn_string},
    {"strcat", 0, MANY, ".", fn_strcat},
    {"join", 0, MANY, ".", fn_join},
    {"substr", 2, 3, "si", fn_substr, STRICT},
    {"toUpper", 1, 1, ".", fn_change_case, 0, 'A'},
    {"toLower", 1, 1, ".", fn_change_case, 0, 'a'},
    {"strcmp", 2, 2, ".", fn_strcmp, STRICT, CASE_MATTERS},
    {"stricmp", 2, 2, ".", fn_strcmp, STRICT, CASE_IGNORED},
    {"versioncmp", 2, 2, ".", fn_versioncmp, STRICT},
    {"versionGT", 2, 2, ".", fn_version_is, STRICT, OP_GREATER},
    {"versionGE", 2, 2, ".", fn_version_is, STRICT, OP_GREATER_OR_EQUAL},
    {"versionLT", 2, 2, ".", fn_version_is, STRICT, OP_LESS},
    {"versionLE", 2, 2, ".", fn_version_is, STRICT, OP_LESS_OR_EQUAL},
    {"versionEQ", 2, 2, ".", fn_version_is, STRICT, OP_EQUAL},
    {"version_in_range", 3, 3, ".", fn_version_in_range},
    {"split", 1, 2, "s", fn_split},
    {"splitUserName", 1, 1, "s", fn_split_at, 0, 0},
    {"splitSlotName", 1, 1, "s", fn_split_at, 0, 1},

    {"stringListSize", 1, 2, "s", fn_string_list_size},
    {"stringListSum", 1, 2, "s", fn_string_list_summarize, 0, SUMMARY_SUM},
    {"stringListAvg", 1, 2, "s", fn_string_list_summarize, 0, SUMMARY_AVERAGE},
    {"stringListMin", 1, 2, "s", fn_string_list_summarize, 0, SUMMARY_LEAST},
    {"stringListMax", 1, 2, "s", fn_string_list_summarize, 0, SUMMARY_GREATEST},
    {"stringListMember", 2, 3, "S", fn_string_list_member, 0, CASE_MATTERS},
    {"stringListIMember", 2, 3, "S", fn_string_list_member, 0, CASE_IGNORED},
    {"stringListSubsetMatch", 2, 3, "S", fn_string_list_subset, 0, CASE_MATTERS},
    {"stringListISubsetMatch", 2, 3, "S", fn_string_list_subset, 0, CASE_IGNORED},
    {"stringListsIntersect", 2, 3, "s", fn_string_lists_intersect, STRICT | ERROR_FIRST},

    {"regexp", 2, 3, "s", fn_regexp, STRICT | ERROR_FIRST},
    {"regexpMember", 2, 3, "sls", fn_regexp_member, STRICT | ERROR_FIRST},
    {"stringList_regexpMember", 2, 4, "s", fn_string_list_regexp_member},
    {"regexps", 3, 4, "s", fn_replace, STRICT | ERROR_FIRST},
    {"replace", 3, 4, "s", fn_replace, STRICT | ERROR_FIRST, REPLACE_KEEPS_REST},
    {"replaceAll", 3, 4, "s", fn_replace, STRICT | ERROR_FIRST,
     REPLACE_KEEPS_REST | REPLACE_EVERY_MATCH},

    {"time", 0, 0, ".", fn_time, READS_TIME},
    {"currentTime", 0, 0, ".", fn_abs_time, READS_TIME},
    {"dayTime", 0, 0, ".", fn_day_time, READS_TIME},
    {"timeZoneOffset", 0, 0, ".", fn_time_zone_offset, READS_TIME},
    {"absTime", 0, 2, ".", fn_abs_time, READS_TIME},
    {"relTime", 1, 1, ".", fn_rel_time, STRICT},
    {"splitTime", 1, 1, ".", fn_split_time, STRICT},
    {"formatTime", 0, 2, ".s", fn_format_time, READS_TIME},
    {"interval", 1, 1, ".", fn_interval},
    {"getYear", 1, 1, ".", fn_time_part, 0, PART_YEAR},
    {"getMonth", 1, 1, ".", fn_time_part, 0, PART_MONTH},
    {"getDayOfYear", 1, 1, ".", fn_time_part, 0, PART_DAY_OF_YEAR},
    {"getDayOfMonth", 1, 1, ".", fn_time_part, 0, PART_DAY_OF_MONTH},
    {"getDayOfWeek", 1, 1, ".", fn_time_part, 0, PART_DAY_OF_WEEK},
    {"getDays", 1, 1, ".", fn_time_part, 0, PART_DAYS},
    {"getHours", 1, 1, ".", fn_time_part, 0, PART_HOURS},
    {"getMinutes", 1, 1, ".", fn_time_part, 0, PART_MINUTES},
    {"getSeconds", 1, 1, ".", fn_time_part, 0, PART_SECONDS},

    {"envV1ToV2", 1, 1, "s", fn_merge_environment, STRICT, WORDS_OLD},
    {"mergeEnvironment", 0, MANY, "S", fn_merge_environment, 0, WORDS_NEW},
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
