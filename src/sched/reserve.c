#include "sched/reserve.h"

#include <stdlib.h>

#include "sched/place.h"

static bool holds_suitable_gpu(const Match *idle, const Claim *claim)
{
    const Machine *machine = idle->scene->machine;
    for (size_t i = 0; i < machine->unit_count; i++)
        if (idle->suitable[i] && machine_asset_of(machine, i)->resource == RESOURCE_GPUS &&
            claim_holds(claim, machine_asset_of(machine, i)->key))
            return true;
    return false;
}

/* The least of a resource that comes free with any one of the cards that the job waits for. */
static int64_t freed_with_a_gpu(const Match *idle, size_t resource)
{
    const Scene *scene = idle->scene;
    int64_t least = -1;
    for (size_t i = 0; i < scene->claim_count; i++) {
        const Claim *claim = scene->claims[i];
        const int64_t gpus = claim_amount(claim, "GPUs");
        if (!gpus || !holds_suitable_gpu(idle, claim))
            continue;
        const int64_t each =
            ledger_slot_of(scene->machine, claim) == idle->slot
                ? claim_amount(claim, scene->machine->resources[resource].name) / gpus
                : 0;
        least = least < 0 || each < least ? each : least;
    }
    return least < 0 ? 0 : least;
}

static void keep_amounts(Reservation *reservation, const Match *idle, const Ledger *ledger)
{
    const Machine *machine = ledger->machine;
    int64_t busy_gpus = 0;
    for (size_t i = 0; i < reservation->unit_count; i++) {
        const size_t unit = reservation->units[i];
        busy_gpus += machine_asset_of(machine, unit)->resource == RESOURCE_GPUS &&
                     !ledger_can_give(ledger, unit, idle->request.share_mb);
    }
    for (size_t resource = 0; resource < machine->resource_count; resource++) {
        if (machine->resources[resource].has_assets)
            continue;
        const int64_t coming = busy_gpus ? busy_gpus * freed_with_a_gpu(idle, resource) : 0;
        const int64_t wanted = idle->request.amounts.of[resource];
        reservation->amounts.of[resource] = wanted > coming ? wanted - coming : 0;
    }
}

bool reservation_make(Reservation *reservation, const Scene *scene, const Ledger *ledger,
                      const Demand *demand)
{
    AUTO(Ledger) empty = ledger_of(scene->machine);
    for (size_t slot = 0; slot < scene->machine->slot_count; slot++) {
        if (!scene->machine->slots[slot].partitionable)
            continue;
        AUTO(Match) idle = match_slot(scene, &empty, demand, slot);
        if (idle.miss != MISS_NONE)
            continue;
        *reservation = (Reservation){.demand = demand, .slot = slot, .starts_by = -1};
        if (place_units(&idle, PLACE_SOONEST, ledger, &reservation->units,
                        &reservation->unit_count)) {
            keep_amounts(reservation, &idle, ledger);
            return true;
        }
        reservation_clear(reservation);
    }
    return false;
}

void reservation_apply(const Reservation *reservation, Ledger *ledger)
{
    for (size_t resource = 0; resource < ledger->machine->resource_count; resource++)
        ledger->slots[reservation->slot].used.of[resource] += reservation->amounts.of[resource];
    for (size_t i = 0; i < reservation->unit_count; i++)
        ledger->units[reservation->units[i]].reserved = true;
}

static bool fits_by(const Reservation *reservation, const Scene *scene, int64_t time)
{
    AUTO(Ledger) ledger = ledger_of(scene->machine);
    for (size_t i = 0; i < scene->claim_count; i++)
        if (!scene->claims[i]->ends_by || scene->claims[i]->ends_by > time)
            ledger_add(&ledger, scene->claims[i]);
    AUTO(Match) match = match_slot(scene, &ledger, reservation->demand, reservation->slot);
    return match.miss == MISS_NONE;
}

static int64_t find_start(const Reservation *reservation, const Scene *scene)
{
    int64_t soonest = 0;
    for (size_t i = 0; i < scene->claim_count; i++) {
        const int64_t time = scene->claims[i]->ends_by;
        if (time && (!soonest || time < soonest) && fits_by(reservation, scene, time))
            soonest = time;
    }
    return soonest;
}

bool reservation_outlasts(Reservation *reservation, const Scene *scene, int64_t ends_by)
{
    if (!ends_by)
        return false;
    if (reservation->starts_by < 0)
        reservation->starts_by = find_start(reservation, scene);
    return ends_by <= reservation->starts_by;
}

void reservation_clear(Reservation *reservation)
{
    free(reservation->units);
    *reservation = (Reservation){0};
}
