/* Functions over environments in HTCondor's two spellings: `A=1;B=x y` and `A=1 B='x y'`. */
#include <string.h>

#include "base/words.h"
#include "classad/functions.h"

static bool merge(const Call *call, const char *text, WordsStyle style, StrList *environment)
{
    size_t variables = 0;
    for (const char *at = text; (at = strchr(at, '=')); at++)
        variables++;
    /* Each is compared with all that came before it. */
    const size_t steps = variables * (1 + (environment->count + variables / 2) / 4);
    return spend_steps(call->evaluation, steps) &&
           words_split_environment(text, style, environment, NULL);
}

Value fn_merge_environment(const Call *call)
{
    AUTO(StrList) environment = {0};
    for (size_t i = 0; i < call->count; i++)
        if (!merge(call, call_string(call, i, ""), call->variant, &environment))
            return ERROR_VALUE;
    strlist_sort(&environment);
    AUTO_FREE char *text = words_join(&environment);
    return keep_string(call->evaluation, text, strlen(text));
}
