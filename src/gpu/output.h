/* The text that condor_gpu_discovery prints, laid out as HTCondor's. */
#pragma once

#include "gpu/discover.h"

/* Fills in the report's `detected` and `text`, and may add a note. */
void output_compose(Report *report, const Flags *flags, const Outcome *outcome);
