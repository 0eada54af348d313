/* What the fuzzers share. Each defines fuzz_one(), and aborts where a property does not hold. */
#pragma once

#include <stdlib.h>

#include "base/buf.h"

/* For a function that the linker is told to wrap, in CMakeLists.txt. */
#define IN_PLACE_OF(function) __asm__("__wrap_" #function)

void fuzz_one(const Buf *input);
/* No program is run. A fuzzer that defines this can say what one would have printed. */
bool fuzz_program_output(Buf *output);

static inline void fuzz_require(bool holds)
{
    if (!holds)
        abort();
}
