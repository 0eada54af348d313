#include "pool/meter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/id.h"

#define MIB (INT64_C(1) << 20)

enum { SHORT_ID_LENGTH = sizeof "GPU-a1b2c3d4" - 1 };

struct Account {
    Device device;
    int64_t index;
    char *pattern; /* finds its ids in AssignedGPUs */
    char *tag;     /* under which the startd adds up its ads */
    bool running;  /* a period has begun */
    int64_t began_ms, last_ms;
    double busy_seconds; /* negative while no load is known */
    int64_t peak_bytes;
};

static Account *find_account(const Meter *meter, const Device *device)
{
    for (size_t i = 0; i < meter->count; i++)
        if (device_same(&meter->accounts[i].device, device))
            return &meter->accounts[i];
    return NULL;
}

/* Every other spelling of the UUID, whole, lengthened or a share's, begins with this one. NULL if
 * the device goes only by its index. */
static char *shortest_uuid(const DeviceSet *devices, const Device *device)
{
    Id id;
    if (!id_uuid_is_unique(devices, device) || !id_parse(device->uuid, &id))
        return NULL;
    char *shortest = id_print(devices, device, ID_STYLE_SHORT_UUID);
    /* AMD's are advertised whole, and their shares by prefixes. */
    for (size_t length = strlen(shortest) - 1; length >= SHORT_ID_LENGTH; length--) {
        AUTO_FREE char *prefix = xstrndup(shortest, length);
        if (device->vendor != VENDOR_AMD || id_resolve(devices, prefix, NULL) != device)
            break;
        shortest[length] = '\0';
    }
    return shortest;
}

/* Shares of a card that goes by index differ in their leading zeros. */
static void name_account(Account *account, const DeviceSet *devices, const Device *device)
{
    AUTO_FREE char *uuid = shortest_uuid(devices, device);
    const char *prefix = id_index_prefix(device->vendor);
    AUTO(Buf) pattern = {0};
    if (account->index != DEVICE_UNKNOWN)
        buf_addf(&pattern, "%s0*%" PRId64 "($|[ ,])", prefix, account->index);
    if (uuid)
        buf_add_item(&pattern, "|", uuid);
    free(account->pattern);
    free(account->tag);
    account->pattern = buf_take(&pattern);
    account->tag =
        uuid ? id_attribute_name(device->uuid) : xasprintf("%s%" PRId64, prefix, account->index);
}

static int64_t free_index(const Meter *meter, const Device *device)
{
    for (size_t i = 0; i < meter->count; i++)
        if (meter->accounts[i].device.vendor == device->vendor &&
            meter->accounts[i].index == device->default_index)
            return DEVICE_UNKNOWN;
    return device->kind == DEVICE_MIG ? DEVICE_UNKNOWN : device->default_index;
}

void meter_enter(Meter *meter, const DeviceSet *devices)
{
    for (size_t i = 0; i < devices->count; i++) {
        const Device *device = &devices->items[i];
        if (device->kind == DEVICE_MIG_PARENT)
            continue;
        Account *account = find_account(meter, device);
        /* A card that has failed since may tell less of itself than it did. */
        if (account && device->problem)
            continue;
        if (account) {
            device_clear(&account->device);
        } else {
            const int64_t index = free_index(meter, device);
            account = PUSH(meter->accounts, meter->count);
            account->index = index;
        }
        account->device = device_copy(device);
        name_account(account, devices, device);
    }
}

static void begin_period(Account *account, int64_t now_ms)
{
    account->running = true;
    account->began_ms = account->last_ms = now_ms;
    account->busy_seconds = -1;
    account->peak_bytes = DEVICE_UNKNOWN;
}

/* A figure that is not known is left out, since the startd would take 0 for a measurement. */
static void print_ad(const Account *account, Buf *output)
{
    if (!*account->pattern || (account->busy_seconds < 0 && account->peak_bytes == DEVICE_UNKNOWN))
        return;
    buf_addf(output, "SlotMergeConstraint = regexp(\"(^|[ ,])(%s)\", AssignedGPUs, \"i\")\n",
             account->pattern);
    if (account->busy_seconds >= 0)
        buf_addf(output, "UptimeGPUsSeconds = %.6f\n", account->busy_seconds);
    if (account->peak_bytes != DEVICE_UNKNOWN)
        buf_addf(output, "UptimeGPUsMemoryPeakUsage = %" PRId64 "\n",
                 (account->peak_bytes + MIB - 1) / MIB);
    buf_addf(output, "- %s\n", account->tag);
}

static void add_reading(Account *account, const WatchUsage *usage, int64_t now_ms)
{
    if (usage->load_percent != DEVICE_UNKNOWN) {
        const double seconds = (double)(now_ms - account->last_ms) / 1000;
        account->busy_seconds = (account->busy_seconds < 0 ? 0 : account->busy_seconds) +
                                seconds * (double)usage->load_percent / 100;
    }
    if (usage->memory_bytes > account->peak_bytes)
        account->peak_bytes = usage->memory_bytes;
    account->last_ms = now_ms;
}

/* A period ends with a reading, so that its figures cover just the time between two ads. The first
 * ad goes out at once, since the startd keeps no average for a job that starts before it. */
void meter_book(Meter *meter, const WatchEvent *event, int64_t now_ms, Buf *output)
{
    Account *account = find_account(meter, &event->device);
    if (!account)
        return;
    if (event->kind == WATCH_USAGE) {
        const bool first = !account->running;
        if (first)
            begin_period(account, now_ms);
        add_reading(account, &event->usage, now_ms);
        if (first || now_ms - account->began_ms >= meter->period_ms) {
            print_ad(account, output);
            begin_period(account, now_ms);
        }
    } else if (account->running &&
               (event->kind == WATCH_CARD_FAULT || event->kind == WATCH_DRIVER_FAULT)) {
        /* The first load after it recovers says nothing of the time between. */
        print_ad(account, output);
        account->running = false;
    }
}

void meter_clear(Meter *meter)
{
    for (size_t i = 0; i < meter->count; i++) {
        device_clear(&meter->accounts[i].device);
        free(meter->accounts[i].pattern);
        free(meter->accounts[i].tag);
    }
    memory_release(&meter->accounts);
    meter->count = 0;
}
