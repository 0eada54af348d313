#include "gpu/stuck.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

/* Positions in /proc/PID/stat, counted from the one after the program's name. */
enum { STAT_STATE = 0, STAT_THREADS = 17, STAT_START = 19, STAT_LIMIT = 4096 };

/* "PID:START:", or NULL if the process has ended. */
static char *identify(pid_t process)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/stat", (int)process);
    AUTO(Buf) text = {0};
    AUTO(StrList) fields = {0};
    if (file_read(path, &text, STAT_LIMIT, NULL) && strrchr(buf_text(&text), ')'))
        strlist_split(&fields, strrchr(buf_text(&text), ')') + 1, " ");
    if (fields.count <= STAT_START ||
        (text_equal(fields.items[STAT_STATE], "Z") && text_equal(fields.items[STAT_THREADS], "1")))
        return NULL;
    return xasprintf("%d:%s:", (int)process, fields.items[STAT_START]);
}

static pid_t process_of(const char *entry)
{
    return (pid_t)strtol(entry, NULL, 10);
}

void stuck_add(StrList *stuck, pid_t process, const char *work)
{
    AUTO_FREE char *identity = identify(process);
    if (identity)
        strlist_addf(stuck, "%s%s", identity, work);
}

void stuck_prune(StrList *stuck)
{
    for (size_t i = stuck->count; i-- > 0;) {
        AUTO_FREE char *identity = identify(process_of(stuck->items[i]));
        if (!identity || !text_after(stuck->items[i], identity))
            strlist_remove(stuck, i);
    }
}

pid_t stuck_find(const StrList *stuck, const char *work)
{
    AUTO_FREE char *ending = xasprintf(":%s", work);
    for (size_t i = 0; i < stuck->count; i++)
        if (text_ends_with(stuck->items[i], ending))
            return process_of(stuck->items[i]);
    return 0;
}
