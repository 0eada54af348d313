/* The room on the stack, for recursion whose depth depends on input. A count alone is not enough:
 * the size of a frame depends on the build, and that of the stack on `ulimit -s`. For the main
 * thread, which is allot's only one. */
#pragma once

#include "base/memory.h"

#define STACK_ADVICE "raise `ulimit -s`"

/* The last quarter of the stack, in bytes: for work that cannot stop halfway. */
size_t stack_reserve(void);
/* Whether nothing but the reserve is left. */
bool stack_is_low(void);
