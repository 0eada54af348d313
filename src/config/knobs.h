/* The one table of the knobs that have an effect in allot. */
#pragma once

#include "base/memory.h"

typedef struct {
    const char *name;     /* <n> stands for a number, and any other <word> for a name */
    const char *daemon;   /* the prefix that it also takes, as in STARTD.NUM_CPUS */
    const char *fallback; /* the default, or NULL; a name with <...> has none */
    const char *help;
} Knob;

extern const Knob knobs[];
extern const size_t knob_count;

/* The first row that the name fits, or NULL. */
const Knob *knob_find(const char *name);
