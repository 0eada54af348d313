/* What every slot advertises about the host, under HTCondor's names. */
#pragma once

#include "classad/ad.h"
#include "config/config.h"

/* Disk is what is free under EXECUTE, or else under the state folder. */
Ad *host_describe(const Config *config, const char *state_folder, Error *error);
