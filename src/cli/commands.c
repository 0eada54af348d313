#include "cli/commands.h"

#include <string.h>

#include "base/program.h"
#include "base/text.h"

#define LIST_COMMAND(name) &command_##name,
const Command *const commands[] = {EACH_COMMAND(LIST_COMMAND, NO_HEADING) NULL};

/* What other queues call it, where no spelling would lead to allot's word. */
static const struct {
    const char *typed;
    const Command *meant;
} other_words[] = {
    {"queue", &command_q},    {"list", &command_q},        {"ls", &command_q},
    {"ps", &command_q},       {"jobs", &command_q},        {"remove", &command_rm},
    {"cancel", &command_rm},  {"kill", &command_rm},       {"delete", &command_rm},
    {"tail", &command_logs},  {"output", &command_logs},   {"pause", &command_hold},
    {"add", &command_submit}, {"batch", &command_submit},  {"resume", &command_release},
    {"stop", &command_rm},    {"start", &command_submit},  {"watch", &command_top},
    {"smi", &command_gpus},   {"show", &command_q},        {"info", &command_why},
    {"squeue", &command_q},   {"sbatch", &command_submit}, {"scancel", &command_rm},
    {"sinfo", &command_gpus}, {"sacct", &command_history}, {"salloc", &command_run},
};

bool command_is_listed(const Command *command)
{
    return command->name && *command->name;
}

const Command *command_by_condor_name(const char *name)
{
    for (const Command *const *each = commands; *each; each++)
        if (text_equal((*each)->condor_name, name))
            return *each;
    return NULL;
}

static const char *nearest_word(const char *typed)
{
    static const char *const own_options[] = {"--help", "--version"};
    for (size_t i = 0; i < COUNT_OF(other_words); i++)
        if (text_equal(other_words[i].typed, typed))
            return other_words[i].meant->name;
    if (text_equal(typed, "-v") || text_equal(typed, "-V"))
        return "--version";
    const Command *of_condor = command_by_condor_name(typed);
    if (of_condor && of_condor->name)
        return of_condor->name;

    Suggestion nearest = {.typed = typed};
    const char *alike = NULL;
    for (const Command *const *each = commands; *each; each++) {
        if (!command_is_listed(*each))
            continue;
        suggestion_offer(&nearest, (*each)->name);
        const char *extra = text_after(typed, (*each)->name);
        const bool cut_short = strlen(typed) > 1 && text_after((*each)->name, typed);
        if (!alike && (cut_short || (extra && strlen(extra) == 1)))
            alike = (*each)->name;
    }
    for (size_t i = 0; i < COUNT_OF(own_options); i++)
        suggestion_offer(&nearest, own_options[i]);
    return nearest.best ? nearest.best : alike;
}

const Command *command_by_name(const char *name, Error *error)
{
    for (const Command *const *each = commands; *each; each++)
        if (text_equal((*each)->name, name))
            return *each;
    const char *kind = *name == '-' ? "option" : "command", *meant = nearest_word(name);
    AUTO_FREE char *program = program_find(name, NULL);
    if (meant)
        error_set(error, "unknown %s \"%s\" (did you mean `allot %s`?)", kind, name, meant);
    else if (program)
        error_set(error, "unknown command \"%s\" (`allot run %s` runs it on a GPU)", name, name);
    else if (*name == '-')
        error_set(error, "unknown option \"%s\" (options follow a command: see `allot --help`)",
                  name);
    else
        error_set(error, "unknown command \"%s\" (see `allot --help`)", name);
    return NULL;
}
