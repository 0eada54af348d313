#include "config/statements.h"

#include <string.h>

#include "base/text.h"
#include "base/trust.h"
#include "config/conditions.h"
#include "config/expand.h"
#include "config/lines.h"
#include "config/lookalike.h"
#include "config/reading.h"
#include "config/textfile.h"

enum { NESTED_COUNT_LIMIT = 10000 };

/* A statement, cut at its first = or : that is not inside $(...). */
typedef struct {
    const char *text;
    Origin origin;
    Span left;
    char sign; /* '=', ':', '@' for @=, or NUL */
    const char *right;
} Statement;

static Statement statement_of(const char *text, Origin origin)
{
    const Span whole = span_of(text);
    const char *at = text + strcspn(text, "=:(");
    while (*at == '(') {
        const char *close = span_closing((Span){at, whole.end});
        at = close ? close + strcspn(close, "=:(") : whole.end;
    }
    const bool block = *at == '=' && at > text && at[-1] == '@';
    return (Statement){
        .text = text,
        .origin = origin,
        .left = span_trimmed((Span){text, at - block}),
        .sign = block ? '@' : *at,
        .right = *at ? text_skip_blanks(at + 1) : at,
    };
}

void reading_warn(const Reading *reading, Origin origin, const char *text)
{
    AUTO_FREE char *place = origin_text(origin);
    if (reading->reader->warnings)
        strlist_addf(reading->reader->warnings, "%s: %s", place, text);
}

static bool read_block(Lines *lines, const char *tag, Buf *value, Error *error)
{
    AUTO(Buf) line = {0};
    while (lines_next(lines, &line, NULL)) {
        if (text_equal(text_after(buf_text(&line), "@"), tag))
            return true;
        buf_add_item(value, "\n", buf_text(&line));
    }
    return error_set(error, "this block has no end (add a line with just @%.80s)", tag);
}

static bool refuse_name(const Statement *statement, const char *name, Error *error)
{
    if (!*name)
        return error_set(error, "a name is missing before the =");
    AUTO(StrList) words = {0};
    strlist_split(&words, name, "- \t");
    AUTO_FREE char *joined = strlist_join(&words, "_");
    if (words.count && span_is_name(span_of(joined)))
        return error_set(error, "\"%.80s\" is not a name (did you mean %.80s?)", name, joined);
    if (lookalike_in(statement->text))
        error_set(error, "\"%.80s\" is not a name", name);
    else
        error_set(error, "\"%.80s\" is not a name, which has only letters, digits, _ and .", name);
    return lookalike_blame(statement->text, error);
}

static bool assign(const StatementReader *reader, const Statement *statement, const char *value,
                   Error *error)
{
    AUTO_FREE char *written = span_copy(statement->left);
    const bool is_attribute = reader->queue && *written == '+';
    AUTO(Buf) name = {0};
    buf_add(&name, is_attribute ? "MY." : "");
    const size_t prefix_length = name.length;
    if (!expand_text(reader->macros, text_skip_blanks(written + is_attribute), &name, NULL, error))
        return false;
    const char *bare = buf_text(&name) + prefix_length;
    if (!*bare || !span_is_name(span_of(bare)))
        return refuse_name(statement, bare, error);
    const char *unseen = lookalike_at_edge(value);
    if (unseen)
        return error_set(error, "%s: the value begins or ends with %s", written, unseen);
    return macros_define(reader->macros, buf_text(&name), value, statement->origin, error);
}

/* The keyword that the statement's first word is, or nearly is; or NULL. */
static const char *keyword_meant(const StatementReader *reader, const Statement *statement)
{
    static const char *const keywords[] = {"queue", "include", "use", "elif", "else", "endif"};
    AUTO_FREE char *word = xstrndup(statement->text, strcspn(statement->text, ":" TEXT_BLANKS));
    Suggestion suggestion = {.typed = word};
    for (size_t i = reader->queue ? 0 : 1; i < COUNT_OF(keywords); i++)
        suggestion_offer(&suggestion, keywords[i]);
    return suggestion.best;
}

static bool refuse_statement(const Statement *statement, const char *keyword, Error *error)
{
    const char *form = text_equal(keyword, "use")       ? "use CATEGORY : NAME"
                       : text_equal(keyword, "include") ? "include : FILE"
                                                        : keyword;
    if (form)
        error_set(error, "\"%.80s\" is not a statement (did you mean `%s`?)", statement->text,
                  form);
    else
        error_set(error,
                  "\"%.80s\" is not a statement (write NAME = VALUE, or start a comment with #)",
                  statement->text);
    return lookalike_blame(statement->text, error);
}

