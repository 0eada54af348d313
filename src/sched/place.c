#include "sched/place.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef struct {
    const Match *match;
    const Ledger *ledger;
    PlaceWhen when;
    size_t wanted;
    size_t slice_limit;
} Choice;

/* What a set of cards is judged by, weightiest first. Less is better. */
typedef enum {
    COST_WAITING,
    COST_RANK,
    COST_SLICES,
    COST_OTHER_MODELS,
    COST_WORST_LINK,
    COST_UNSHARED, /* a sharing job leaves whole cards whole */
    COST_MEMORY,   /* the smallest that suffices */
    COST_ALL_LINKS,
    COST_COUNT
} Criterion;

typedef struct {
    double of[COST_COUNT];
} Cost;

static bool is_cheaper(const Cost *a, const Cost *b)
{
    for (size_t i = 0; i < COST_COUNT; i++)
        if (a->of[i] != b->of[i])
            return a->of[i] < b->of[i];
    return false;
}

static const Asset *card_of(const Choice *choice, size_t unit)
{
    return machine_asset_of(choice->ledger->machine, unit);
}

static bool is_candidate(const Choice *choice, size_t unit, size_t resource)
{
    if (!choice->match->suitable[unit] || card_of(choice, unit)->resource != resource)
        return false;
    return choice->when == PLACE_NOW
               ? ledger_can_give(choice->ledger, unit, choice->match->request.share_mb)
               : ledger_in_service(choice->ledger, unit);
}

static Vendor vendor_of(const Asset *card)
{
    return card->device ? card->device->vendor : VENDOR_NVIDIA;
}

static bool same_model(const Asset *a, const Asset *b)
{
    return !a->device || !b->device || !a->device->properties.name ||
           text_equal(a->device->properties.name, b->device->properties.name);
}

/* Of busy cards, the one with the least shared memory drains first. */
static double waiting_cost(const Choice *choice, size_t unit)
{
    const UnitUse *use = &choice->ledger->units[unit];
    if (ledger_can_give(choice->ledger, unit, choice->match->request.share_mb))
        return 0;
    return 1e12 + (use->taken || use->reserved ? 1e9 : (double)use->shared_mb);
}

/* False if the unit cannot join the set. Otherwise adds to the set's cost. */
static bool try_adding(const Choice *choice, const size_t *set, size_t count, size_t unit,
                       Cost *cost)
{
    const Asset *card = card_of(choice, unit);
    size_t slices = asset_is_slice(card);
    for (size_t i = 0; i < count; i++) {
        const Asset *member = card_of(choice, set[i]);
        if (member == card || vendor_of(member) != vendor_of(card))
            return false;
        slices += asset_is_slice(member);
        const LinkKind link =
            card->device && member->device ? device_link(card->device, member->device) : LINK_NONE;
        const double distance = LINK_DIRECT - link;
        if (distance > cost->of[COST_WORST_LINK])
            cost->of[COST_WORST_LINK] = distance;
        cost->of[COST_ALL_LINKS] += distance;
    }
    const int64_t shared_mb = choice->ledger->units[unit].shared_mb;
    cost->of[COST_WAITING] += waiting_cost(choice, unit);
    cost->of[COST_RANK] -= choice->match->ranks[unit];
    cost->of[COST_SLICES] += choice->wanted > 1 && asset_is_slice(card);
    cost->of[COST_OTHER_MODELS] += count && !same_model(card, card_of(choice, set[0]));
    cost->of[COST_UNSHARED] += choice->match->request.share_mb && !shared_mb;
    /* A card whose memory is unknown may be the largest. */
    cost->of[COST_MEMORY] += card->memory_mb ? (double)(card->memory_mb - shared_mb) : 1e9;
    return slices <= choice->slice_limit;
}

/* Adds the cheapest unit that can join the set. */
static bool grow(const Choice *choice, size_t *set, size_t count, Cost *cost)
{
    bool found = false;
    Cost best = *cost;
    for (size_t unit = 0; unit < choice->ledger->machine->unit_count; unit++) {
        Cost with_it = *cost;
        if (is_candidate(choice, unit, RESOURCE_GPUS) &&
            try_adding(choice, set, count, unit, &with_it) &&
            (!found || is_cheaper(&with_it, &best))) {
            found = true;
            best = with_it;
            set[count] = unit;
        }
    }
    *cost = best;
    return found;
}

