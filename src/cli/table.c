#include "cli/table.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/strlist.h"
#include "base/text.h"

enum { DEFAULT_LINE_WIDTH = 80, NARROWEST_LINE = 40, NOTE_INDENT = 4 };

#define ELLIPSIS "..."

typedef struct {
    size_t rows_before;
    char *text;
} Note;

struct Table {
    Column *columns; /* a hidden one has no heading */
    size_t column_count;
    size_t gap;
    StrList cells; /* row after row, the headings first */
    Note *notes;
    size_t note_count;
};

/* The user's locale may be "C" while their terminal, like the text, is UTF-8. */
static size_t wide_character_width(const char *text, size_t length)
{
    static locale_t utf8;
    if (!utf8 && !(utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)))
        return 1;
    const locale_t previous = uselocale(utf8); /* NOLINT(misc-misplaced-const) */
    wchar_t character = L'?';
    mbstate_t state = {0};
    mbrtowc(&character, text, length, &state);
    const int width = wcwidth(character);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

typedef struct {
    size_t bytes;
    size_t width;
} Span;

/* The longest start of a printable text that takes no more than `limit` columns. */
static Span span_within(const char *text, size_t limit)
{
    Span span = {0};
    while (text[span.bytes]) {
        const char *next = text + span.bytes;
        const size_t length = (unsigned char)*next < 0x80 ? 1 : text_utf8_length(next);
        const size_t width = length == 1 ? 1 : wide_character_width(next, length);
        if (span.width + width > limit)
            break;
        span = (Span){span.bytes + length, span.width + width};
    }
    return span;
}

static char *printable(const char *text)
{
    AUTO(Buf) result = {0};
    buf_add_printable(&result, text);
    return buf_take(&result);
}

VPRINTF_LIKE(1) static char *printable_from(const char *format, va_list arguments)
{
    AUTO(Buf) text = {0};
    buf_vaddf(&text, format, arguments);
    return printable(buf_text(&text));
}

Table *table_new(const Column *columns, size_t count, size_t gap)
{
    Table *table = NEW(Table);
    table->gap = gap;
    for (size_t i = 0; i < count; i++) {
        *PUSH(table->columns, table->column_count) = columns[i];
        table_add(table, columns[i].heading);
    }
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->note_count; i++)
        free(table->notes[i].text);
    free(table->notes);
    strlist_clear(&table->cells);
    free(table->columns);
    free(table);
}

void table_add(Table *table, const char *text)
{
    strlist_adopt(&table->cells, printable(text));
}

void table_addf(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strlist_adopt(&table->cells, printable_from(format, arguments));
    va_end(arguments);
}

void table_adopt(Table *table, char *text)
{
    table_add(table, text);
    free(text);
}

void table_note(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *PUSH(table->notes, table->note_count) =
        (Note){table->cells.count / table->column_count, printable_from(format, arguments)};
    va_end(arguments);
}

void table_blank_line(Table *table)
{
    table_note(table, "%s", "");
}

void table_hide(Table *table, size_t column)
{
    table->columns[column].heading = NULL;
}

/* Takes from the widest column that may be cut, until the line fits. */
static void cut_widths(const Table *table, size_t *widths, size_t line_width)
{
    size_t total = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].cut_to && widths[i] > line_width)
            widths[i] = line_width;
        if (table->columns[i].heading)
            total += widths[i] + table->gap;
    }
    for (; total > line_width + table->gap; total--) {
        size_t *widest = NULL;
        for (size_t i = 0; i < table->column_count; i++) {
            const Column *column = &table->columns[i];
            if (column->heading && column->cut_to && widths[i] > column->cut_to &&
                (!widest || widths[i] > *widest))
                widest = &widths[i];
        }
        if (!widest)
            return;
        --*widest;
    }
}

static size_t *measure(const Table *table, size_t line_width)
{
    size_t *widths = xcalloc(table->column_count, sizeof *widths);
    for (size_t i = 0; i < table->column_count; i++) {
        widths[i] = table->columns[i].width;
        for (size_t cell = i; cell < table->cells.count; cell += table->column_count) {
            const size_t width = span_within(table->cells.items[cell], SIZE_MAX).width;
            if (width > widths[i])
                widths[i] = width;
        }
    }
    if (line_width != TABLE_UNLIMITED)
        cut_widths(table, widths, line_width);
    return widths;
}

static void add_cell(const char *text, size_t width, bool on_right, Buf *output)
{
    Span span = span_within(text, width);
    const char *mark = text[span.bytes] ? ELLIPSIS : "";
    if (*mark)
        span = span_within(text, width - strlen(mark));
    const int padding = (int)(width - span.width - strlen(mark));
    buf_addf(output, "%*s%.*s%s%*s", on_right ? padding : 0, "", (int)span.bytes, text, mark,
             on_right ? 0 : padding, "");
}

static void add_row(const Table *table, size_t row, const size_t *widths, Buf *output)
{
    const size_t start = output->length;
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (!column->heading)
            continue;
        const bool on_right =
            column->alignment == ALIGN_RIGHT || (column->alignment != ALIGN_LEFT && row > 0);
        add_cell(table->cells.items[row * table->column_count + i], widths[i], on_right, output);
        buf_addf(output, "%*s", (int)table->gap, "");
    }
    size_t end = output->length;
    while (end > start && output->data[end - 1] == ' ')
        end--;
    buf_truncate(output, end);
    buf_add_char(output, '\n');
}

/* Lines after the first are always indented, so that no text can pass for a row. */
static void add_wrapped(const char *text, size_t indent, size_t line_width, Buf *output)
{
    if (!*text)
        buf_add_char(output, '\n');
    for (; *text; indent = NOTE_INDENT) {
        size_t length = strlen(text);
        if (line_width != TABLE_UNLIMITED)
            length = span_within(text, line_width - indent).bytes;
        const char *blank = text[length] ? memrchr(text, ' ', length + 1) : NULL;
        if (blank && blank > text)
            length = (size_t)(blank - text);
        buf_addf(output, "%*s%.*s\n", (int)indent, "", (int)length, text);
        text = text_skip_blanks(text + length);
    }
}

void table_render(const Table *table, size_t line_width, Buf *output)
{
    AUTO_FREE size_t *widths = measure(table, line_width);
    size_t note = 0;
    for (size_t row = 0; (row + 1) * table->column_count <= table->cells.count; row++) {
        add_row(table, row, widths, output);
        for (; note < table->note_count && table->notes[note].rows_before == row + 1; note++)
            add_wrapped(table->notes[note].text, NOTE_INDENT, line_width, output);
    }
}

void table_print(const Table *table, size_t line_width)
{
    AUTO(Buf) output = {0};
    table_render(table, line_width, &output);
    fputs(buf_text(&output), stdout);
}

void table_print_text(size_t line_width, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = printable_from(format, arguments);
    va_end(arguments);
    AUTO(Buf) output = {0};
    add_wrapped(text, 0, line_width, &output);
    fputs(buf_text(&output), stdout);
}

size_t table_line_width(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_col)
        return DEFAULT_LINE_WIDTH;
    return size.ws_col < NARROWEST_LINE ? NARROWEST_LINE : size.ws_col;
}
