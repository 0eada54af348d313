/* Signals by name, as job ads have them. */
#pragma once

/* "SIGINT" in any letter case, or "2". Gives 0 for anything else. */
int signal_parse(const char *text);
/* NULL for a number that has no name. */
const char *signal_name(int number);
