#include "base/procstat.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"

enum { FILE_LIMIT = 4096 };
enum { PARENT = 4, SESSION = 6, THREADS = 20, START_TIME = 22 }; /* as proc(5) counts */

bool procstat_read(pid_t pid, ProcStat *stat)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/stat", (int)pid);
    AUTO(Buf) text = {0};
    /* The program's name, in brackets, may hold anything. */
    char *at = file_read(path, &text, FILE_LIMIT, NULL) ? strrchr(buf_text(&text), ')') : NULL;
    if (!at || strlen(at) < 4)
        return false;
    const char state = at[2];
    long long fields[START_TIME + 1];
    at += 3;
    for (int i = PARENT; i <= START_TIME; i++)
        fields[i] = strtoll(at, &at, 10);
    *stat = (ProcStat){.parent = (pid_t)fields[PARENT],
                       .session = (pid_t)fields[SESSION],
                       .started = fields[START_TIME],
                       .dead = (state == 'Z' || state == 'X') && fields[THREADS] <= 1};
    return true;
}
