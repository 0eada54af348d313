#include "shepherd/job_environment.h"

#include <stdlib.h>
#include <string.h>

#include "base/environment.h"
#include "base/given_variables.h"
#include "base/text.h"
#include "shepherd/scratch.h"

/* A default that would defeat what the job has said by another variable. */
static const struct {
    const char *name;
    const char *yields_to;
    bool in_commands_only; /* HTCondor sets it all the same */
} rivals[] = {
    {"MKL_NUM_THREADS", "OMP_NUM_THREADS", true},
    {"NUMEXPR_NUM_THREADS", "OMP_NUM_THREADS", true},
    {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", true},
    {"XLA_PYTHON_CLIENT_MEM_FRACTION", "XLA_CLIENT_MEM_FRACTION"},
};

static bool is_settled(const Plan *plan, const StrList *own, const char *variable)
{
    AUTO_FREE char *name = xstrndup(variable, strcspn(variable, "="));
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        if ((plan->command || !rivals[i].in_commands_only) && text_equal(name, rivals[i].name) &&
            environment_get(own, rivals[i].yields_to))
            return true;
    return environment_get(own, name) != NULL;
}

void job_environment_own(const Plan *plan, StrList *environment)
{
    if (plan_inherits_all(plan)) {
        environment_capture(environment);
        given_variables_drop(environment);
    }
    strlist_add_all(environment, &plan->own_variables);
}

/* What a person at a terminal needs of the client's variables. A submit file's job may have none.
 */
static void add_session(const Plan *plan, StrList *environment)
{
    static const struct {
        const char *name;
        bool overrules; /* the job's; these also hold in a container */
    } session[] = {{"TERM", true}, {"COLORTERM", true}, {"PATH"},         {"HOME"},
                   {"USER"},       {"LOGNAME"},         {"SHELL"},        {"LANG"},
                   {"DISPLAY"},    {"XAUTHORITY"},      {"SSH_AUTH_SOCK"}};
    const bool is_contained = plan->container.runtime != RUNTIME_NONE;
    for (size_t i = 0; i < COUNT_OF(session); i++) {
        const char *name = session[i].name, *value = getenv(name);
        if (value &&
            (session[i].overrules || (!is_contained && !environment_get(environment, name))))
            environment_set(environment, name, value);
    }
}

void job_environment(const Plan *plan, StrList *environment)
{
    static const char *const linked[] = {"TMPDIR", "TMP", "TEMP", LINK_VARIABLE};
    job_environment_own(plan, environment);
    AUTO(StrList) given = {0};
    for (size_t i = 0; i < plan->default_variables.count; i++)
        if (!is_settled(plan, environment, plan->default_variables.items[i]))
            strlist_add(&given, plan->default_variables.items[i]);
    strlist_add_all(&given, &plan->variables);
    AUTO_FREE char *short_name = scratch_short_name(plan);
    for (size_t i = 0; short_name && i < COUNT_OF(linked); i++)
        strlist_adopt(&given, text_concat(linked[i], "=", short_name));
    strlist_adopt(&given, given_variables_record(&given));
    environment_apply(environment, &given);
    if (plan->attached && !plan_inherits_all(plan))
        add_session(plan, environment);
}
