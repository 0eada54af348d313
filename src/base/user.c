#include "base/user.h"

#include <pwd.h>
#include <unistd.h>

#include "base/memory.h"

char *user_name(void)
{
    return user_name_of(geteuid());
}

char *user_name_of(uid_t user)
{
    const struct passwd *entry = getpwuid(user);
    return entry ? xstrdup(entry->pw_name) : xasprintf("%u", (unsigned)user);
}
