#include "sched/asset.h"

#include <ctype.h>

#include "base/text.h"
#include "gpu/id.h"

/* As under -not-nested: CUDACapability for every card, and CUDA1Capability for one. */
static void add_flat(Ad *properties, const Ad *output, const char *prefix)
{
    for (AdEntry entry = {0}; ad_next(output, &entry);) {
        const char *name = text_after(entry.name, prefix);
        if (name && isupper((unsigned char)*name) && !expr_as_ad(entry.expr))
            ad_set(properties, name, expr_ref(entry.expr));
    }
}

static void add_nested(Ad *properties, const Ad *output, const char *name)
{
    const Ad *nested = expr_as_ad(ad_get(output, name));
    if (nested)
        ad_update(properties, nested);
}

static void add_described(const Asset *asset, const Ad *output, const char *id)
{
    AUTO_FREE char *name = id_attribute_name(id);
    if (asset->resource == RESOURCE_GPUS) {
        add_flat(asset->properties, output, id_index_prefix(asset_vendor(asset)));
        add_flat(asset->properties, output, name);
    }
    add_nested(asset->properties, output, "Common");
    add_nested(asset->properties, output, name);
}

static Ad *aliases_of(const Asset *asset, const char *resource)
{
    const bool is_cuda = asset->resource == RESOURCE_GPUS && asset_vendor(asset) == VENDOR_NVIDIA;
    Ad *aliases = ad_new();
    for (AdEntry entry = {0}; ad_next(asset->properties, &entry);) {
        if (text_equal_nocase(entry.name, "Id"))
            continue;
        AUTO_FREE char *name = xasprintf("%s_%s", resource, entry.name);
        AUTO_FREE char *old_name = xasprintf("CUDA%s", entry.name);
        ad_set(aliases, name, expr_ref(entry.expr));
        if (is_cuda)
            ad_set(aliases, old_name, expr_ref(entry.expr));
    }
    return aliases;
}

void asset_describe(Asset *asset, const char *resource, const Ad *discovered, const Ad *listed)
{
    asset->properties = ad_new();
    /* Once for its place and spelling, and once more for its value. */
    ad_set_string(asset->properties, "Id", asset->id);
    if (discovered && asset->device && asset->device->id)
        add_described(asset, discovered, asset->device->id);
    if (listed)
        add_described(asset, listed, asset->id);
    ad_set_string(asset->properties, "Id", asset->id);
    asset->aliases = aliases_of(asset, resource);

    AUTO_FREE char *id = id_attribute_name(asset->id);
    AUTO_FREE char *name = xasprintf("%s_%s", resource, id);
    asset->reference = expr_reference(NULL, name);
    asset->memory_mb = ad_int(asset->properties, "GlobalMemoryMb", 0);
    asset->whole_memory_mb = ad_int(asset->properties, "DeviceMemoryMb", asset->memory_mb);
}
