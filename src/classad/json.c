#include "classad/json.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "classad/node.h"

#define EXPR_OPEN "/Expr("
#define EXPR_CLOSE ")/"

static char *as_utf8(const char *text)
{
    Buf valid = {0};
    while (*text) {
        const size_t length = text_utf8_length(text);
        if (length)
            buf_add_bytes(&valid, text, length);
        else
            buf_add(&valid, "\xef\xbf\xbd");
        text += length ? length : 1;
    }
    return buf_take(&valid);
}

json_t *text_to_json(const char *text)
{
    AUTO_FREE char *valid = as_utf8(text);
    return json_string(valid);
}

static json_t *as_expression(const Expr *expr)
{
    AUTO(Buf) text = {0};
    buf_add(&text, EXPR_OPEN);
    expr_print(expr, SYNTAX_NEW, &text);
    buf_add(&text, EXPR_CLOSE);
    return text_to_json(buf_text(&text));
}

static bool looks_like_expression(const char *text)
{
    const char *inside = text_after(text, EXPR_OPEN);
    return inside && text_ends_with(inside, EXPR_CLOSE);
}

/* NULL for a value that JSON has no type for. */
static json_t *scalar_to_json(Value value)
{
    switch (value.type) {
    case VALUE_UNDEFINED:
        return json_null();
    case VALUE_BOOL:
        return json_boolean(value.boolean);
    case VALUE_INT:
        return json_integer(value.integer);
    case VALUE_REAL:
        return isfinite(value.real) ? json_real(value.real) : NULL;
    case VALUE_STRING:
        /* Such a string goes as an expression that is that string, so it stays text. */
        return looks_like_expression(value.string) ? NULL : text_to_json(value.string);
    default:
        return NULL;
    }
}

json_t *expr_to_json(const Expr *expr)
{
    if (expr->kind == NODE_AD)
        return ad_to_json(expr->ad);
    if (expr->kind == NODE_LIST) {
        json_t *array = json_array();
        for (size_t i = 0; i < expr->count; i++)
            json_array_append_new(array, expr_to_json(expr->operands[i]));
        return array;
    }
    json_t *scalar = expr->kind == NODE_LITERAL ? scalar_to_json(node_value(expr)) : NULL;
    return scalar ? scalar : as_expression(expr);
}

json_t *ad_to_json(const Ad *ad)
{
    size_t count;
    AUTO_FREE AdEntry *entries = ad_sorted(ad, ORDER_ALPHABETICAL, &count);
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = as_utf8(entries[i].name);
        json_object_set_new(object, name, expr_to_json(entries[i].expr));
    }
    return object;
}

static int add_dumped(const char *bytes, size_t length, void *output)
{
    buf_add_bytes(output, bytes, length);
    return 0;
}

void classad_json_print(const json_t *json, Buf *output)
{
    AUTO(Buf) dumped = {0};
    json_dump_callback(json, add_dumped, &dumped,
                       JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_REAL_PRECISION(16));
    /* Jansson escapes every slash or none, so those of expressions are escaped here. */
    const char *rest = buf_text(&dumped);
    for (const char *open; (open = strchr(rest, '"'));) {
        const char *close = open + 1;
        while (*close != '"')
            close += *close == '\\' ? 2 : 1;
        AUTO_FREE char *string = xstrndup(open + 1, (size_t)(close - open - 1));
        buf_add_bytes(output, rest, (size_t)(open - rest));
        if (looks_like_expression(string))
            buf_addf(output, "\"\\%.*s\\/\"", (int)strlen(string) - 1, string);
        else
            buf_addf(output, "\"%s\"", string);
        rest = close + 1;
    }
    buf_add(output, rest);
}
