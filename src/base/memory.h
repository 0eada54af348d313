/* Allocation, and the one idiom for scope-bound cleanup.
 *
 *     AUTO_FREE char *name = xstrdup("x");     freed at the end of the scope
 *     AUTO_CLOSE int fd = open(...);           closed
 *     AUTO(Buf) text = {0};                    a struct held by value: cleared
 *     OWNED(Ad) *ad = ad_new();                a pointer: destroyed
 *     return TAKE(ad);                         hands it over instead
 *
 * Allocation aborts when memory runs out. Every input has a size limit, and the daemon's state is
 * on disk before it acts, so a restart is the safest answer to that.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define VPRINTF_LIKE(format_index) __attribute__((format(printf, format_index, 0)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xrealloc(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);
__attribute__((returns_nonnull)) char *xasprintf(const char *format, ...) PRINTF_LIKE(1);
__attribute__((returns_nonnull)) char *xvasprintf(const char *format, va_list arguments)
    VPRINTF_LIKE(1);

#define NEW(Type) ((Type *)xcalloc(1, sizeof(Type)))

/* Adds a zeroed element to the heap array `items` of `count` elements, and gives its address.
 * The array must start as NULL and grow only this way: its capacity follows from its count. */
#define PUSH(items, count)                                                                         \
    ((items) = memory_grow((items), (count), sizeof *(items)), &(items)[(count)++])
__attribute__((returns_nonnull)) void *memory_grow(void *items, size_t count, size_t size);

void memory_release(void *address_of_pointer);
void *memory_take(void *address_of_pointer);
/* Closes *fd unless it is negative, and leaves -1 there. errno is kept. */
void fd_close(int *fd);
int fd_take(int *fd);

#define AUTO_FREE __attribute__((cleanup(memory_release), unused))
#define AUTO_CLOSE __attribute__((cleanup(fd_close), unused))
#define AUTO(Type) __attribute__((cleanup(Type##_leave_scope), unused)) Type
#define OWNED(Type) __attribute__((cleanup(Type##_pointer_leave_scope), unused)) Type
#define TAKE(pointer) ((__typeof__(pointer))memory_take(&(pointer)))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define DEFINE_AUTO(Type, clear)                                                                   \
    static inline void Type##_leave_scope(Type *value)                                             \
    {                                                                                              \
        clear(value);                                                                              \
    }
#define DEFINE_OWNED(Type, destroy)                                                                \
    static inline void Type##_pointer_leave_scope(Type **pointer)                                  \
    {                                                                                              \
        if (*pointer)                                                                              \
            destroy(*pointer);                                                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
