/* The files that LOCAL_CONFIG_DIR and LOCAL_CONFIG_FILE name. */
#pragma once

#include "config/config.h"
#include "config/statements.h"

/* Reads each once, including those that they name in turn. Relative names start at `root`. */
bool local_files_read(const Config *config, const StatementReader *reader, const char *root,
                      Error *error);
