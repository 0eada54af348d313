/* bin/allot: picks the command by its first word, or by the condor_* name it was called by. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"

#define LIST_COMMAND(name) &command_##name,
static const Command *const commands[] = {EACH_COMMAND(LIST_COMMAND)};

static int print_help(void)
{
    puts("Usage: allot [COMMAND [ARGUMENTS]]\n\n"
         "allot gives every job exactly its GPUs. Alone, it shows the GPUs and the queue.\n\n"
         "Commands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i]->name && *commands[i]->name)
            printf("  %-12s %s\n", commands[i]->name, commands[i]->summary);
    puts("\n`allot COMMAND --help` says more, and `allot --version` gives the version.\n\n"
         "Example:\n  allot run python train.py");
    return EXIT_SUCCESS;
}

static const Command *find_by_condor_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_equal(commands[i]->condor_name, name))
            return commands[i];
    return NULL;
}

static const Command *find_by_name(const char *name, Error *error)
{
    Suggestion nearest = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (text_equal(commands[i]->name, name))
            return commands[i];
        if (commands[i]->name && *commands[i]->name)
            suggestion_offer(&nearest, commands[i]->name);
    }
    if (nearest.best)
        error_set(error, "unknown command \"%s\" (did you mean `allot %s`?)", name, nearest.best);
    else
        error_set(error, "unknown command \"%s\" (see `allot --help`)", name);
    return NULL;
}

static int dispatch(char **argv, Error *error)
{
    Invocation invocation = {.command = find_by_condor_name(path_base(argv[0])), .words = argv + 1};
    invocation.as_condor = invocation.command != NULL;
    const char *first = argv[1];
    if (text_equal(first, "--version") || text_equal(first, "-version")) {
        puts("allot " ALLOT_VERSION);
        return EXIT_SUCCESS;
    }
    if (invocation.as_condor)
        return invocation.command->run(&invocation, error);

    const bool wants_help = text_equal(first, "--help") || text_equal(first, "-help") ||
                            text_equal(first, "-h") || text_equal(first, "help");
    if (wants_help && !argv[2])
        return print_help();
    invocation.words += wants_help;
    /* The command with the empty name is `allot` alone. */
    invocation.command = find_by_name(first ? *invocation.words++ : "", error);
    if (!invocation.command)
        return EXIT_FAILURE;
    if (!wants_help)
        return invocation.command->run(&invocation, error);
    command_print_help(&invocation);
    return EXIT_SUCCESS;
}

/* Else a socket or the database could take the number of a closed stream, and be printed to. */
static void occupy_standard_streams(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    fd_close(&fd);
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_FAILURE;
    occupy_standard_streams();
    Error error = {""};
    int status = dispatch(argv, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS) {
        error_system(&error, "cannot write the output");
        status = EXIT_FAILURE;
    }
    if (status != EXIT_SUCCESS && *error.message)
        command_warn("%s", error.message);
    return status;
}
