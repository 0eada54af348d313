/* The vendors' interfaces, one file each. */
#pragma once

#include "gpu/probe.h"

extern const Driver nvml_driver;
/* Its smi_index is the device's place in CUDA's own list. */
extern const Driver cuda_driver;
extern const Driver amd_driver;
extern const Driver opencl_driver;

/* Each numbers what its driver found, once all the cards are in. */
void amd_settle(DeviceSet *devices);
/* It also drops what a second platform lists again. */
void opencl_settle(DeviceSet *devices);
