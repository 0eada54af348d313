#include "gpu/stuck.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/procstat.h"
#include "base/text.h"

/* "PID:START:", or NULL if the process has ended. */
static char *identify(pid_t process)
{
    ProcStat stat;
    if (!procstat_read(process, &stat) || stat.dead)
        return NULL;
    return xasprintf("%d:%" PRId64 ":", (int)process, stat.started);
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
