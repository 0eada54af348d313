/* allot's own table of slots. */
#pragma once

#include "cli/table.h"
#include "daemon/client.h"

Table *slot_table(const AdList *slots, bool whole_ids);

bool slot_is_dynamic(const Ad *slot);
