/* HTCondor's USER_JOB_WRAPPER: gives the job the variables for its slot's GPUs, and becomes it. */
#pragma once

/* As `env` has them. */
enum { WRAPPER_FAILED = 125, WRAPPER_CANNOT_RUN = 126, WRAPPER_NOT_FOUND = 127 };

/* Returns, with one of those statuses, only if the job was not started. By then the reason is on
 * standard error and in HTCondor's wrapper error file. `command` ends with NULL. */
int wrapper_exec(char *const *command);
