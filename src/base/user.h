/* Who is calling. */
#pragma once

#include <sys/types.h>

/* The login name, as a job's Owner has it, or the user's number if they have none.
 * The caller frees it. */
char *user_name(void);
char *user_name_of(uid_t user);
