/* What is known of one card or other asset, from what discovery and inventory programs print. */
#pragma once

#include "sched/machine.h"

/* Fills in the properties, names and memory of an asset that has its resource, id and device.
 * Either output may be NULL, and the inventory program's beats discovery's. */
void asset_describe(Asset *asset, const char *resource, const Ad *discovered, const Ad *listed);
