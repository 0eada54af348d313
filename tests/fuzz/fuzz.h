/* What the fuzzers share. Each defines fuzz_one(), and aborts where a property does not hold. */
#pragma once

#include <stdlib.h>

#include "base/buf.h"

void fuzz_one(const Buf *input);

static inline void fuzz_require(bool holds)
{
    if (!holds)
        abort();
}
