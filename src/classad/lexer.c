#include "classad/lexer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const struct {
    const char *word;
    TokenKind kind;
    Operator op;
    Value literal;
} reserved_words[] = {
    {"true", TOKEN_LITERAL, .literal = {.type = VALUE_BOOL, .boolean = true}},
    {"false", TOKEN_LITERAL, .literal = {.type = VALUE_BOOL, .boolean = false}},
    {"undefined", TOKEN_LITERAL, .literal = {.type = VALUE_UNDEFINED}},
    {"error", TOKEN_LITERAL, .literal = {.type = VALUE_ERROR}},
    {"is", TOKEN_OPERATOR, OP_IS},
    {"isnt", TOKEN_OPERATOR, OP_ISNT},
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool starts_name(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           character == '_';
}

static const char *skip_digits(const char *text)
{
    while (is_digit(*text))
        text++;
    return text;
}

static const char *skip_name(const char *text)
{
    while (starts_name(*text) || is_digit(*text))
        text++;
    return text;
}

/* Its place in the table, or -1. */
static int find_reserved(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(reserved_words); i++)
        if ((*word | ('a' - 'A')) == *reserved_words[i].word &&
            text_equal_nocase(word, reserved_words[i].word))
            return (int)i;
    return -1;
}

bool attribute_name_is_plain(const char *name)
{
    return starts_name(*name) && !*skip_name(name) && find_reserved(name) < 0;
}

bool lexer_fail(Lexer *lexer, const char *at, const char *format, ...)
{
    if (lexer->kind == TOKEN_BAD)
        return false;
    lexer->kind = TOKEN_BAD;

    AUTO(Buf) cause = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vaddf(&cause, format, arguments);
    va_end(arguments);

    enum { SHOWN = 24 };
    const size_t length = text_utf8_floor(at, strnlen(at, SHOWN));
    AUTO_FREE char *excerpt = xstrndup(at, length);
    AUTO_FREE char *place = text_printable(excerpt);
    if (!*at)
        return error_set(lexer->error, "at the end: %s", buf_text(&cause));
    return error_set(lexer->error, "at character %td, `%s%s`: %s", at - lexer->source + 1, place,
                     at[length] ? "..." : "", buf_text(&cause));
}

/* Stops at a comment that is never closed. */
static const char *skip_space(const char *text)
{
    for (;;) {
        text = text_skip_blanks(text);
        if (text[0] != '/')
            return text;
        const char *close = text[1] == '*' ? strstr(text + 2, "*/") : NULL;
        if (close)
            text = close + 2;
        else if (text[1] == '/')
            text = strchrnul(text, '\n');
        else
            return text;
    }
}

static void read_word(Lexer *lexer)
{
    lexer->end = skip_name(lexer->start);
    buf_add_bytes(&lexer->text, lexer->start, (size_t)(lexer->end - lexer->start));
    const int reserved = find_reserved(buf_text(&lexer->text));
    lexer->kind = TOKEN_NAME;
    if (reserved >= 0) {
        lexer->kind = reserved_words[reserved].kind;
        lexer->op = reserved_words[reserved].op;
        lexer->literal = reserved_words[reserved].literal;
    }
}

static bool starts_number(const char *text)
{
    return is_digit(text[0]) || (text[0] == '.' && is_digit(text[1]));
}

/* What follows the fraction and the exponent, if there are any. */
static const char *skip_real_part(const char *text)
{
    if (text[0] == '.' && is_digit(text[1]))
        text = skip_digits(text + 1);
    if (text[0] != 'e' && text[0] != 'E')
        return text;
    const char *exponent = text + 1 + (text[1] == '+' || text[1] == '-');
    return is_digit(*exponent) ? skip_digits(exponent) : text;
}

static void read_number(Lexer *lexer)
{
    const char *start = lexer->start;
    const char *integer_end = skip_digits(start + (*start == '-'));
    const bool whole = (lexer->end = skip_real_part(integer_end)) == integer_end;
    lexer->kind = TOKEN_LITERAL;
    errno = 0;
    lexer->literal = whole ? int_value(strtoll(start, NULL, 10)) : real_value(strtod(start, NULL));

    if (*lexer->end == '.' && is_digit(lexer->end[1]))
        lexer_fail(lexer, start, "a number has one point at most (put a version in quotes)");
    else if (*lexer->end == '.' && whole)
        lexer_fail(lexer, start, "a digit must follow the point");
    else if (starts_name(*lexer->end) && !text_after_nocase(lexer->end, "is"))
        lexer_fail(lexer, start,
                   "a number here is decimal and takes no unit (write 8G of memory as 8 * 1024; "
                   "put text in double quotes)");
    else if (whole && errno == ERANGE)
        lexer_fail(lexer, start, "the number does not fit 64 bits (add .0 to make it real)");
    else if (whole && start[0] == '0' && is_digit(start[1]))
        lexer_fail(lexer, start, "a whole number cannot begin with 0 (leave it out)");
}

