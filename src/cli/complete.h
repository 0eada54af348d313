/* What a shell can offer for the word being typed. It follows from the tables of commands and
 * options, and from the names in a command's usage, such as JOB and FILE. The scripts in
 * completion/ are its only callers.
 *
 * The first line printed says what the word is:
 *
 *     words        one of the lines that follow, each WORD, a tab and what it means
 *     files        a file's name
 *     command N    part of the user's own command, which begins at words[N]
 *
 * In --option=VALUE, the word is what follows the sign.
 */
#pragma once

#define COMPLETE_OPTION "--complete"

/* `words` are those after `allot`, and the last is the one being typed. It starts no daemon, and
 * ends the process if one is slow to answer. */
void complete_print(char **words);
