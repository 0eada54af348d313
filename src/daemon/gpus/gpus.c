#include "daemon/gpus/gpus.h"

#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "daemon/gpus/health.h"
#include "daemon/gpus/properties.h"
#include "daemon/gpus/rivals.h"
#include "sched/inventory.h"

enum { SETTLE_MS = 3000 };

struct Gpus {
    const Basics *basics;
    LocalMachine *local;
    Facts *facts;
    Statuses statuses;
    Tenants tenants;
    TenantCalls calls;
    Health *health;
    uint64_t revision;
    int64_t settled_ms;
    LostCard lost;
};

/* A card that is closed to this process on purpose is not lost. */
static bool is_lost(const Gpus *gpus, const DeviceSet *devices, const Device *card)
{
    if (card->vendor != VENDOR_NVIDIA || card->kind == DEVICE_MIG || !device_is_watched(card) ||
        card->problem_kind == ERROR_CARD_FORBIDDEN)
        return false;
    const DeviceStatus *status = statuses_find(&gpus->statuses, inventory_key_of(devices, card));
    return card->problem || (status && (status->health.unreachable || status->health.off_the_bus));
}

static void find_lost_card(Gpus *gpus)
{
    const DeviceSet *devices = &local_machine(gpus->local)->devices;
    const Device *card = NULL;
    for (size_t i = 0; i < devices->count && !card; i++)
        card = is_lost(gpus, devices, &devices->items[i]) ? &devices->items[i] : NULL;
    if (!card != !gpus->lost.name) {
        gpus->revision++;
        gpus->lost.since = time(NULL);
    }
    free(gpus->lost.name);
    gpus->lost.name = !card ? NULL : card->id ? xstrdup(card->id) : device_label(card);
}

/* Of the GPUs that the claim holds, or of all if it is NULL. */
static void update_properties(Gpus *gpus, const Claim *claim)
{
    const Machine *machine = local_machine(gpus->local);
    for (size_t i = 0; i < machine->asset_count; i++) {
        Asset *gpu = &machine->assets[i];
        if (gpu->resource == RESOURCE_GPUS && (!claim || claim_holds(claim, gpu->key)))
            gpus->revision += properties_refresh(gpu, &gpus->tenants, gpus_reading(gpus, gpu->key));
    }
}

static void update_states(void *context)
{
    Gpus *gpus = context;
    gpus->revision +=
        statuses_apply(&gpus->statuses, gpus->facts, &gpus->tenants, local_machine(gpus->local));
    find_lost_card(gpus);
    update_properties(gpus, NULL);
}

static void take_reading(void *context, const Device *device, DeviceStatus *status,
                         WatchUsage *reading)
{
    const Gpus *gpus = context;
    processes_take_reading(status, reading,
                           &(ReadingPlace){&local_machine(gpus->local)->devices, device,
                                           &gpus->tenants, &gpus->calls,
                                           local_settings(gpus->local)->tolerance_mb});
}

Gpus *gpus_new(const Basics *basics, LocalMachine *local, Facts *facts)
{
    Gpus *gpus = NEW(Gpus);
    *gpus = (Gpus){basics, local, facts};
    gpus->health = health_new(&(HealthNeeds){basics, local, facts, &gpus->statuses, &gpus->tenants,
                                             gpus, take_reading, update_states});
    return gpus;
}

void gpus_destroy(Gpus *gpus)
{
    if (!gpus)
        return;
    health_destroy(gpus->health);
    statuses_clear(&gpus->statuses);
    free(gpus->tenants.items);
    free(gpus->lost.name);
    free(gpus);
}

void gpus_follow(Gpus *gpus)
{
    health_follow(gpus->health);
    update_states(gpus);
    gpus->settled_ms = clock_ms() + SETTLE_MS;
}

void gpus_forgive(Gpus *gpus, const char *key)
{
    DeviceStatus *status = statuses_find(&gpus->statuses, key);
    if (status && !status->health.unreachable &&
        (status->health.reset_for || status->health.need || !status->health.fault))
        health_forget(gpus->health, status);
    const Asset *gpu = machine_find_asset(local_machine(gpus->local), RESOURCE_GPUS, key, NULL);
    if (gpu && asset_is_slice(gpu))
        gpus_forgive(gpus, gpu->device->parent_uuid);
}

void gpus_look_for_other_queues(Gpus *gpus)
{
    rivals_find_holders(&gpus->statuses, &gpus->tenants, true);
    update_states(gpus);
}

void gpus_tick(Gpus *gpus)
{
    rivals_find_holders(&gpus->statuses, &gpus->tenants, false);
    health_tick(gpus->health);
    update_states(gpus);
}

uint64_t gpus_revision(const Gpus *gpus)
{
    return gpus->revision;
}