/* `at` follows a backslash. Returns what follows the escape. */
static const char *read_new_escape(Lexer *lexer, const char *at)
{
    const char *letters = ESCAPE_LETTERS;
    const char *letter = strchr(letters, *at);
    size_t digits = 0;
    unsigned code = 0;
    while (digits < (at[0] <= '3' ? 3U : 2U) && at[digits] >= '0' && at[digits] <= '7')
        code = code * 8 + (unsigned)(at[digits++] - '0');
    if (!digits) {
        buf_add_bytes(&lexer->text, letter ? &ESCAPED_CHARACTERS[letter - letters] : at, 1);
        return at + 1;
    }
    if (!code)
        lexer_fail(lexer, at - 1, "a string cannot hold a NUL");
    buf_add_char(&lexer->text, (char)code);
    return at + digits;
}

/* Only a quote is escaped, and not the one that ends the text, so that "C:\" is a string. */
static const char *read_old_escape(Lexer *lexer, const char *at, char quote)
{
    const bool escapes = *at == quote && *text_skip_blanks(at + 1);
    buf_add_bytes(&lexer->text, escapes ? at : "\\", 1);
    return at + escapes;
}

/* Adds the text between the quote at `open` and its partner. */
static void read_quoted(Lexer *lexer, const char *open)
{
    const char stops[] = {*open, '\\', '\0'};
    const char *at = open + 1;
    for (;;) {
        const size_t plain = strcspn(at, stops);
        buf_add_bytes(&lexer->text, at, plain);
        at += plain;
        if (*at != '\\' || !at[1])
            break;
        at = lexer->syntax == SYNTAX_OLD ? read_old_escape(lexer, at + 1, *open)
                                         : read_new_escape(lexer, at + 1);
    }
    if (*at == *open)
        lexer->end = at + 1;
    else
        lexer_fail(lexer, open, "the quote is never closed (add %c)", *open);
}

/* A string, or a name in single quotes. In the new syntax, two side by side are one. */
static void read_text(Lexer *lexer)
{
    const char *open = lexer->start;
    lexer->kind = *open == '"' ? TOKEN_LITERAL : TOKEN_NAME;
    do {
        read_quoted(lexer, open);
        open = text_skip_blanks(lexer->end);
    } while (lexer->kind != TOKEN_BAD && lexer->syntax != SYNTAX_OLD && *open == *lexer->start);
    lexer->literal = string_value(buf_text(&lexer->text));
}

static void read_symbol(Lexer *lexer)
{
    lexer->kind = TOKEN_CHARACTER;
    lexer->end = lexer->start + 1;
    for (Operator op = 0; op < OPERATOR_COUNT; op++) {
        const char *symbol = operator_syntax[op].symbol;
        const char *end =
            symbol && *symbol == *lexer->start ? text_after(lexer->start, symbol) : NULL;
        if (end && (lexer->kind == TOKEN_CHARACTER || end > lexer->end)) {
            lexer->kind = TOKEN_OPERATOR;
            lexer->op = op;
            lexer->end = end;
        }
    }
    if (text_after(lexer->start, "/*"))
        lexer_fail(lexer, lexer->start, "the comment is never closed (add */)");
}

static bool ends_operand(const Lexer *lexer)
{
    return lexer->kind == TOKEN_LITERAL || lexer->kind == TOKEN_NAME ||
           (lexer->kind == TOKEN_CHARACTER && strchr(")]}", *lexer->start));
}

void lexer_advance(Lexer *lexer)
{
    if (lexer->kind == TOKEN_BAD)
        return;
    const char *start = skip_space(lexer->end);
    const bool has_sign = *start == '-' && !ends_operand(lexer);
    lexer->start = start;
    buf_truncate(&lexer->text, 0);
    if (!*start) {
        lexer->kind = TOKEN_END;
    } else if (starts_name(*start)) {
        read_word(lexer);
    } else if (starts_number(start + has_sign)) {
        read_number(lexer);
    } else if (*start == '"' || *start == '\'') {
        read_text(lexer);
    } else {
        read_symbol(lexer);
    }
}

Lexer lexer_start(const char *source, Syntax syntax, Error *error)
{
    Lexer lexer = {.source = source, .syntax = syntax, .error = error, .end = source};
    lexer_advance(&lexer);
    return lexer;
}

void lexer_clear(Lexer *lexer)
{
    buf_clear(&lexer->text);
}
