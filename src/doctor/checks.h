/* The steps of a diagnosis, a file each. They add to its findings. */
#pragma once

#include "doctor/diagnosis.h"

/* False if the driver shows nothing, whatever the variables say. */
bool doctor_check_driver(Diagnosis *diagnosis);
/* Whether CUDA itself showed the devices that its rules lead to. */
void doctor_check_prediction(Diagnosis *diagnosis);
/* False if no card is left for the variables to choose from, or the job's own are not. */
bool doctor_check_cards(Diagnosis *diagnosis);
void doctor_check_masks(Diagnosis *diagnosis);

/* Names the device node as the cause, if this process may not open it. */
bool doctor_blame_node(Diagnosis *diagnosis, const char *node);
/* How a container is given cards, for a fix. */
#define CONTAINER_ADVICE                                                                           \
    "Start the container with its GPUs: `apptainer --nv` or `--rocm`, `docker --gpus all`, or "    \
    "`podman --device nvidia.com/gpu=all`."
