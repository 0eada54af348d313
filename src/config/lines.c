#include "config/lines.h"

#include <string.h>

const char *lines_next_raw(Lines *lines, Origin *origin)
{
    char *line = lines->rest;
    if (!*line)
        return NULL;
    lines->rest = strchrnul(line, '\n');
    if (*lines->rest)
        *lines->rest++ = '\0';
    lines->origin.line += !lines->fixed;
    if (origin)
        *origin = lines->origin;
    return line;
}

bool lines_next(Lines *lines, Buf *statement, Origin *origin)
{
    buf_truncate(statement, 0);
    for (const char *raw; (raw = lines_next_raw(lines, statement->length ? NULL : origin));) {
        const Span line = span_trimmed(span_of(raw));
        const bool continues = span_length(line) && line.end[-1] == '\\';
        if (*line.start != '#')
            buf_add_bytes(statement, line.start, span_length(line) - continues);
        if (statement->length && !continues)
            break;
    }
    return statement->length > 0;
}
