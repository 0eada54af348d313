/* The devices behind a slot's ids. The slot's ad is enough for NVIDIA's UUIDs; discovery runs only
 * for what it cannot tell: indices, AMD cards, and ids without properties. */
#pragma once

#include "pool/slot.h"

/* Fills an empty set, as Visibility's `machine`. It may remove the visibility variables from this
 * process's environment. Fails if a card of the slot is missing or broken. */
bool slot_devices_find(const PoolSlot *slot, DeviceSet *machine, Error *error);
