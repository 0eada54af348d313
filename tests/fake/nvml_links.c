/* The fake NVML: how cards are connected to each other and to the processors. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "nvml_calls.h"

enum { WORD_BITS = sizeof(unsigned long) * CHAR_BIT };

#define NVSWITCH "nvswitch"

static bool share(const Record *a, const Record *b, const char *key)
{
    const char *value = record_text(a, key, NULL);
    return value && record_says(b, key, value);
}

static bool links_to(const Record *card, const char *end)
{
    AUTO(StrList) ends = {0};
    strlist_split(&ends, record_text(card, "nvlinks", ""), ",");
    return !card_in_mig_mode(card) && strlist_contains(&ends, end);
}

/* Leaves NULL in *peer for a link that ends at an NVSwitch. */
static nvmlReturn_t follow_link(const Record *card, unsigned link, const Record **peer)
{
    if (link >= NVML_NVLINK_MAX_LINKS)
        return NVML_ERROR_INVALID_ARGUMENT;
    AUTO(StrList) ends = {0};
    strlist_split(&ends, record_text(card, "nvlinks", ""), ",");
    if (link >= ends.count || card_in_mig_mode(card))
        return NVML_ERROR_NOT_SUPPORTED;
    *peer = machine_find(card->machine, ends.items[link]);
    return NVML_SUCCESS;
}

/* `range` is N or N-M. */
static nvmlReturn_t fill_mask(const char *range, unsigned words, unsigned long *mask)
{
    if (!range)
        return NVML_ERROR_NOT_SUPPORTED;
    char *rest;
    unsigned long first = strtoul(range, &rest, 10);
    unsigned long last = *rest == '-' ? strtoul(rest + 1, NULL, 10) : first;
    memset(mask, 0, words * sizeof *mask);
    for (unsigned long bit = first; bit <= last && bit / WORD_BITS < words; bit++)
        mask[bit / WORD_BITS] |= 1UL << bit % WORD_BITS;
    return NVML_SUCCESS;
}

EXPORT nvmlReturn_t nvmlDeviceGetTopologyCommonAncestor(nvmlDevice_t first, nvmlDevice_t second,
                                                        unsigned *level)
{
    WITH_CARD(a, first);
    WITH_CARD(b, second);
    if (first == second)
        *level = NVML_TOPOLOGY_INTERNAL;
    else if (share(a, b, "switch"))
        *level = NVML_TOPOLOGY_SINGLE;
    else if (record_number(a, "numa", 0) == record_number(b, "numa", 0))
        *level = NVML_TOPOLOGY_NODE;
    else
        *level = NVML_TOPOLOGY_SYSTEM;
    return NVML_SUCCESS;
}

EXPORT nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t first, nvmlDevice_t second,
                                           unsigned ability, unsigned *status)
{
    WITH_CARD(a, first);
    WITH_CARD(b, second);
    bool linked = links_to(a, record_label(b)) || (links_to(a, NVSWITCH) && links_to(b, NVSWITCH));
    bool works = linked || (ability != NVML_P2P_CAPS_INDEX_NVLINK && share(a, b, "switch"));
    *status = works ? NVML_P2P_STATUS_OK : NVML_P2P_STATUS_NOT_SUPPORTED;
    return NVML_SUCCESS;
}

EXPORT nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t handle, unsigned link, unsigned *active)
{
    WITH_CARD(card, handle);
    const Record *peer;
    OR_RETURN(follow_link(card, link, &peer));
    *active = 1;
    return NVML_SUCCESS;
}

EXPORT nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t handle, unsigned link,
                                                        nvmlPciInfo_t *pci)
{
    WITH_CARD(card, handle);
    const Record *peer;
    OR_RETURN(follow_link(card, link, &peer));
    if (peer)
        nvml_fill_pci(peer, pci);
    else
        *pci = (nvmlPciInfo_t){"0000:FE:00.0", .bus = 0xFE, .busId = "00000000:FE:00.0"};
    return NVML_SUCCESS;
}

EXPORT nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t handle, unsigned link,
                                                        unsigned *type)
{
    WITH_CARD(card, handle);
    const Record *peer;
    OR_RETURN(follow_link(card, link, &peer));
    *type = peer ? NVML_NVLINK_DEVICE_TYPE_GPU : NVML_NVLINK_DEVICE_TYPE_SWITCH;
    return NVML_SUCCESS;
}

EXPORT nvmlReturn_t nvmlDeviceGetCpuAffinity(nvmlDevice_t handle, unsigned words,
                                             unsigned long *mask)
{
    WITH_CARD(card, handle);
    return fill_mask(record_text(card, "cpus", NULL), words, mask);
}

EXPORT nvmlReturn_t nvmlDeviceGetMemoryAffinity(nvmlDevice_t handle, unsigned words,
                                                unsigned long *mask, unsigned scope)
{
    WITH_CARD(card, handle);
    if (scope > NVML_AFFINITY_SCOPE_SOCKET)
        return NVML_ERROR_INVALID_ARGUMENT;
    return fill_mask(record_text(card, "numa", NULL), words, mask);
}
