#include "base/procmem.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

enum { FILE_LIMIT = 1 << 20, PROCESS_LIMIT = 1 << 16 };

bool pid_list_has(const PidList *list, pid_t pid)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == pid)
            return true;
    return false;
}

void pid_list_clear(PidList *list)
{
    free(list->items);
    *list = (PidList){0};
}

/* The kernel lists each child under the thread that started it. */
static void add_children(pid_t parent, PidList *list)
{
    AUTO_FREE char *folder = xasprintf("/proc/%d/task", (int)parent);
    AUTO(StrList) threads = {0};
    AUTO(StrList) children = {0};
    folder_list(folder, &threads, NULL);
    for (size_t i = 0; i < threads.count; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s/children", folder, threads.items[i]);
        AUTO(Buf) text = {0};
        if (file_read(path, &text, FILE_LIMIT, NULL))
            strlist_split(&children, buf_text(&text), " ");
    }
    for (size_t i = 0; i < children.count; i++)
        *PUSH(list->items, list->count) = (pid_t)strtol(children.items[i], NULL, 10);
}

void procmem_descendants(pid_t ancestor, PidList *list)
{
    size_t next = list->count;
    add_children(ancestor, list);
    while (next < list->count && next < PROCESS_LIMIT)
        add_children(list->items[next++], list);
}

/* 0 if the file has no such line, cannot be read, or gives a size that no machine has. */
static int64_t read_kb(pid_t pid, const char *file, const char *label)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", (int)pid, file);
    AUTO(Buf) text = {0};
    const char *line =
        file_read(path, &text, FILE_LIMIT, NULL) ? strstr(buf_text(&text), label) : NULL;
    const int64_t kb = line ? strtoll(line + strlen(label), NULL, 10) : 0;
    return kb > 0 && kb < INT64_MAX / PROCESS_LIMIT / 2 ? kb : 0;
}

int64_t procmem_total_kb(const PidList *list)
{
    int64_t total = 0, largest = 0;
    for (size_t i = 0; i < list->count; i++) {
        const int64_t resident = read_kb(list->items[i], "status", "\nVmRSS:");
        /* Each process's part of the pages that it shares. A setuid program does not show it. */
        const int64_t part =
            list->count > 1 ? read_kb(list->items[i], "smaps_rollup", "\nPss:") : 0;
        total += part ? part : resident;
        largest = resident > largest ? resident : largest;
    }
    /* The parts leave out what is shared with other jobs, such as libraries. */
    return total > largest ? total : largest;
}
