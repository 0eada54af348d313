/* A list of strings that it owns. {0} is an empty one. */
#pragma once

#include "base/memory.h"

typedef struct {
    char **items; /* once not empty, ends with NULL as argv does */
    size_t count;
} StrList;

void strlist_add(StrList *list, const char *text);
void strlist_addf(StrList *list, const char *format, ...) PRINTF_LIKE(2);
/* The list takes over the text. */
void strlist_adopt(StrList *list, char *text);
void strlist_add_all(StrList *list, const StrList *more);
/* Adds the pieces between any of the separators, trimmed, leaving out empty ones. */
void strlist_split(StrList *list, const char *text, const char *separators);
void strlist_remove(StrList *list, size_t index);
void strlist_sort(StrList *list);

bool strlist_contains(const StrList *list, const char *text);
bool strlist_contains_nocase(const StrList *list, const char *text);
bool strlist_sorted_contains(const StrList *sorted, const char *text);
/* The caller frees the result. */
char *strlist_join(const StrList *list, const char *separator);

void strlist_clear(StrList *list);
DEFINE_AUTO(StrList, strlist_clear)
