/* The macro functions, but for those of file names. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/token.h"
#include "config/evaluate.h"
#include "config/expansion.h"

static bool take_text(Call *call, Buf *text)
{
    if (!call->arguments.start)
        return error_set(call->expansion->error, "an argument is missing");
    return expansion_add_argument(call->expansion, span_take_argument(&call->arguments), text);
}

static bool take_int(Call *call, int64_t *value)
{
    AUTO(Buf) text = {0};
    return take_text(call, &text) &&
           evaluate_int(buf_text(&text), value, &call->expansion->live, call->expansion->error);
}

static bool take_optional_int(Call *call, int64_t *value)
{
    return !call->arguments.start || take_int(call, value);
}

static bool call_env(Call *call, Buf *output)
{
    Span fallback;
    AUTO(Buf) name = {0};
    if (!expansion_add(call->expansion, span_trimmed(reference_name(call->arguments, &fallback)),
                       &name))
        return false;
    const char *value = getenv(buf_text(&name));
    if (!value && fallback.start)
        return expansion_add(call->expansion, fallback, output);
    buf_add(output, value ? value : "UNDEFINED");
    return true;
}

static const char *next_conversion(const char *format)
{
    while ((format = strchr(format, '%')) && format[1] == '%')
        format += 2;
    return format;
}

static const char *skip_short_number(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    return text + (digits < 3 ? digits : 3);
}

/* Makes the last argument a format that is safe for one value: it has one conversion, among the
 * letters, and our own size modifier. Without that argument, the format is left empty. */
static bool take_format(Call *call, const char *letters, const char *modifier, Buf *format)
{
    AUTO(Buf) given = {0};
    if (!call->arguments.start)
        return true;
    if (!expansion_add(call->expansion, call->arguments, &given))
        return false;
    const char *text = buf_text(&given), *percent = next_conversion(text);
    if (percent) {
        const char *size = skip_short_number(percent + 1 + strspn(percent + 1, "-+ #0"));
        if (*size == '.')
            size = skip_short_number(size + 1);
        const char *letter = size + strspn(size, "hlL");
        if (*letter && strchr(letters, *letter) && !next_conversion(letter)) {
            buf_addf(format, "%.*s%s%s", (int)(size - text), text, modifier, letter);
            return true;
        }
    }
    return error_set(call->expansion->error, "\"%.80s\" is not a format for it (try %%%c)", text,
                     letters[0]);
}

/* The format has been through take_format(). */
static void add_formatted(Buf *output, const Buf *format, const char *fallback, ...)
{
    va_list value;
    va_start(value, fallback);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    buf_vaddf(output, format->length ? buf_text(format) : fallback, value);
#pragma GCC diagnostic pop
    va_end(value);
}

static bool call_int(Call *call, Buf *output)
{
    int64_t value;
    AUTO(Buf) format = {0};
    if (!take_int(call, &value) || !take_format(call, "diuoxX", "ll", &format))
        return false;
    add_formatted(output, &format, "%lld", (long long)value);
    return true;
}

static bool call_real(Call *call, Buf *output)
{
    double value;
    AUTO(Buf) text = {0};
    AUTO(Buf) format = {0};
    if (!take_text(call, &text) || !take_format(call, "feEgG", "", &format) ||
        !evaluate_real(buf_text(&text), &value, &call->expansion->live, call->expansion->error))
        return false;
    add_formatted(output, &format, "%.16G", value);
    if (format.length && !strpbrk(buf_text(output), ".eE"))
        buf_add(output, ".0");
    return true;
}

static bool call_string(Call *call, Buf *output)
{
    AUTO(Buf) text = {0};
    AUTO(Buf) format = {0};
    if (!take_text(call, &text) || !take_format(call, "s", "", &format))
        return false;
    OWNED(Expr) *value = evaluate_text(buf_text(&text), &call->expansion->live, NULL);
    const char *string = expr_as_string(value);
    add_formatted(output, &format, "%s", string ? string : buf_text(&text));
    return true;
}

static bool call_eval(Call *call, Buf *output)
{
    AUTO(Buf) text = {0};
    if (!expansion_add_argument(call->expansion, span_trimmed(call->arguments), &text))
        return false;
    if (!text.length)
        return true;
    OWNED(Expr) *value =
        evaluate_text(buf_text(&text), &call->expansion->live, call->expansion->error);
    if (expr_as_string(value))
        buf_add(output, expr_as_string(value));
    else if (value)
        expr_print(value, SYNTAX_NEW, output);
    return value != NULL;
}

