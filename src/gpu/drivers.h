/* The vendors' interfaces, one file each. */
#pragma once

#include "gpu/probe.h"

#define KFD_CONTROL_NODE "/dev/kfd"
#define KFD_FOLDER "/sys/class/kfd/kfd"
#define KFD_NODES KFD_FOLDER "/topology/nodes"

extern const Driver nvml_driver;
/* Its smi_index is the device's place in CUDA's own list. */
extern const Driver cuda_driver;
extern const Driver amd_driver;
extern const Driver opencl_driver;

/* The card's folder in sysfs, for the caller to free. */
char *amd_drm_folder(const Device *card);
/* Reads load, memory in use, power and temperature from that folder. */
void amd_read_dynamic(const char *folder, DeviceProperties *properties);
/* Why the device node does not open, for the caller to free; NULL if it does. */
char *amd_try_node(const char *node);

/* Each numbers what its driver found, once all the cards are in. */
void amd_settle(DeviceSet *devices);
/* It also drops what a second platform lists again. */
void opencl_settle(DeviceSet *devices);
