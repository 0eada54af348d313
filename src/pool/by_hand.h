/* `allot offline` and `allot online` on a pool's node. */
#pragma once

#include "pool/startd.h"

/* Takes the GPU, which may be "all", out of service for that reason, or with NULL puts it back.
 * Returns once the startd has followed. Each GPU's state is a line in one of the two lists. */
bool by_hand_set(const Startd *startd, const char *gpu, const char *reason, StrList *done,
                 StrList *failures, Error *error);
