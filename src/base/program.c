#include "base/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define DEFAULT_PATH "/bin:/usr/bin"

/* 0 if it can be run, else why not. */
static int problem_with(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == EACCES ? EACCES : ENOENT;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

char *program_find(const char *name, bool (*skip)(const char *path))
{
    if (!*name || strchr(name, '/')) {
        const int problem = problem_with(name);
        errno = problem;
        return problem ? NULL : xstrdup(name);
    }
    const char *folders = getenv("PATH");
    bool denied = false;
    for (const char *rest = folders ? folders : DEFAULT_PATH; rest;) {
        const size_t length = strcspn(rest, ":");
        AUTO_FREE char *folder = length ? xstrndup(rest, length) : xstrdup(".");
        AUTO_FREE char *path = path_join(folder, name);
        const int problem = problem_with(path);
        if (!problem && !(skip && skip(path)))
            return TAKE(path);
        denied |= problem == EACCES;
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    errno = denied ? EACCES : ENOENT;
    return NULL;
}

/* Any release's links lead to a program of that name. */
bool program_is_allot(const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    return real && (text_equal(path_base(real), "allot") || text_equal(real, self));
}
