#include "config/reference.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

Span span_of(const char *text)
{
    return (Span){text, text + strlen(text)};
}

size_t span_length(Span span)
{
    return (size_t)(span.end - span.start);
}

Span span_trimmed(Span span)
{
    while (span.start < span.end && isspace((unsigned char)*span.start))
        span.start++;
    while (span.start < span.end && isspace((unsigned char)span.end[-1]))
        span.end--;
    return span;
}

char *span_copy(Span span)
{
    return xstrndup(span.start, span_length(span));
}

bool span_is(Span span, const char *text)
{
    return strncasecmp(span.start, text, span_length(span)) == 0 && !text[span_length(span)];
}

bool span_is_name(Span span)
{
    for (const char *at = span.start; at < span.end; at++)
        if (!isalnum((unsigned char)*at) && *at != '_' && *at != '.' && *at != '/')
            return false;
    return true;
}

Span span_take_argument(Span *rest)
{
    const char *start = rest->start, *at = start;
    bool quoted = false;
    for (int depth = 0; at < rest->end && (quoted || depth > 0 || *at != ','); at++) {
        quoted ^= *at == '"';
        if (!quoted)
            depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    }
    rest->start = at < rest->end ? at + 1 : NULL;
    return span_trimmed((Span){start, at});
}

const char *span_closing(Span span)
{
    size_t depth = 0;
    for (const char *at = span.start; at < span.end; at++) {
        if (*at == '(')
            depth++;
        else if (*at == ')' && --depth == 0)
            return at;
    }
    return NULL;
}

bool reference_read(Span text, Reference *reference)
{
    const char *open = text.start + 1;
    while (open < text.end && (isalpha((unsigned char)*open) || *open == '_'))
        open++;
    reference->end = open;
    if (open == text.end || *open != '(')
        return false;
    const char *close = span_closing((Span){open, text.end});
    reference->end = close ? close + 1 : text.end;
    reference->function = (Span){text.start + 1, open};
    reference->body = (Span){open + 1, close};
    return close != NULL;
}

Span reference_name(Span body, Span *fallback)
{
    int depth = 0;
    for (const char *at = body.start; at < body.end; at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at == ':' && depth == 0) {
            *fallback = (Span){at + 1, body.end};
            return (Span){body.start, at};
        }
    }
    *fallback = (Span){0};
    return body;
}
