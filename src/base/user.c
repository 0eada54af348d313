#include "base/user.h"

#include <pwd.h>
#include <unistd.h>

#include "base/memory.h"

char *user_name(void)
{
    const uid_t user = geteuid();
    const struct passwd *entry = getpwuid(user);
    return entry ? xstrdup(entry->pw_name) : xasprintf("%u", (unsigned)user);
}
