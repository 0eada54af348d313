/* How the cards are joined, for placing a job on several. */
#pragma once

#include "gpu/device.h"

/* Adds each device's NUMA node and PCIe switch from sysfs, and links the cards that reach the same
 * switch, be it PCIe's, NVLink's or an XGMI hive. */
void topology_complete(DeviceSet *devices);
