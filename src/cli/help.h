/* What --help prints, from the tables of commands and options. */
#pragma once

#include "cli/command.h"

void help_print_commands(void);
void help_print_command(const Invocation *invocation);

/* Adds two items for each option that help shows: how it is typed, as in "-g, --gpus N", and what
 * it does. */
void help_list_options(const Invocation *invocation, StrList *pairs);
