/* Builds a machine: divides its inventory among the configured slots, and writes their ads. */
#pragma once

#include "sched/inventory.h"

/* Fails only for a mistake in the configuration, so an inventory of just the host checks that.
 * A slot that asks for more GPUs than are left gets those that are, and the machine a note. */
Machine *layout_machine(const Config *config, const Inventory *inventory, Error *error);
