#include "sched/floor.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "classad/eval.h"
#include "classad/work.h"
#include "job/attributes.h"
#include "job/policy.h"
#include "sched/give_way.h"
#include "sched/signature.h"

/* Once trying cards has cost so much, the rest are taken to suit. */
enum { CARD_STEP_LIMIT = 2000 };

static bool is_plain(const Ad *job, const char *name)
{
    const Expr *expr = ad_get(job, name);
    return !expr || expr_is_literal(expr);
}

static int64_t plain_amount(const Ad *job, const char *name)
{
    return is_plain(job, name) ? (int64_t)ceil(fmin(fmax(ad_real(job, name, 0), 0), 1e18)) : 0;
}

static uint64_t bit_of(size_t asset)
{
    return UINT64_C(1) << asset % 64;
}

typedef struct {
    const Ad *job;
    const Ad *card;
    bool reads_more; /* than what is fixed for that job and card */
} Reading;

static void note_property(ReferenceScope scope, const char *name, void *context)
{
    Reading *reading = context;
    const bool is_bound = text_after_nocase(name, "GPUsMin") || text_after_nocase(name, "GPUsMax");
    reading->reads_more |= scope != SCOPE_EITHER || !(is_bound ? is_plain(reading->job, name)
                                                               : ad_get(reading->card, name) &&
                                                                     is_plain(reading->card, name));
}

static bool never_meets_require_gpus(const Machine *machine, const Share *share, const Ad *job)
{
    const Expr *required = ad_get(job, ATTR_REQUIRE_GPUS);
    if (!required)
        return false;
    Reading reading = {job, machine->assets[share->asset].properties};
    expr_references(required, note_property, &reading);
    AUTO(Eval) eval = {0};
    return !reading.reads_more && !value_is_true(eval_within(&eval, required, reading.card,
                                                             machine->slots[share->slot].ad, job));
}

static void note_alias(ReferenceScope scope, const char *name, void *context)
{
    Reading *reading = context;
    const bool is_jobs = scope != SCOPE_TARGET && ad_get(reading->job, name);
    reading->reads_more |= is_jobs ? !is_plain(reading->job, name)
                                   : !signature_name_steers(name) || !is_plain(reading->card, name);
}

/* By a clause such as CUDACapability >= 8. The others read what is left in the slot. */
static bool never_meets_requirements(const Share *share, const Ad *job)
{
    const Expr *requirements = ad_get(job, ATTR_REQUIREMENTS);
    size_t count = 0;
    AUTO_FREE const Expr **clauses = requirements ? expr_clauses(requirements, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        Reading reading = {job, share->as_card};
        expr_references(clauses[i], note_alias, &reading);
        AUTO(Eval) eval = {0};
        if (!reading.reads_more && !value_is_true(eval_expr(&eval, clauses[i], job, reading.card)))
            return true;
    }
    return false;
}

static bool never_suits(const Machine *machine, const Share *share, const Demand *demand)
{
    return never_meets_require_gpus(machine, share, demand->job) ||
           (demand->steers && never_meets_requirements(share, demand->job));
}

static uint64_t cards_for(const Machine *machine, const Demand *demand)
{
    if (demand->changes || (!demand->steers && !ad_get(demand->job, ATTR_REQUIRE_GPUS)))
        return UINT64_MAX;
    const uint64_t before = work_done();
    uint64_t cards = 0;
    for (size_t i = 0; i < machine->share_count; i++) {
        const Share *share = &machine->shares[i];
        if (share->slot != NO_SLOT && share->first_in_slot == i &&
            machine->assets[share->asset].resource == RESOURCE_GPUS &&
            (work_done() - before > CARD_STEP_LIMIT || !never_suits(machine, share, demand)))
            cards |= bit_of(share->asset);
    }
    return cards;
}

Least floor_least_of(const Machine *machine, const Demand *demand)
{
    const Ad *job = demand->job;
    const int64_t time_limit = demand->changes ? 1 : policy_longest_run(job);
    Least least = {.time_limit = MAX(time_limit, 0), .preemptible = demand->preemptible};
    for (size_t i = 0; i < machine->resource_count; i++)
        least.amounts.of[i] = plain_amount(job, machine->resources[i].request);
    least.amounts.of[RESOURCE_CPUS] = MAX(least.amounts.of[RESOURCE_CPUS], 1);
    if (!demand_may_want_gpus(demand))
        return least;
    if (!least.amounts.of[RESOURCE_GPUS] || !is_plain(job, ATTR_ALLOT_SHARE_MB)) {
        least.asks = ASKS_UNKNOWN;
        least.amounts.of[RESOURCE_GPUS] = 0;
        return least;
    }
    least.share_mb = plain_amount(job, ATTR_ALLOT_SHARE_MB);
    least.asks = least.share_mb ? ASKS_SHARES : ASKS_WHOLE_GPUS;
    least.cards = cards_for(machine, demand);
    return least;
}

void floor_add(Floor *floor, const Least *least, int64_t in_line_since)
{
    Least *lowest = &floor->of[least->asks];
    if (!floor->has[least->asks])
        *lowest = *least;
    floor->has[least->asks] = true;
    for (size_t i = 0; i < RESOURCE_LIMIT; i++)
        lowest->amounts.of[i] = MIN(lowest->amounts.of[i], least->amounts.of[i]);
    lowest->share_mb = MIN(lowest->share_mb, least->share_mb);
    lowest->cards |= least->cards;
    if (least->time_limit && (!floor->time_limit || least->time_limit < floor->time_limit))
        floor->time_limit = least->time_limit;
    floor->in_line_since = MAX(floor->in_line_since, in_line_since);
    floor->preemptible |= least->preemptible;
}

static int64_t left_for(const Least *least, const Ledger *ledger, size_t slot, size_t resource)
{
    const Machine *machine = ledger->machine;
    if (!machine->resources[resource].has_assets)
        return ledger_left(ledger, slot, resource);
    int64_t count = 0;
    for (size_t i = 0; i < machine->share_count; i++)
        count += machine_share_is_in(machine, i, slot, resource) &&
                 (resource != RESOURCE_GPUS || least->cards & bit_of(machine->shares[i].asset)) &&
                 ledger_can_give(ledger, i, least->share_mb);
    return count;
}

static bool fits_in_slot(const Least *least, const Ledger *ledger, size_t slot)
{
    const Machine *machine = ledger->machine;
    if (!machine->slots[slot].partitionable && ledger->slots[slot].claims)
        return false;
    for (size_t i = 0; i < machine->resource_count; i++)
        if (least->amounts.of[i] && least->amounts.of[i] > left_for(least, ledger, slot, i))
            return false;
    return true;
}

static bool fits(const Floor *floor, Asks asks, const Ledger *ledger)
{
    for (size_t slot = 0; floor->has[asks] && slot < ledger->machine->slot_count; slot++)
        if (fits_in_slot(&floor->of[asks], ledger, slot))
            return true;
    return false;
}

bool floor_may_want_gpus(const Floor *floor)
{
    return floor->has[ASKS_WHOLE_GPUS] || floor->has[ASKS_SHARES] || floor->has[ASKS_UNKNOWN];
}

bool floor_fits_with_gpus(const Floor *floor, const Ledger *ledger)
{
    return fits(floor, ASKS_WHOLE_GPUS, ledger) || fits(floor, ASKS_SHARES, ledger) ||
           fits(floor, ASKS_UNKNOWN, ledger);
}

bool floor_fits(const Floor *floor, const Ledger *ledger)
{
    return fits(floor, ASKS_NO_GPUS, ledger) || floor_fits_with_gpus(floor, ledger);
}