static int64_t clamped(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

static bool call_substr(Call *call, Buf *output)
{
    AUTO(Buf) text = {0};
    int64_t start, length = INT64_MAX;
    const Span name = span_take_argument(&call->arguments);
    const bool unset = span_is_name(name) && !macros_use_span(call->expansion->macros, name);
    if ((!unset && !expansion_add_argument(call->expansion, name, &text)) ||
        !take_int(call, &start) || !take_optional_int(call, &length))
        return false;
    const int64_t size = (int64_t)text.length;
    start = clamped(start < 0 ? size + start : start, 0, size);
    length = clamped(length < 0 ? size - start + length : length, 0, size - start);
    buf_add_bytes(output, buf_text(&text) + start, (size_t)length);
    return true;
}

/* The remaining arguments; or, if there is just one, the list that it names or expands to. */
static bool take_choices(Call *call, StrList *choices)
{
    Span rest = call->arguments;
    const Span first = span_take_argument(&rest);
    if (!rest.start) {
        AUTO(Buf) list = {0};
        if (!expansion_add_argument(call->expansion, first, &list))
            return false;
        rest = span_of(buf_text(&list));
        do
            strlist_adopt(choices, span_copy(span_take_argument(&rest)));
        while (rest.start);
        return true;
    }
    do {
        AUTO(Buf) choice = {0};
        if (!expansion_add(call->expansion, span_take_argument(&call->arguments), &choice))
            return false;
        strlist_adopt(choices, buf_take(&choice));
    } while (call->arguments.start);
    return true;
}

static bool call_choice(Call *call, Buf *output)
{
    int64_t index;
    AUTO(StrList) choices = {0};
    if (!take_int(call, &index))
        return false;
    const Span list = call->arguments.start ? span_trimmed(call->arguments) : span_of("");
    if (!span_length(list) ||
        (span_is_name(list) && !macros_use_span(call->expansion->macros, list)))
        return error_set(call->expansion->error, "it needs choices, or a macro that lists them");
    if (!take_choices(call, &choices))
        return false;
    if ((uint64_t)index >= choices.count)
        return error_set(call->expansion->error,
                         "there is no choice %" PRId64 "; they are numbered from 0 to %zu", index,
                         choices.count - 1);
    buf_add(output, choices.items[index]);
    return true;
}

/* From 0 to `last`. */
static uint64_t draw(Call *call, uint64_t last)
{
    call->expansion->live |= LIVE_RANDOM;
    const uint64_t bits = token_bits();
    return last == UINT64_MAX ? bits : bits % (last + 1);
}

static bool call_random_choice(Call *call, Buf *output)
{
    AUTO(StrList) choices = {0};
    if (!take_choices(call, &choices))
        return false;
    buf_add(output, choices.items[draw(call, choices.count - 1)]);
    return true;
}

static bool call_random_integer(Call *call, Buf *output)
{
    int64_t least, most, step = 1;
    if (!take_int(call, &least) || !take_int(call, &most) || !take_optional_int(call, &step))
        return false;
    if (least > most || step < 1)
        return error_set(call->expansion->error,
                         "give the least value, then the greatest, then any step above 0");
    const uint64_t steps = draw(call, ((uint64_t)most - (uint64_t)least) / (uint64_t)step);
    buf_addf(output, "%" PRId64, (int64_t)((uint64_t)least + steps * (uint64_t)step));
    return true;
}

MacroFunction *macro_function_named(Span name)
{
    static const struct {
        const char *name;
        MacroFunction *function;
    } functions[] = {
        {"ENV", call_env},
        {"INT", call_int},
        {"REAL", call_real},
        {"STRING", call_string},
        {"EVAL", call_eval},
        {"SUBSTR", call_substr},
        {"CHOICE", call_choice},
        {"RANDOM_CHOICE", call_random_choice},
        {"RANDOM_INTEGER", call_random_integer},
        {"BASENAME", call_basename},
        {"DIRNAME", call_dirname},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (text_after(name.start, functions[i].name) == name.end)
            return functions[i].function;
    return is_path_function(name) ? call_path_parts : NULL;
}

bool expand_takes_macro_name(Span function)
{
    MacroFunction *found = macro_function_named(function);
    return found && found != call_env;
}
