/* What loading, checking and reading a configuration share. */
#pragma once

#include "config/inspect.h"
#include "config/quota.h"

struct Config {
    Macros *macros;
    StrList files;
    StrList warnings;
    StrList settings;
    StrList ignored; /* "file:line: WHAT" for each statement that has left nothing in `macros` */
    uint64_t fingerprint;
    Quota quota;
    uint64_t detected_at; /* the revision of `macros` at which the machine was last detected */
};

/* The macro that allot reads for the name, which is marked used; NULL if there is none. */
const Macro *config_lookup(const Config *config, const char *name);
/* The name without the prefix of a daemon that allot stands in for. */
const char *config_bare_name(const char *name);

/* Describes a look-alike character or a trailing comment in the value. NULL if it has neither. */
const char *config_slip_in(const char *value);
/* Finds the settings that have an effect, checks that they expand, and takes the fingerprint. */
bool config_audit(Config *config, Error *error);