/* Grows a set from each card in turn, which finds the best one wherever links form groups. */
static bool choose_gpus(const Choice *choice, size_t *chosen)
{
    AUTO_FREE size_t *set = xcalloc(choice->wanted, sizeof *set);
    bool found = false;
    Cost best = {0};
    for (size_t first = 0; first < choice->ledger->machine->unit_count; first++) {
        Cost cost = {0};
        if (!is_candidate(choice, first, RESOURCE_GPUS) ||
            !try_adding(choice, set, 0, first, &cost))
            continue;
        size_t count = 1;
        set[0] = first;
        while (count < choice->wanted && grow(choice, set, count, &cost))
            count++;
        if (count == choice->wanted && (!found || is_cheaper(&cost, &best))) {
            found = true;
            best = cost;
            memcpy(chosen, set, count * sizeof *set);
        }
    }
    return found;
}

static bool names_mig(const Expr *expr)
{
    AUTO_FREE char *text = expr ? expr_text(expr, SYNTAX_OLD) : NULL;
    return text && strstr(text, "MIG");
}

/* Most drivers show a process one slice only, so several are given only to a job that names MIG.
 * Others get a slice beside whole cards only where the slot has too few of those. */
static size_t slice_limit_of(const Choice *choice)
{
    const Machine *machine = choice->ledger->machine;
    size_t whole = 0, slices = 0;
    for (size_t i = 0; choice->wanted > 1 && i < machine->unit_count; i++) {
        const Asset *card = card_of(choice, i);
        if (!choice->match->suitable[i] || card->resource != RESOURCE_GPUS)
            continue;
        bool repeated = false;
        for (size_t j = 0; machine->units[i].share && j < i; j++)
            repeated |= choice->match->suitable[j] && card_of(choice, j) == card;
        slices += asset_is_slice(card);
        whole += !asset_is_slice(card) && !repeated;
    }
    if (!slices)
        return 1;
    if (names_mig(match_test_expr(choice->match, TEST_REQUIRE_GPUS)) ||
        names_mig(match_test_expr(choice->match, TEST_REQUIREMENTS)))
        return choice->wanted;
    return whole < choice->wanted;
}

static int compare_units(const void *a, const void *b)
{
    const size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

/* A site's own assets are all alike: free ones first, in their order. */
static bool choose_others(const Choice *choice, size_t resource, size_t *units, size_t *count)
{
    const Machine *machine = choice->ledger->machine;
    const bool takes_all = !machine->slots[choice->match->slot].partitionable;
    int64_t missing = choice->match->request.amounts.of[resource];
    for (int busy = 0; busy < 2; busy++) {
        for (size_t i = 0; i < machine->unit_count && (missing > 0 || takes_all); i++) {
            if (is_candidate(choice, i, resource) &&
                ledger_can_give(choice->ledger, i, 0) != busy) {
                units[(*count)++] = i;
                missing--;
            }
        }
    }
    return missing <= 0;
}

bool place_units(const Match *match, PlaceWhen when, const Ledger *ledger, size_t **units,
                 size_t *count)
{
    const Machine *machine = ledger->machine;
    Choice choice = {match, ledger, when, (size_t)match->request.amounts.of[RESOURCE_GPUS]};
    choice.slice_limit = slice_limit_of(&choice);
    *units = xcalloc(machine->unit_count + 1, sizeof **units);
    if (choice.wanted && !choose_gpus(&choice, *units))
        return false;
    *count = choice.wanted;

    /* As in HTCondor, a job in a static slot has all of it. */
    Cost cost = {0};
    while (!machine->slots[match->slot].partitionable && grow(&choice, *units, *count, &cost))
        ++*count;
    qsort(*units, *count, sizeof **units, compare_units);

    for (size_t resource = RESOURCE_GPUS + 1; resource < machine->resource_count; resource++)
        if (machine->resources[resource].has_assets &&
            !choose_others(&choice, resource, *units, count))
            return false;
    return true;
}
