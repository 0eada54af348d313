#include "gpu/selection.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

static bool take_variable(const char *name, StrList *entries, bool keep)
{
    const char *value = getenv(name);
    if (!value)
        return false;
    strlist_split(entries, value, ",");
    if (!keep)
        unsetenv(name);
    return true;
}

void selection_take(Selection *selection, const Flags *flags)
{
    const bool dirty = flags->dirty_environment;
    strlist_add_all(&selection->wanted, &flags->devices);
    selection->left_to_cuda =
        take_variable("CUDA_VISIBLE_DEVICES", &selection->wanted, dirty) && dirty;
    take_variable("GPU_DEVICE_ORDINAL", &selection->wanted, dirty);
    take_variable("HIP_VISIBLE_DEVICES", &selection->hip, dirty);
    selection->rocr_is_set = take_variable("ROCR_VISIBLE_DEVICES", &selection->rocr, dirty);
}

/* 3, CUDA3 and X3 all mean the index 3, since -prefix may put any word there. */
static bool index_of(const char *entry, int64_t *index)
{
    while (isalpha((unsigned char)*entry))
        entry++;
    return isdigit((unsigned char)*entry) && text_to_int(entry, index);
}

bool selection_uses_indices(const Selection *selection)
{
    int64_t index;
    for (size_t i = 0; i < selection->wanted.count; i++)
        if (index_of(selection->wanted.items[i], &index))
            return true;
    return false;
}

/* The position of the first entry that names the device, or DEVICE_UNKNOWN. */
static int64_t position_in(const StrList *entries, const char *uuid, int64_t index)
{
    for (size_t i = 0; i < entries->count; i++) {
        int64_t named;
        if (index_of(entries->items[i], &named)
                ? named == index
                : uuid && text_after_nocase(uuid, entries->items[i]))
            return (int64_t)i;
    }
    return DEVICE_UNKNOWN;
}

static bool names(const StrList *entries, const char *uuid, int64_t index)
{
    return position_in(entries, uuid, index) != DEVICE_UNKNOWN;
}

static bool wants_amd(const Selection *selection, const Device *device)
{
    const int64_t index = selection->rocr_is_set
                              ? position_in(&selection->rocr, device->uuid, device->pci_index)
                              : device->default_index;
    if (index == DEVICE_UNKNOWN)
        return false;
    return (!selection->wanted.count && !selection->hip.count) ||
           names(&selection->wanted, device->uuid, index) ||
           names(&selection->hip, device->uuid, index);
}

bool selection_wants(const Selection *selection, const DeviceSet *set, const Device *device)
{
    if (device->vendor == VENDOR_AMD)
        return wants_amd(selection, device);
    if (!selection->wanted.count || names(&selection->wanted, device->uuid, device->default_index))
        return true;
    const Device *card = device->parent_uuid ? id_resolve(set, device->parent_uuid, NULL) : NULL;
    return card && names(&selection->wanted, card->uuid, card->default_index);
}

void selection_clear(Selection *selection)
{
    strlist_clear(&selection->wanted);
    strlist_clear(&selection->hip);
    strlist_clear(&selection->rocr);
}
