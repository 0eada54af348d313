/* HTCondor's wrapper error file. Once its starter has read one, it logs the text and puts the job
 * back in the queue, where otherwise it would take the wrapper's exit status for the job's. */
#pragma once

#include "base/error.h"

/* Does nothing outside HTCondor. A starter that runs as root looks for the file as its own user,
 * whom the job's private folder shuts out: `let_starter_in` opens it to that user alone. */
bool error_file_write(const char *reason, bool let_starter_in, Error *error);
