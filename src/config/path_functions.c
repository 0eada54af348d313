/* $F[fpduwnxbqa](), $BASENAME() and $DIRNAME(). */
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "config/expansion.h"

typedef struct {
    bool full, folder, name, extension, bare, quoted, single_quotes, unix_slashes, windows_slashes;
    int last_folders;
} PathParts;

bool is_path_function(Span name)
{
    return *name.start == 'F' &&
           name.start + 1 + strspn(name.start + 1, "fpduwnxbqaFPDUWNXBQA") == name.end;
}

static int count_letter(Span function, char letter)
{
    int count = 0;
    for (const char *at = function.start + 1; at < function.end; at++)
        count += tolower((unsigned char)*at) == letter;
    return count;
}

static PathParts parts_named_by(Span function)
{
    return (PathParts){
        .full = count_letter(function, 'f'),
        .folder = count_letter(function, 'p'),
        .last_folders = count_letter(function, 'd'),
        .name = count_letter(function, 'n'),
        .extension = count_letter(function, 'x'),
        .bare = count_letter(function, 'b'),
        .quoted = count_letter(function, 'q'),
        .single_quotes = count_letter(function, 'a'),
        .unix_slashes = count_letter(function, 'u'),
        .windows_slashes = count_letter(function, 'w'),
    };
}

/* The path without any quotes around it, or NULL. The caller frees it. */
static char *path_in(Call *call, Span argument)
{
    AUTO(Buf) text = {0};
    if (!expansion_add_argument(call->expansion, span_trimmed(argument), &text))
        return NULL;
    Span path = span_of(buf_text(&text));
    if (text.length >= 2 && strchr("\"'", *path.start) && path.end[-1] == *path.start)
        path = (Span){path.start + 1, path.end - 1};
    return span_copy(path);
}

static char *full_path(Call *call, const char *path)
{
    AUTO(Buf) folder = {0};
    if (!expansion_add_folder(call->expansion, &folder))
        return NULL;
    AUTO_FREE char *here = get_current_dir_name();
    AUTO_FREE char *start = path_join(here ? here : ".", buf_text(&folder));
    return path_join(start, path);
}

static void replace_all(char *text, char from, char to)
{
    while ((text = strchr(text, from)))
        *text = to;
}

static const char *back_up(const char *path, const char *from, int folders)
{
    for (; folders > 0 && from > path; folders--) {
        from--;
        while (from > path && from[-1] != '/')
            from--;
    }
    return from;
}

/* The parts run from the first that is asked for to the last. */
static Span select_parts(const char *path, PathParts parts)
{
    const Span whole = span_of(path);
    const bool folders = parts.folder || parts.last_folders;
    if (!folders && !parts.name && !parts.extension)
        return whole;
    const char *name = path_base(path), *dot = strrchr(name, '.');
    const char *extension = dot && dot > name ? dot : whole.end;
    Span span = {extension, parts.extension ? whole.end : parts.name ? extension : name};
    if (folders)
        span.start = parts.last_folders ? back_up(path, name, parts.last_folders) : path;
    else if (parts.name)
        span.start = name;
    if (parts.bare && span_length(span) && !parts.name && !parts.extension)
        span.end--;
    else if (parts.bare && span_length(span) && !parts.name && !folders)
        span.start++;
    return span;
}

bool call_path_parts(Call *call, Buf *output)
{
    const PathParts parts = parts_named_by(call->function);
    AUTO_FREE char *path = path_in(call, call->arguments);
    if (!path)
        return false;
    if (parts.unix_slashes)
        replace_all(path, '\\', '/');
    AUTO_FREE char *full = parts.full && *path && *path != '/' ? full_path(call, path) : TAKE(path);
    if (!full)
        return false;
    AUTO_FREE char *selected = span_copy(select_parts(full, parts));
    if (parts.windows_slashes)
        replace_all(selected, '/', '\\');
    const char *quote = !parts.quoted ? "" : parts.single_quotes ? "'" : "\"";
    buf_addf(output, "%s%s%s", quote, selected, quote);
    return true;
}

bool call_basename(Call *call, Buf *output)
{
    AUTO_FREE char *path = path_in(call, span_take_argument(&call->arguments));
    AUTO(Buf) suffix = {0};
    if (!path || (call->arguments.start &&
                  !expansion_add(call->expansion, span_trimmed(call->arguments), &suffix)))
        return false;
    Span name = span_of(path_base(path));
    if (suffix.length <= span_length(name) &&
        span_is((Span){name.end - suffix.length, name.end}, buf_text(&suffix)))
        name.end -= suffix.length;
    buf_add_bytes(output, name.start, span_length(name));
    return true;
}

bool call_dirname(Call *call, Buf *output)
{
    AUTO_FREE char *path = path_in(call, call->arguments);
    if (!path)
        return false;
    buf_add_bytes(output, path, (size_t)(path_base(path) - path));
    return true;
}
