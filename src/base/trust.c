#include "base/trust.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

enum { LINK_LIMIT = 40 };

static bool check(const char *path, bool on_the_way, int links, Error *error);

static bool check_link(const char *path, const char *parent, bool on_the_way, int links,
                       Error *error)
{
    char target[PATH_MAX] = "";
    if (links == LINK_LIMIT || readlink(path, target, sizeof target - 1) < 0)
        return error_set(error, "cannot follow the link %s", path);
    AUTO_FREE char *next = path_join(parent, target);
    return check(next, on_the_way, links + 1, error);
}

static bool check(const char *path, bool on_the_way, int links, Error *error)
{
    AUTO_FREE char *parent = path_parent(path);
    if (text_ends_with(path, "/") && path[1])
        return check(parent, on_the_way, links, error);
    if (path[1] && !check(parent, true, links, error))
        return false;
    struct stat status;
    if (lstat(path, &status) < 0)
        return error_system(error, "cannot use %s", path);
    if (status.st_uid != 0)
        return error_set(error, "%s is unsafe: it is not root's (chown root it)", path);
    if (S_ISLNK(status.st_mode))
        return check_link(path, parent, on_the_way, links, error);
    /* In a folder like /tmp, nobody can replace what is root's. */
    const bool guarded = (on_the_way && status.st_mode & S_ISVTX) || S_ISCHR(status.st_mode);
    return guarded || !(status.st_mode & (S_IWGRP | S_IWOTH)) ||
           error_set(error, "%s is unsafe: others than root can write to it (chmod go-w it)", path);
}

bool trust_check_path(const char *path, Error *error)
{
    AUTO_FREE char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    AUTO_FREE char *whole = path_join(here ? here : "/", path);
    return check(whole, false, 0, error);
}