bool gpus_are_settled(const Gpus *gpus)
{
    if (!local_scans_done(gpus->local))
        return false;
    const Machine *machine = local_machine(gpus->local);
    for (size_t i = 0; i < machine->asset_count && clock_ms() < gpus->settled_ms; i++) {
        const DeviceStatus *status = statuses_find(&gpus->statuses, machine->assets[i].key);
        if (status && !status->health.heard_from && machine->assets[i].state == ASSET_CHECKING) {
            alarm_set(gpus->basics->alarm, gpus->settled_ms);
            return false;
        }
    }
    return true;
}

bool gpus_driver_failed(const Gpus *gpus)
{
    return local_scan_failed(gpus->local) || health_driver_failed(gpus->health);
}

/* A card that hangs is silent for a long while before it counts as failed. */
static int64_t patience_ms(const Gpus *gpus)
{
    enum { MISSED_READINGS = 3, SLACK_MS = 4000 };
    return MISSED_READINGS * local_settings(gpus->local)->watch.interval_ms + SLACK_MS;
}

const WatchUsage *gpus_reading(const Gpus *gpus, const char *key)
{
    const DeviceStatus *status = statuses_find(&gpus->statuses, key);
    const bool is_recent = status && status->read_ms && !status->health.unreachable &&
                           clock_ms() - status->read_ms < patience_ms(gpus);
    return is_recent ? &status->reading : NULL;
}

const LostCard *gpus_lost_card(const Gpus *gpus)
{
    return &gpus->lost;
}

void gpus_look_for_loss(Gpus *gpus)
{
    health_read_closed_cards(gpus->health);
}

bool gpus_look_is_over(const Gpus *gpus, int64_t began_ms, bool thorough)
{
    const Machine *machine = local_machine(gpus->local);
    if (gpus->lost.name || clock_ms() > began_ms + patience_ms(gpus))
        return true;
    for (const Asset *gpu = machine->assets; gpu && gpu < machine->assets + machine->asset_count;
         gpu++) {
        const DeviceStatus *status = statuses_find(&gpus->statuses, gpu->key);
        if (status && (thorough || gpu->state == ASSET_OFFLINE) && status->read_ms < began_ms)
            return false;
    }
    return true;
}

void gpus_set_tenant_calls(Gpus *gpus, const TenantCalls *calls)
{
    gpus->calls = *calls;
}

void gpus_add_tenant(Gpus *gpus, Tenant *tenant)
{
    tenants_add(&gpus->tenants, tenant);
    update_properties(gpus, &tenant->claim);
}

void gpus_remove_tenant(Gpus *gpus, const Tenant *tenant)
{
    tenants_remove(&gpus->tenants, tenant);
    bool in_doubt = false;
    for (size_t i = 0; i < tenant->claim.held_count; i++) {
        DeviceStatus *status = statuses_find(&gpus->statuses, tenant->claim.held[i].key);
        if (status)
            status->others.vacated = true;
        in_doubt |= status && status->others.in_doubt;
    }
    if (in_doubt)
        update_states(gpus);
    else
        update_properties(gpus, &tenant->claim);
}

const Tenants *gpus_tenants(const Gpus *gpus)
{
    return &gpus->tenants;
}

void gpus_probe_for(Gpus *gpus, const Tenant *tenant)
{
    health_probe_for(gpus->health, tenant);
    update_states(gpus);
}

bool gpus_have_verdict(const Gpus *gpus, const Tenant *tenant, const char **fault)
{
    return health_has_verdict(gpus->health, tenant, fault);
}

bool gpus_lock(Gpus *gpus, const Claim *claim)
{
    for (size_t i = 0; i < claim->held_count; i++) {
        DeviceStatus *status = statuses_find(&gpus->statuses, claim->held[i].key);
        if (status && !rivals_lock(status, &gpus->tenants)) {
            update_states(gpus);
            return false;
        }
    }
    return true;
}

size_t gpus_locks_of(const Gpus *gpus, const Claim *claim, int *fds, size_t room)
{
    size_t count = 0;
    for (size_t i = 0; i < claim->held_count && count < room; i++) {
        const DeviceStatus *status = statuses_find(&gpus->statuses, claim->held[i].key);
        if (status && status->lock.fd >= 0)
            fds[count++] = status->lock.fd;
    }
    return count;
}

void gpus_keep_locks_for(Gpus *gpus, const Claim *claim, pid_t client)
{
    for (size_t i = 0; i < claim->held_count; i++) {
        DeviceStatus *status = statuses_find(&gpus->statuses, claim->held[i].key);
        if (status)
            status->lock.lent_to = proctree_identify(client);
    }
}

void gpus_settle_locks(Gpus *gpus)
{
    if (rivals_settle_locks(&gpus->statuses, &gpus->tenants, gpus->basics->alarm))
        update_states(gpus);
}

void gpus_list_holds(const Gpus *gpus, Bid *own)
{
    rivals_list_holds(&gpus->statuses, &gpus->tenants, own);
}

void gpus_apply_bids(Gpus *gpus, const Bids *others, const Bid *own, const StrList *passing)
{
    rivals_apply_bids(&gpus->statuses, others, own, passing);
    update_states(gpus);
}
