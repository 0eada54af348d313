/* How much is kept of a user's ended jobs. */
#pragma once

#include "config/config.h"

/* 0 is no limit. */
typedef struct {
    int64_t history_limit;  /* ALLOT_HISTORY_LIMIT, in jobs */
    int64_t output_seconds; /* ALLOT_MAX_OUTPUT_AGE */
    int64_t output_mb;      /* ALLOT_MAX_OUTPUT_MB */
} Retention;

bool retention_read(Retention *retention, const Config *config, Error *error);

/* Goes through one user's kept output, from the latest back. */
typedef struct {
    int64_t most_bytes;
    int64_t oldest; /* in Unix time */
    double bytes;   /* so far */
} OutputBudget;

OutputBudget output_budget_of(const Retention *retention, int64_t now);
/* Whether the next output may stay. One that is over the limit by itself may not, and costs no
 * other its place. */
bool output_budget_keeps(OutputBudget *budget, int64_t bytes, int64_t changed);
