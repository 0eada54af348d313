/* Functions over environments in HTCondor's two spellings: `A=1;B=x y` and `A=1 B='x y'`. */
#include <string.h>

#include "base/environment.h"
#include "classad/functions.h"

#define BREAKS " \t\r\n"

static bool set_variable(const Call *call, StrList *environment, const char *variable)
{
    const size_t name_length = strcspn(variable, "=");
    if (!name_length || !variable[name_length] ||
        !spend_steps(call->evaluation, 1 + environment->count / 4))
        return false;
    AUTO_FREE char *name = xstrndup(variable, name_length);
    environment_set(environment, name, variable + name_length + 1);
    return true;
}

static Value spelled_anew(const Call *call, StrList *environment)
{
    strlist_sort(environment);
    AUTO(Buf) text = {0};
    for (size_t i = 0; i < environment->count; i++) {
        buf_add(&text, i ? " " : "");
        bool quoted = false;
        for (const char *at = environment->items[i]; *at || quoted; at += *at != '\0') {
            const bool needs_quotes = *at && strchr("'" BREAKS, *at);
            buf_add(&text, needs_quotes != quoted ? "'" : "");
            buf_add(&text, *at == '\'' ? "'" : "");
            buf_add_bytes(&text, at, *at != '\0');
            quoted = needs_quotes;
        }
    }
    return call_keep_text(call, &text);
}

Value fn_env_v1_to_v2(const Call *call)
{
    AUTO(StrList) environment = {0};
    for (const char *at = call->values[0].string; *(at += strspn(at, ";" BREAKS));) {
        AUTO_FREE char *variable = xstrndup(at, strcspn(at, ";\n"));
        if (!set_variable(call, &environment, variable))
            return ERROR_VALUE;
        at += strlen(variable);
    }
    return spelled_anew(call, &environment);
}

static bool merge(const Call *call, StrList *environment, const char *at)
{
    while (*(at += strspn(at, BREAKS))) {
        AUTO(Buf) variable = {0};
        bool quoted = false;
        for (; *at && (quoted || !strchr(BREAKS, *at)); at++) {
            if (*at == '\'' && !(quoted && at[1] == '\''))
                quoted = !quoted;
            else
                buf_add_char(&variable, *at == '\'' ? *at++ : *at);
        }
        if (quoted || !set_variable(call, environment, buf_text(&variable)))
            return false;
    }
    return true;
}

Value fn_merge_environment(const Call *call)
{
    AUTO(StrList) environment = {0};
    for (size_t i = 0; i < call->count; i++)
        if (!merge(call, &environment, call_string(call, i, "")))
            return ERROR_VALUE;
    return spelled_anew(call, &environment);
}
