#include <string.h>

#include "base/stack.h"
#include "config/expansion.h"

struct Frame {
    const Macro *macro;
    const Frame *outer;
};

enum { BYTES_PER_STEP = 256 };

static bool spend(Expansion *expansion, size_t bytes)
{
    expansion->steps += 1 + bytes / BYTES_PER_STEP;
    return expansion->steps <= EXPAND_STEP_LIMIT ||
           error_set(expansion->error, "expanding its macros takes more than %d steps",
                     EXPAND_STEP_LIMIT);
}

static bool add_text(Expansion *expansion, Span text, Buf *output)
{
    if (output->length + span_length(text) > EXPAND_SIZE_LIMIT)
        return error_set(expansion->error, "it expands past the limit of %d MB",
                         EXPAND_SIZE_LIMIT >> 20);
    buf_add_bytes(output, text.start, span_length(text));
    expansion->steps += span_length(text) / BYTES_PER_STEP;
    return true;
}

static void add_chain(Buf *chain, const Frame *frame, const Macro *first)
{
    if (frame->macro != first)
        add_chain(chain, frame->outer, first);
    AUTO_FREE char *place = origin_text(frame->macro->origin);
    buf_addf(chain, "%s (%s) -> ", frame->macro->name, place);
}

static bool is_being_expanded(const Expansion *expansion, const Macro *macro)
{
    const Frame *frame = expansion->innermost;
    while (frame && frame->macro != macro)
        frame = frame->outer;
    return frame != NULL;
}

static bool check_no_cycle(const Expansion *expansion, const Macro *macro)
{
    if (!expansion->innermost || !is_being_expanded(expansion, macro))
        return true;
    AUTO(Buf) chain = {0};
    add_chain(&chain, expansion->innermost, macro);
    return error_set(expansion->error, "macros refer to each other in a circle: %s%s",
                     buf_text(&chain), macro->name);
}

static bool add_macro(Expansion *expansion, const Macro *macro, Buf *output)
{
    expansion->live |= macro->live;
    if (macro->literal)
        return add_text(expansion, span_of(macro->value), output);
    if (!check_no_cycle(expansion, macro))
        return false;
    const Frame frame = {macro, expansion->innermost};
    expansion->innermost = &frame;
    const bool expanded = expansion_add(expansion, span_of(macro->value), output);
    expansion->innermost = frame.outer;
    return expanded;
}

static bool add_macro_or(Expansion *expansion, const Macro *macro, Span fallback, Buf *output)
{
    if (macro && !add_macro(expansion, macro, output))
        return false;
    return (macro && *macro->value) || !fallback.start ||
           expansion_add(expansion, fallback, output);
}

/* $(NAME) or $(NAME:DEFAULT). What is not a name, such as a shell's $(date +%s), stays. */
static bool add_plain_reference(Expansion *expansion, Span body, Buf *output)
{
    Span fallback;
    Span name = reference_name(body, &fallback);
    const Span after_name = {name.end, body.end + 1};
    AUTO(Buf) built = {0};
    if (!span_is_name(name)) {
        if (!expansion_add(expansion, name, &built))
            return false;
        name = span_of(buf_text(&built));
        if (!span_is_name(name))
            return add_text(expansion, span_of("$("), output) &&
                   add_text(expansion, name, output) &&
                   expansion_add(expansion, after_name, output);
    }
    if (span_is(name, "DOLLAR"))
        return add_text(expansion, span_of("$"), output);
    return add_macro_or(expansion, macros_use_span(expansion->macros, name), fallback, output);
}

bool expansion_add_argument(Expansion *expansion, Span argument, Buf *output)
{
    Span fallback;
    const Span name = reference_name(argument, &fallback);
    if (span_is_name(name)) {
        const Macro *macro = macros_use_span(expansion->macros, name);
        if (macro || fallback.start)
            return add_macro_or(expansion, macro, fallback, output);
    }
    return expansion_add(expansion, argument, output);
}

bool expansion_add_folder(Expansion *expansion, Buf *output)
{
    const Macro *folder = macros_use(expansion->macros, "initialdir");
    return !folder || is_being_expanded(expansion, folder) || add_macro(expansion, folder, output);
}

static bool add_call(Expansion *expansion, MacroFunction *function, const Reference *reference,
                     Buf *output)
{
    Call call = {expansion, reference->function, reference->body};
    AUTO(Buf) result = {0};
    if (function(&call, &result))
        return add_text(expansion, span_of(buf_text(&result)), output);
    if (expansion->call_was_blamed)
        return false;
    expansion->call_was_blamed = true;
    const size_t length = (size_t)(reference->end - reference->function.start);
    return error_wrap(expansion->error, "$%.*s", length < 80 ? (int)length : 80,
                      reference->function.start);
}

/* Adds what stands for the start of the text, which is a `$`, and moves past it. */
static bool add_dollar(Expansion *expansion, Span *text, Buf *output)
{
    const char *dollar = text->start;
    const bool doubled = span_length(*text) > 1 && dollar[1] == '$';
    Reference reference = {.end = dollar};
    const bool found = !doubled && reference_read(*text, &reference);
    if (!spend(expansion, (size_t)(reference.end - dollar)))
        return false;
    text->start = reference.end;
    if (found && !span_length(reference.function))
        return add_plain_reference(expansion, reference.body, output);
    MacroFunction *function = found ? macro_function_named(reference.function) : NULL;
    if (function)
        return add_call(expansion, function, &reference, output);
    text->start = dollar + 1 + doubled;
    return add_text(expansion, (Span){dollar, text->start}, output);
}

bool expansion_add(Expansion *expansion, Span text, Buf *output)
{
    if (++expansion->depth > EXPAND_DEPTH_LIMIT)
        return error_set(expansion->error, "macros are nested more than %d deep",
                         EXPAND_DEPTH_LIMIT);
    if (stack_is_low())
        return error_set(expansion->error,
                         "macros are nested too deep for the stack (" STACK_ADVICE ")");
    for (const char *dollar; (dollar = memchr(text.start, '$', span_length(text)));) {
        const Span before = {text.start, dollar};
        text.start = dollar;
        if (!add_text(expansion, before, output) || !add_dollar(expansion, &text, output))
            return false;
    }
    expansion->depth--;
    return add_text(expansion, text, output);
}

bool expand_text(Macros *macros, const char *text, Buf *output, unsigned *live, Error *error)
{
    Expansion expansion = {.macros = macros, .error = error};
    const bool expanded = expansion_add(&expansion, span_of(text), output);
    if (live)
        *live |= expansion.live;
    return expanded;
}

bool expand_macro(Macros *macros, const Macro *macro, Buf *output, unsigned *live, Error *error)
{
    if (!macro)
        return true;
    if (!macro->used)
        macros_use(macros, macro->name);
    Expansion expansion = {.macros = macros, .error = error};
    const bool expanded = add_macro(&expansion, macro, output);
    if (live)
        *live |= expansion.live;
    return expanded;
}
