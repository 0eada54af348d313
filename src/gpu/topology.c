#include "gpu/topology.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "gpu/sysfs.h"

/* In .../pci0000:00/0000:00:01.0/0000:01:00.0/..., the port of the host bridge: cards below one
 * port can only be joined by a switch. */
static char *root_port_of(const char *folder)
{
    char path[PATH_MAX] = "";
    if (readlink(folder, path, sizeof path - 1) < 0)
        return NULL;
    const char *bridge = strstr(path, "/pci");
    const char *port = bridge ? strchr(bridge + 1, '/') : NULL;
    const char *end = port ? strchr(port + 1, '/') : NULL;
    return end ? xstrndup(port + 1, (size_t)(end - port - 1)) : NULL;
}

static void read_pci(Device *device)
{
    AUTO_FREE char *folder = sysfs_pci_folder(device->bus_id);
    AUTO_FREE char *port = root_port_of(folder);
    device->numa_node = sysfs_number(folder, "numa_node");
    if (port)
        device_add_link(device, port, LINK_PCIE_SWITCH);
}

static bool is_card_address(const DeviceSet *devices, const char *address)
{
    for (size_t i = 0; i < devices->count; i++)
        if (text_equal(devices->items[i].bus_id, address))
            return true;
    return false;
}

static bool reaches(const Device *device, const char *address)
{
    for (size_t i = 0; i < device->link_count; i++)
        if (text_equal(device->links[i].peer, address))
            return true;
    return false;
}

static void link_through_switches(DeviceSet *devices, Device *device)
{
    const size_t own_links = device->link_count;
    for (size_t l = 0; l < own_links; l++) {
        const Link link = device->links[l];
        if (is_card_address(devices, link.peer))
            continue;
        for (size_t i = 0; i < devices->count; i++) {
            const Device *peer = &devices->items[i];
            if (peer != device && peer->bus_id && reaches(peer, link.peer))
                device_add_link(device, peer->bus_id, link.kind);
        }
    }
}

void topology_complete(DeviceSet *devices)
{
    for (size_t i = 0; i < devices->count; i++)
        if (devices->items[i].bus_id && !devices->items[i].simulated)
            read_pci(&devices->items[i]);
    for (size_t i = 0; i < devices->count; i++)
        link_through_switches(devices, &devices->items[i]);
}
