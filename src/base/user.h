/* Who is calling. */
#pragma once

/* The login name, as a job's Owner has it, or the user's number if they have none.
 * The caller frees it. */
char *user_name(void);
