#include "launch/isolation.h"

#include <glob.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/files.h"
#include "base/text.h"
#include "gpu/sysfs.h"
#include "gpu/vendor.h"
#include "gpu/vendors/nvidia/platform.h"

#define CAPABILITY_NODES "/dev/nvidia-caps/nvidia-cap"

enum { NVIDIA_MAJOR = 195 };

const char *isolation_name(Isolation isolation)
{
    static const char *const names[] = {"none", "namespace", "cgroup-v1", "cgroup-v2"};
    return names[isolation];
}

static bool add_capability(const char *folder, const char *name, StrList *nodes)
{
    AUTO_FREE char *text = sysfs_text(folder, name);
    AUTO_FREE char *minor = text ? sysfs_field(text, "DeviceFileMinor:") : NULL;
    if (minor)
        strlist_addf(nodes, CAPABILITY_NODES "%s", minor);
    return minor != NULL;
}

/* Slices share their card's node: only the other two part them. */
bool isolation_nodes_of(const Device *device, StrList *nodes)
{
    if (!device->node)
        return device->simulated;
    strlist_add(nodes, device->node);
    if (device->kind != DEVICE_MIG || device->simulated)
        return true;
    AUTO_FREE char *folder = sysfs_path("/proc/driver/nvidia/capabilities/gpu%lld/mig/gi%lld",
                                        (long long)device->minor, (long long)device->gpu_instance);
    AUTO_FREE char *inner = xasprintf("ci%lld/access", (long long)device->compute_instance);
    return add_capability(folder, "access", nodes) && add_capability(folder, inner, nodes);
}

static bool is_numbered(const char *node, const char *prefix, int64_t *number)
{
    const char *rest = text_after(node, prefix);
    return rest && text_to_int(rest, number) && *number >= 0;
}

static void add_present(const char *prefix, StrList *nodes)
{
    AUTO_FREE char *pattern = text_concat(prefix, "[0-9]*", "");
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (is_numbered(found.gl_pathv[i], prefix, &(int64_t){0}))
            strlist_add(nodes, found.gl_pathv[i]);
    globfree(&found);
}

bool isolation_hidden_nodes(const DeviceSet *machine, const StrList *ids, StrList *nodes,
                            Error *error)
{
    AUTO(JobDevices) devices = {0};
    AUTO(StrList) own = {0};
    if (!job_devices_resolve(&devices, machine, ids, NULL, error))
        return false;
    for (size_t i = 0; i < devices.set.count; i++)
        if (!isolation_nodes_of(&devices.set.items[i], &own))
            return error_set(error, "the device nodes of %s are not known", devices.ids.items[i]);
    const Device *sharing = job_devices_sharing_node(&devices, machine);
    if (sharing)
        return error_set(error,
                         "%s leads to every card, so only a job that has them all can be isolated",
                         sharing->node);

    AUTO(StrList) all = {0};
    for (size_t i = 0; i < machine->count; i++)
        isolation_nodes_of(&machine->items[i], &all);
    /* A runtime would also count a card that discovery was not allowed to see. */
    for (Vendor vendor = 0; vendor < vendor_count; vendor++)
        if (vendors[vendor]->node_prefix && vendor_may_be_on(vendor, machine))
            add_present(vendors[vendor]->node_prefix, &all);
    add_present(CAPABILITY_NODES, &all);
    for (size_t i = 0; i < all.count; i++)
        if (!strlist_contains(&own, all.items[i]) && !strlist_contains(nodes, all.items[i]))
            strlist_add(nodes, all.items[i]);
    return true;
}

char *isolation_needed_node(const DeviceSet *devices)
{
    const Device *card = devices->count ? &devices->items[0] : NULL;
    /* A Jetson may have the control node for its display alone, and then never has the other. */
    const bool needed = card && card->vendor == VENDOR_NVIDIA && !card->simulated &&
                        !nvidia_has_platform_node(card) && sysfs_has(NVIDIA_CONTROL);
    return needed ? sysfs_path(NVIDIA_MEMORY) : NULL;
}

/* The kernel chooses it when the driver loads. 0 if it has not. */
static int64_t capability_major(void)
{
    AUTO(Buf) text = {0};
    AUTO(StrList) words = {0};
    file_read("/proc/devices", &text, 1 << 20, NULL);
    strlist_split(&words, buf_text(&text), TEXT_BLANKS);
    int64_t major = 0;
    for (size_t i = 1; i < words.count; i++)
        if (text_equal(words.items[i], "nvidia-caps"))
            text_to_int(words.items[i - 1], &major);
    return major;
}

bool isolation_node_number(const char *node, dev_t *number)
{
    struct stat status;
    if (stat(node, &status) == 0) {
        *number = status.st_rdev;
        return S_ISCHR(status.st_mode);
    }
    int64_t minor = 0;
    const int64_t major = is_numbered(node, nvidia_vendor.node_prefix, &minor) ? NVIDIA_MAJOR
                          : is_numbered(node, CAPABILITY_NODES, &minor)        ? capability_major()
                                                                               : 0;
    *number = makedev((unsigned)major, (unsigned)minor);
    return major != 0;
}
