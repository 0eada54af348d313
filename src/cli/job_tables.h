/* allot's own tables of jobs. The owner is shown only where one is not the caller. */
#pragma once

#include "cli/table.h"
#include "daemon/client.h"

/* Which runs of like jobs, none of them running, share a line. */
typedef enum {
    FOLD_NOTHING,
    FOLD_SWEEPS,  /* long runs within a cluster */
    FOLD_ALL_RUNS /* also short ones, and those submitted one by one */
} Folding;

typedef struct {
    Folding folding;
    size_t waiting_row_limit; /* rows of each state but running, or 0 for any number */
    bool whole_ids;
    int64_t now;
} QueueLayout;

/* An empty table for these jobs, whose second column is the owner. */
Table *job_table_new(const Column *columns, size_t count, const AdList *jobs);
Table *job_table_of_queue(const AdList *jobs, const QueueLayout *layout);
