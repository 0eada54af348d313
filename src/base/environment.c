#include "base/environment.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"

void environment_capture(StrList *environment)
{
    for (char **variable = environ; *variable; variable++)
        strlist_add(environment, *variable);
}

static const char *value_if_named(const char *variable, const char *name)
{
    const char *rest = text_after(variable, name);
    return rest && *rest == '=' ? rest + 1 : NULL;
}

const char *environment_get(const StrList *environment, const char *name)
{
    const char *value = NULL;
    for (size_t i = 0; !value && i < environment->count; i++)
        value = value_if_named(environment->items[i], name);
    return value;
}

void environment_unset(StrList *environment, const char *name)
{
    for (size_t i = environment->count; i-- > 0;)
        if (value_if_named(environment->items[i], name))
            strlist_remove(environment, i);
}

void environment_set(StrList *environment, const char *name, const char *value)
{
    char *variable = xasprintf("%s=%s", name, value);
    environment_unset(environment, name);
    strlist_adopt(environment, variable);
}

void environment_apply(StrList *environment, const StrList *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const char *change = changes->items[i];
        AUTO_FREE char *name = xstrndup(change, strcspn(change, "="));
        environment_unset(environment, name);
        if (strchr(change, '='))
            strlist_add(environment, change);
    }
}
