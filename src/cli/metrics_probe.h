/* The facts of a machine without a daemon: its cards are probed, and on a pool's node the startd
 * and the health job say the rest. */
#pragma once

#include "cli/metrics_facts.h"
#include "pool/startd.h"

/* The startd may be NULL. Only a mistake in the settings makes it fail. */
bool metrics_probe(MetricsFacts *facts, const Startd *startd, Error *error);
