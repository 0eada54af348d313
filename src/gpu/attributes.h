/* A device's properties as HTCondor names and prints them. */
#pragma once

#include "gpu/flags.h"

/* Each adds NAME=VALUE strings, whose values are ClassAd literals. */

/* Those that other devices may have in common. */
void attributes_add_fixed(StrList *attributes, const Flags *flags, const DeviceSet *set,
                          const Device *device);
/* Those that are always printed for each device: dynamic ones, and a divided memory. */
void attributes_add_own(StrList *attributes, const Flags *flags, const Device *device);

/* A string literal that reads the same in both ClassAd syntaxes and in a configuration, whatever
 * the text holds. The caller frees it. */
char *attributes_quote(const char *text);
