#include "sched/ledger.h"

#include <stdlib.h>
#include <string.h>

Ledger ledger_of(const Machine *machine)
{
    return (Ledger){.machine = machine,
                    .slots = xcalloc(machine->slot_count, sizeof(SlotUse)),
                    .units = xcalloc(machine->unit_count, sizeof(UnitUse))};
}

Ledger ledger_copy(const Ledger *ledger)
{
    Ledger copy = ledger_of(ledger->machine);
    memcpy(copy.slots, ledger->slots, ledger->machine->slot_count * sizeof(SlotUse));
    memcpy(copy.units, ledger->units, ledger->machine->unit_count * sizeof(UnitUse));
    copy.all_in_service = ledger->all_in_service;
    return copy;
}

void ledger_clear(Ledger *ledger)
{
    free(ledger->slots);
    free(ledger->units);
    *ledger = (Ledger){0};
}

size_t ledger_slot_of(const Machine *machine, const Claim *claim)
{
    const bool exists = claim->slot_id >= 1 && claim->slot_id <= (int64_t)machine->slot_count;
    return exists ? (size_t)claim->slot_id - 1 : 0;
}

const Asset *ledger_asset_of(const Machine *machine, const Holding *holding)
{
    size_t resource;
    if (!machine_find_resource(machine, holding->resource, &resource))
        return NULL;
    return machine_find_asset(machine, resource, holding->key, holding->id);
}

/* A card may be divided anew while jobs run. An old share then covers each new one that overlaps
 * it: the first third of a card covers its first half, and the second third both halves. */
static bool overlaps(const Holding *holding, int64_t share, int64_t shares)
{
    return holding->share * shares < (share + 1) * holding->shares &&
           share * holding->shares < (holding->share + 1) * shares;
}

static void add_holding(Ledger *ledger, const Holding *holding, int64_t share_mb)
{
    const Machine *machine = ledger->machine;
    const Asset *asset = ledger_asset_of(machine, holding);
    for (size_t i = 0; asset && i < machine->unit_count; i++) {
        if (machine_asset_of(machine, i) != asset ||
            !overlaps(holding, machine->units[i].share, asset->shares))
            continue;
        if (share_mb && asset->resource == RESOURCE_GPUS)
            ledger->units[i].shared_mb += share_mb;
        else
            ledger->units[i].taken = true;
    }
}

void ledger_add(Ledger *ledger, const Claim *claim)
{
    const Machine *machine = ledger->machine;
    SlotUse *slot = &ledger->slots[ledger_slot_of(machine, claim)];
    slot->claims++;
    slot->claims_without_gpus += !claim_amount(claim, "GPUs");
    for (size_t i = 0; i < claim->booking_count; i++) {
        size_t resource;
        if (machine_find_resource(machine, claim->bookings[i].resource, &resource))
            slot->used.of[resource] += claim->bookings[i].amount;
    }
    for (size_t i = 0; i < claim->holding_count; i++)
        add_holding(ledger, &claim->holdings[i], claim->share_mb);
}

double ledger_gpu_weight(const Machine *machine, const Claim *claim)
{
    double weight = 0;
    for (size_t i = 0; i < claim->holding_count; i++) {
        const Asset *asset = ledger_asset_of(machine, &claim->holdings[i]);
        if (!asset || asset->resource != RESOURCE_GPUS)
            continue;
        const bool shared = claim->share_mb && asset->memory_mb;
        weight += (shared ? (double)claim->share_mb / (double)asset->memory_mb : 1) /
                  (double)asset->shares;
    }
    return weight;
}

int64_t ledger_left(const Ledger *ledger, size_t slot, size_t resource)
{
    const int64_t left =
        ledger->machine->slots[slot].totals.of[resource] - ledger->slots[slot].used.of[resource];
    return left < 0 ? 0 : left;
}

bool ledger_in_service(const Ledger *ledger, size_t unit)
{
    return ledger->all_in_service ||
           machine_asset_of(ledger->machine, unit)->state == ASSET_IN_SERVICE;
}

bool ledger_can_give(const Ledger *ledger, size_t unit, int64_t share_mb)
{
    const Asset *asset = machine_asset_of(ledger->machine, unit);
    const UnitUse *use = &ledger->units[unit];
    if (use->taken || use->reserved || !ledger_in_service(ledger, unit))
        return false;
    if (!share_mb || asset->resource != RESOURCE_GPUS)
        return !use->shared_mb;
    return use->shared_mb + share_mb <= asset->memory_mb;
}
