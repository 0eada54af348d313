#include "base/strlist.h"

#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

void strlist_adopt(StrList *list, char *text)
{
    if (!list->items)
        list->items = NEW(char *);
    list->items = memory_grow(list->items, list->count + 1, sizeof(char *));
    list->items[list->count++] = text;
}

void strlist_add(StrList *list, const char *text)
{
    strlist_adopt(list, xstrdup(text));
}

void strlist_addf(StrList *list, const char *format, ...)
{
    Buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vaddf(&text, format, arguments);
    va_end(arguments);
    strlist_adopt(list, buf_take(&text));
}

void strlist_add_all(StrList *list, const StrList *more)
{
    for (size_t i = 0; i < more->count; i++)
        strlist_add(list, more->items[i]);
}

void strlist_split(StrList *list, const char *text, const char *separators)
{
    while (*text) {
        const size_t length = strcspn(text, separators);
        AUTO_FREE char *piece = text_trimmed(text, length);
        if (*piece)
            strlist_adopt(list, TAKE(piece));
        text += length + (text[length] != '\0');
    }
}

void strlist_remove(StrList *list, size_t index)
{
    free(list->items[index]);
    memmove(&list->items[index], &list->items[index + 1], (list->count - index) * sizeof(char *));
    list->count--;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strlist_sort(StrList *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(char *), compare_strings);
}

bool strlist_sorted_contains(const StrList *sorted, const char *text)
{
    return sorted->count &&
           bsearch(&text, sorted->items, sorted->count, sizeof(char *), compare_strings);
}

static bool contains(const StrList *list, const char *text,
                     bool (*equal)(const char *, const char *))
{
    for (size_t i = 0; i < list->count; i++)
        if (equal(list->items[i], text))
            return true;
    return false;
}

bool strlist_contains(const StrList *list, const char *text)
{
    return contains(list, text, text_equal);
}

bool strlist_contains_nocase(const StrList *list, const char *text)
{
    return contains(list, text, text_equal_nocase);
}

char *strlist_join(const StrList *list, const char *separator)
{
    Buf joined = {0};
    for (size_t i = 0; i < list->count; i++) {
        buf_add(&joined, i ? separator : "");
        buf_add(&joined, list->items[i]);
    }
    return buf_take(&joined);
}

void strlist_clear(StrList *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (StrList){0};
}