/* All that is not a directive or a queue statement. The error has no origin yet. */
static bool read_assignment(const Reading *reading, const Statement *statement, Lines *lines,
                            Error *error)
{
    const StatementReader *reader = reading->reader;
    if (statement->sign == '=')
        return assign(reader, statement, statement->right, error);
    if (statement->sign == '@') {
        AUTO(Buf) value = {0};
        return read_block(lines, statement->right, &value, error) &&
               assign(reader, statement, buf_text(&value), error);
    }
    /* Configuration may have the headings of an .ini file, and an obsolete colon. */
    if (!reader->queue && *statement->text == '[' && text_ends_with(statement->text, "]"))
        return true;
    const char *keyword = keyword_meant(reader, statement);
    if (reader->queue || keyword || !statement->sign || !span_is_name(statement->left))
        return refuse_statement(statement, keyword, error);
    reading_warn(reading, statement->origin, "a colon is obsolete here (write NAME = VALUE)");
    return assign(reader, statement, statement->right, error);
}

static bool read_directive(const Reading *reading, const Statement *statement,
                           DirectiveHandler *handler, const char *after_name, Error *error)
{
    AUTO(Buf) expanded = {0};
    if (!expand_text(reading->reader->macros, statement->right, &expanded, NULL, error))
        return origin_wrap(statement->origin, error);
    AUTO_FREE char *text = text_trimmed(buf_text(&expanded), expanded.length);
    AUTO_FREE char *options = after_name < statement->left.end
                                  ? span_copy((Span){after_name, statement->left.end})
                                  : xstrdup("");
    return handler(&(Directive){reading, statement->origin, options, text}, error);
}

static bool read_statement(const Reading *reading, const Statement *statement, Lines *lines,
                           Error *error)
{
    const StatementReader *reader = reading->reader;
    const char *rest = reader->queue ? after_keyword(statement->text, "queue") : NULL;
    if (rest && *rest != '=')
        return reader->queue(reader->context, rest, statement->origin, lines, error);
    DirectiveHandler *handler = directive_find(statement->text, &rest);
    if (handler && statement->sign == ':')
        return read_directive(reading, statement, handler, rest, error);
    return read_assignment(reading, statement, lines, error) ||
           origin_wrap(statement->origin, error);
}

static bool read_lines(const Reading *reading, Lines *lines, Error *error)
{
    Conditions conditions = {0};
    AUTO(Buf) text = {0};
    for (Origin origin; lines_next(lines, &text, &origin);) {
        const Statement statement = statement_of(buf_text(&text), origin);
        if (conditions_own(statement.text)) {
            if (!conditions_apply(&conditions, reading->reader->macros, statement.text, origin,
                                  error))
                return origin_wrap(origin, error);
        } else if (conditions_active(&conditions)) {
            if (!read_statement(reading, &statement, lines, error))
                return false;
        } else if (statement.sign == '@') {
            AUTO(Buf) skipped = {0};
            if (!read_block(lines, statement.right, &skipped, error))
                return origin_wrap(origin, error);
        }
    }
    return conditions_check_closed(&conditions, error);
}

static bool check_nesting(const Reading *reading, Error *error)
{
    int depth = 0;
    for (const Reading *outer = reading->outer; outer; outer = outer->outer)
        depth++;
    if (depth > INCLUDE_DEPTH_LIMIT)
        return error_set(error, "includes are nested more than %d deep", INCLUDE_DEPTH_LIMIT);
    return ++*reading->nested_count <= NESTED_COUNT_LIMIT ||
           error_set(error, "more than %d files and templates are included", NESTED_COUNT_LIMIT);
}

bool reading_nested(const Reading *outer, const char *path, const char *text, Origin origin,
                    bool fixed, Error *error)
{
    const StatementReader *reader = outer->reader;
    const Reading reading = {reader, outer, path, outer->nested_count};
    if (!check_nesting(&reading, error))
        return origin_wrap(origin, error);
    if (path && reader->files)
        strlist_add(reader->files, path);
    AUTO_FREE char *copy = xstrdup(text);
    Lines lines = {copy, {macros_keep_name(reader->macros, origin.file), origin.line}, fixed};
    return read_lines(&reading, &lines, error);
}

static bool read_outermost(const StatementReader *reader, const char *path, const char *text,
                           Origin origin, bool fixed, Error *error)
{
    size_t nested_count = 0;
    const Reading root = {.reader = reader, .nested_count = &nested_count};
    return reading_nested(&root, path, text, origin, fixed, error);
}

bool statements_may_read(const StatementReader *reader, const char *path, Error *error)
{
    return !reader->roots_only || trust_check_path(path, error);
}

bool statements_read_file(const StatementReader *reader, const char *path, Error *error)
{
    AUTO(Buf) text = {0};
    return statements_may_read(reader, path, error) && textfile_read(path, &text, error) &&
           read_outermost(reader, path, buf_text(&text), (Origin){path, 0}, false, error);
}

bool statements_read_text(const StatementReader *reader, const char *text, const char *name,
                          Error *error)
{
    return read_outermost(reader, NULL, text, (Origin){name, 0}, false, error);
}

bool statements_read_at(const StatementReader *reader, const char *text, Origin origin,
                        Error *error)
{
    return read_outermost(reader, NULL, text, origin, true, error);
}
