#include "job/submit_items.h"

#include <glob.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "config/textfile.h"

void items_add_row(StrList *rows, const char *line, size_t length)
{
    AUTO_FREE char *row = text_trimmed(line, length);
    /* A spreadsheet saves an empty row as its commas. */
    if (row[strspn(row, ", \t")])
        strlist_adopt(rows, TAKE(row));
}

static bool read_source(const char *source, Buf *text, Error *error)
{
    if (text_equal(source, "-"))
        return textfile_read_fd(STDIN_FILENO, "standard input", text, error);
    if (!text_ends_with(source, "|"))
        return textfile_read(source, text, error);
    AUTO_FREE char *command = text_trimmed(source, strlen(source) - 1);
    return textfile_from_command(command, text, error);
}

bool items_read(const char *source, StrList *rows, Error *error)
{
    AUTO(Buf) text = {0};
    if (!read_source(source, &text, error))
        return false;
    for (const char *line = buf_text(&text); *line;) {
        const size_t length = strcspn(line, "\n");
        items_add_row(rows, line, length);
        line += length + (line[length] != '\0');
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void keep_name(void *name __attribute__((unused)))
{
}

void items_match(const StrList *patterns, MatchKind kind, StrList *rows)
{
    glob_t found = {0};
    for (size_t i = 0; i < patterns->count; i++)
        glob(patterns->items[i], GLOB_MARK | (i ? GLOB_APPEND : 0), NULL, &found);
    void *seen = NULL;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = found.gl_pathv[i];
        const MatchKind its_kind = text_ends_with(name, "/") ? MATCH_FOLDERS : MATCH_FILES;
        const char *const *first = tsearch(name, &seen, compare_names);
        if ((kind == MATCH_ANY || kind == its_kind) && first && *first == name)
            strlist_add(rows, name);
    }
    tdestroy(seen, keep_name);
    globfree(&found);
}

void items_split(const char *row, size_t count, StrList *values)
{
    const bool by_units = strstr(row, UNIT_SEPARATOR);
    for (size_t i = 0; i < count; i++) {
        const size_t length = by_units        ? strcspn(row, UNIT_SEPARATOR)
                              : i + 1 < count ? strcspn(row, ", \t")
                                              : strlen(row);
        strlist_adopt(values, text_trimmed(row, length));
        row = text_skip_blanks(row + length);
        row = text_skip_blanks(row + (*row == (by_units ? *UNIT_SEPARATOR : ',')));
    }
}

static bool is_heading(const StrList *values, const StrList *variables)
{
    for (size_t i = 0; i < variables->count; i++)
        if (!text_equal_nocase(values->items[i], variables->items[i]))
            return false;
    return true;
}

static bool cuts_quotes(const char *value)
{
    return *value == '"' && !strchr(value + 1, '"');
}

bool items_check(const char *row, const StrList *variables, StrList *warnings, Error *error)
{
    AUTO(StrList) values = {0};
    items_split(row, variables->count, &values);
    const size_t last = variables->count - 1;
    for (size_t i = 0; i < last; i++)
        if (cuts_quotes(values.items[i]))
            return error_set(error,
                             "quotes do not hold a value together in the row %.80s (only the "
                             "last value may have blanks or commas: put that column last)",
                             row);
    if (last && strchr(values.items[0], ';') && !strchr(row, ','))
        return error_set(error, "the row %.80s has semicolons between its values (use commas)",
                         row);

    if (is_heading(&values, variables))
        strlist_addf(warnings, "the row %.80s becomes a job (`from [1:] FILE` skips a heading)",
                     row);
    else if (*row == '#' && (!row[1] || strchr(row, ' ')))
        strlist_addf(warnings, "the row %.80s becomes a job: a list's file has no comments", row);
    else if (!*values.items[last] && !text_ends_with(row, ","))
        strlist_addf(warnings, "the row %.80s has no value for $(%s)", row, variables->items[last]);
    else if (strstr(row, "$(") && !strstr(row, "$$("))
        strlist_addf(warnings, "the row %.80s stays text: its macros are not expanded", row);
    return true;
}
