#include "gpu/offer.h"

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

void offer_take(Offer *offer, const Flags *flags)
{
    const bool dirty = flags->dirty_environment;
    strlist_add_all(&offer->wanted, &flags->devices);
    offer->left_to_cuda = take_variable("CUDA_VISIBLE_DEVICES", &offer->wanted, dirty) && dirty;
    take_variable("GPU_DEVICE_ORDINAL", &offer->wanted, dirty);
    take_variable("HIP_VISIBLE_DEVICES", &offer->hip, dirty);
    offer->rocr_is_set = take_variable("ROCR_VISIBLE_DEVICES", &offer->rocr, dirty);
}

/* 3, CUDA3 and X3 all mean the index 3, since -prefix may put any word there. */
static bool index_of(const char *entry, int64_t *index)
{
    while (isalpha((unsigned char)*entry))
        entry++;
    return isdigit((unsigned char)*entry) && text_to_int(entry, index);
}

bool offer_uses_indices(const Offer *offer)
{
    int64_t index;
    for (size_t i = 0; i < offer->wanted.count; i++)
        if (index_of(offer->wanted.items[i], &index))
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

static bool wants_amd(const Offer *offer, const Device *device)
{
    const int64_t index = offer->rocr_is_set
                              ? position_in(&offer->rocr, device->uuid, device->pci_index)
                              : device->default_index;
    if (index == DEVICE_UNKNOWN)
        return false;
    return (!offer->wanted.count && !offer->hip.count) ||
           names(&offer->wanted, device->uuid, index) || names(&offer->hip, device->uuid, index);
}

bool offer_wants(const Offer *offer, const DeviceSet *set, const Device *device)
{
    if (device->vendor == VENDOR_AMD)
        return wants_amd(offer, device);
    if (!offer->wanted.count || names(&offer->wanted, device->uuid, device->default_index))
        return true;
    const Device *card = device->parent_uuid ? id_resolve(set, device->parent_uuid, NULL) : NULL;
    return card && names(&offer->wanted, card->uuid, card->default_index);
}

void offer_clear(Offer *offer)
{
    strlist_clear(&offer->wanted);
    strlist_clear(&offer->hip);
    strlist_clear(&offer->rocr);
}
