/* Discovery from start to end: which drivers to ask, and which of their devices to offer. */
#pragma once

#include "gpu/flags.h"
#include "gpu/report.h"

typedef struct {
    const Flags *flags;
    int64_t timeout_ms;
    bool whole_machine; /* also the links, and AMD cards that are not offered */
} Request;

/* What the text says beyond the report. */
typedef struct {
    StrList faults;  /* the drivers' errors, and each wanted card that is left out, with why */
    size_t offered;  /* devices */
    size_t unwanted; /* sound devices that -device or a variable hides */
} Outcome;

/* Fills in all of the report but `detected` and `text`; its `stuck` starts as the caller's. It
 * changes this process's environment, and starts probes. */
void discover(const Request *request, Report *report, Outcome *outcome);

void outcome_clear(Outcome *outcome);
DEFINE_AUTO(Outcome, outcome_clear)
