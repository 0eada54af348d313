/* The lines of an HTCondor configuration that are known to give jobs the wrong GPUs, or none. What
 * HTCondor makes of each is what release 23.9.6 does. */
#pragma once

#include "config/config.h"
#include "doctor/findings.h"
#include "gpu/device.h"

/* A file with all that it names, or a folder such as config.d. */
Config *site_load(const char *path, Error *error);
/* Whether the node has a startd. */
bool site_runs_jobs(const Config *config);
/* Some lines do harm only with certain cards. */
void site_check(const Config *config, const DeviceSet *machine, Findings *findings);
