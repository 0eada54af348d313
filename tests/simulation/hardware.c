#include "simulation/hardware.h"

#include <stdlib.h>
#include <string.h>

bool card_is_slice(const Card *card)
{
    return strstr(card->model, "MIG");
}

static int64_t shares_of(const Hardware *hardware)
{
    return hardware->shares ? hardware->shares : 1;
}

int64_t hardware_share_mb(const Hardware *hardware, size_t card)
{
    return hardware->cards[card].memory_mb / (hardware->repeats ? 1 : shares_of(hardware));
}

size_t hardware_card_named(const char *id)
{
    return strtoul(id + strlen("GPU-"), NULL, 10);
}

static void add_links(Device *device, const Card *card, const Card *other, const char *other_bus)
{
    if (card->pcie_switch && card->pcie_switch == other->pcie_switch)
        device_add_link(device, other_bus, LINK_PCIE_SWITCH);
    if (card->nvlink && card->nvlink == other->nvlink)
        device_add_link(device, other_bus, LINK_DIRECT);
}

static void add_device(DeviceSet *devices, const Card *cards, size_t index)
{
    const Card *card = &cards[index];
    Device *device =
        device_set_add(devices, card->vendor, card_is_slice(card) ? DEVICE_MIG : DEVICE_WHOLE);
    device->id = xasprintf("GPU-%08zu", index);
    device->uuid = xasprintf("%s-0000-4000-8000-000000000000", device->id);
    device->bus_id = xasprintf("0000:%02zx:00.0", index);
    device->properties.name = xstrdup(card->model);
    device->numa_node = card->numa_node ? card->numa_node : DEVICE_UNKNOWN;
    for (size_t i = 0; i < index; i++)
        add_links(device, card, &cards[i], devices->items[i].bus_id);
}

static void add_properties(Buf *text, const Hardware *hardware, size_t index)
{
    const Card *card = &hardware->cards[index];
    buf_addf(text, "GPU_%08zu=[ DeviceName=\"%s\"; Capability=%lld.0; GlobalMemoryMb=%lld; ", index,
             card->model, (long long)card->capability,
             (long long)hardware_share_mb(hardware, index));
    if (!hardware->repeats)
        buf_addf(text, "DeviceMemoryMb=%lld; ", (long long)card->memory_mb);
    buf_add(text, "]\n");
}

static Report report_of(const Hardware *hardware)
{
    Report report = {0};
    AUTO(Buf) text = {0};
    for (size_t i = 0; i < hardware->card_count; i++) {
        add_device(&report.devices, hardware->cards, i);
        add_properties(&text, hardware, i);
    }
    for (int64_t share = 0; share < shares_of(hardware); share++)
        for (size_t i = 0; i < hardware->card_count; i++)
            strlist_add(&report.detected, report.devices.items[i].id);
    AUTO_FREE char *ids = strlist_join(&report.detected, ", ");
    buf_addf(&text, "DetectedGPUs=\"%s\"\n", ids);
    report.text = buf_take(&text);
    return report;
}

Machine *hardware_machine(const Hardware *hardware, const char *config_text,
                          const Message *programs, Error *error)
{
    /* The defaults come last, so that the given text keeps its line numbers. */
    AUTO_FREE char *text =
        xasprintf("%s\n%s%s", config_text, strstr(config_text, "NUM_CPUS") ? "" : "NUM_CPUS = 16\n",
                  strstr(config_text, "MEMORY") ? "" : "MEMORY = 64000\n");
    OWNED(Config) *config = config_load(&(ConfigSource){.text = text}, error);
    OWNED(Ad) *host = ad_parse_lines("Machine = \"node\"\nDetectedDisk = 1000000\n", NULL);
    AUTO(Report) report = report_of(hardware);
    return config ? layout_machine(config, &(Inventory){host, &report, programs}, error) : NULL;
}
