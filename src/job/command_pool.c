/* A command job as a submit file for HTCondor. Each job is one row of a queue statement, with its
 * values already replaced and quoted, so that the pool splits no word anew. */
#include <string.h>

#include "job/command_sweep.h"
#include "job/submit_items.h"

/* Only the pool knows the cluster's id. It is carried as a byte that no row may hold. */
#define CLUSTER "\x1E"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

static bool add_value(Buf *description, const char *value, Error *error)
{
    if (strpbrk(value, "\r\n" UNIT_SEPARATOR))
        return error_set(error, "a submit file cannot carry the line break in %.80s", value);
    for (char previous = ' '; *value; previous = *value++) {
        /* What follows $$ is left alone, as HTCondor would take $$(DOLLAR) for the slot's. */
        const bool opens_macro = *value == '$' && value[1 + strspn(value + 1, NAME_LETTERS)] == '(';
        if (opens_macro && previous != '$')
            buf_add(description, "$(DOLLAR)");
        else if (*value == *CLUSTER)
            buf_add(description, "$(ClusterId)");
        else
            buf_add_char(description, *value);
    }
    return true;
}

static bool refuse_ignored(const CommandJob *job, Error *error)
{
    if (job->share_mb != COMMAND_JOB_UNSTATED)
        return error_set(error, "a pool would ignore --share (its nodes share cards by -divide)");
    if (job->after)
        return error_set(error, "a pool would ignore --after (DAGMan orders its jobs)");
    for (char *const *word = job->argv; *word; word++)
        if (strstr(*word, CLUSTER))
            return error_set(error, "a submit file cannot carry the control character in %.80s",
                             *word);
    return true;
}

static bool add_options(const Sweep *sweep, Buf *description, Error *error)
{
    OWNED(Macros) *commands = macros_new();
    sweep_set_options(sweep, commands);
    for (const Macro *command = NULL; (command = macros_next(commands, command));) {
        buf_addf(description, "%s = ", command->name);
        if (!add_value(description, command->value, error))
            return false;
        buf_add(description, "\n");
    }
    return true;
}

static bool add_row(const Sweep *sweep, Buf *description, Error *error)
{
    AUTO_FREE char *program = sweep_program(sweep, error);
    if (!program)
        return false;
    AUTO_FREE char *arguments = sweep_arguments(sweep);
    /* The quoted arguments go last, as a row may not end in a backslash. */
    const char *const values[] = {program, sweep->output ? sweep->output : "/dev/null",
                                  sweep->error ? sweep->error : "/dev/null", arguments};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (!add_value(description, values[i], error))
            return false;
        buf_add(description, i + 1 < COUNT_OF(values) ? UNIT_SEPARATOR : "\n");
    }
    return true;
}

bool command_job_describe(const CommandJob *job, const SubmitSettings *settings, Buf *description,
                          StrList *warnings, Error *error)
{
    AUTO(Sweep) sweep = {0};
    if (!refuse_ignored(job, error) ||
        !sweep_start(&sweep, job, settings->queue, CLUSTER, warnings, error) ||
        !add_options(&sweep, description, error))
        return false;
    if (queue_job_count(&sweep.queue) > SUBMIT_JOB_LIMIT)
        return error_set(error, "one submission may have up to %d jobs", SUBMIT_JOB_LIMIT);

    buf_add(description, "executable = $(its_program)\n"
                         "output = $(its_output)\n"
                         "error = $(its_error)\n"
                         "arguments = $(its_words)\n"
                         "queue its_program, its_output, its_error, its_words from (\n");
    while (sweep_next(&sweep))
        if (!add_row(&sweep, description, error))
            return false;
    buf_add(description, ")\n");
    sweep_finish(&sweep, warnings);
    if (!job->output)
        strlist_add(warnings, "a pool keeps no output for `allot logs` (name a file with -o)");
    return true;
}
