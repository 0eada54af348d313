/* The made-up machines of -simulate, with the figures that HTCondor's program prints for them. */
#pragma once

#include "gpu/device.h"

/* Adds the cards of a list such as "3,4,0,1": a model, then how many of it, and so on. */
bool simulate_add(DeviceSet *set, const char *list, Error *error);
