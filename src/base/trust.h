/* Whether root can rely on a path. */
#pragma once

#include "base/error.h"

/* Fails, saying what to change, if another user could alter or replace the file or folder: through
 * its own permissions, or those of any folder or link on the way to it. /dev/null passes. */
bool trust_check_path(const char *path, Error *error);
