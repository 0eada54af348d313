/* The world of a daemon inside a fuzzer: a temporary folder, four simulated cards, and no other
 * process. Whatever would start or signal one, or write elsewhere, fails. */
#pragma once

#include "base/memory.h"

/* Makes an empty state folder the daemon's, and goes into a folder beside it, for relative paths.
 */
void sandbox_enter(void);
void sandbox_leave(void);

/* A program that was "started" holds its descriptors, as a shepherd would, until this is called. */
void sandbox_end_programs(void);
