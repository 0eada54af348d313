/* allot's table of GPUs. */
#pragma once

#include "cli/table.h"
#include "daemon/client.h"

/* "4 simulated GPUs: 3 busy, 1 free". The caller frees it. */
char *gpu_totals(const AdList *gpus);
/* The table, the totals and the notes on the machine. Without GPUs it says that there are none,
 * unless a note tells what is wrong instead. `jobs`, in the order of their ids or NULL, gives the
 * owner of each job that has a card. */
void gpu_report_print(const AdList *gpus, const AdList *jobs, const StrList *notes,
                      size_t line_width);
