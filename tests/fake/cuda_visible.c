#include "cuda_visible.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "card.h"
#include "faults.h"

enum {
    FIRST_DRIVER_WITH_SEVERAL_SLICES = 570000,
    PREFIX_LENGTH = sizeof "GPU-" - 1,
};

void visible_clear(Visible *visible)
{
    free(visible->items);
    *visible = (Visible){0};
}

static void add(Visible *list, const Record *device)
{
    *PUSH(list->items, list->count) = device;
}

static long long speed(const Record *card)
{
    return record_number(card, "speed",
                         record_number(card, "sms", 0) * record_number(card, "clock", 0));
}

static int fastest_first(const void *first, const void *second)
{
    const Record *a = *(const Record *const *)first, *b = *(const Record *const *)second;
    if (speed(a) != speed(b))
        return speed(a) > speed(b) ? -1 : 1;
    return (int)card_index(a) - (int)card_index(b);
}

/* What an index counts: the cards that the process can reach. */
static void number_cards(const Machine *machine, Visible *cards)
{
    for (size_t i = 0; i < machine->card_count; i++)
        if (fault_peek(machine->cards[i], "cuInit") == FAULT_NONE)
            add(cards, machine->cards[i]);
    const char *order = getenv("CUDA_DEVICE_ORDER");
    if (cards->items && !(order && text_equal(order, "PCI_BUS_ID")))
        qsort(cards->items, cards->count, sizeof *cards->items, fastest_first);
}

static void add_slices(Visible *list, const Record *card)
{
    for (unsigned slot = 0; slot < card_slots(card); slot++)
        if (card_slice(card, slot))
            add(list, card_slice(card, slot));
}

static const Record *card_by_index(const Visible *cards, const char *entry)
{
    char *end;
    long index = strtol(entry, &end, 10);
    return end != entry && index >= 0 && (size_t)index < cards->count ? cards->items[index] : NULL;
}

static const Record *card_by_prefix(const Visible *cards, const char *prefix)
{
    const Record *found = NULL;
    for (size_t i = 0; i < cards->count; i++) {
        if (!text_after(record_text(cards->items[i], "uuid", ""), prefix))
            continue;
        if (found)
            return NULL;
        found = cards->items[i];
    }
    return found;
}

static bool names_slice(const char *entry, const Record *slice)
{
    AUTO_FREE char *legacy = card_legacy_slice_id(slice);
    const char *uuid = record_text(slice, "uuid", "MIG-") + PREFIX_LENGTH;
    return text_equal(entry, legacy) ||
           (machine_driver_version(slice->machine) >= FIRST_DRIVER_WITH_MIG_UUIDS &&
            text_equal(entry + PREFIX_LENGTH, uuid));
}

static bool is_uuid(const char *entry)
{
    return text_after(entry, "GPU-") || text_after(entry, "MIG-");
}

static const Record *device_by_uuid(const Visible *cards, const char *entry)
{
    if (!is_uuid(entry) || !entry[PREFIX_LENGTH])
        return NULL;
    AUTO(Visible) slices = {0};
    for (size_t i = 0; i < cards->count; i++)
        add_slices(&slices, cards->items[i]);
    for (size_t i = 0; i < slices.count; i++)
        if (names_slice(entry, slices.items[i]))
            return slices.items[i];
    return card_by_prefix(cards, entry);
}

/* A card in MIG mode stands for its first slice, if it has one. */
static const Record *usable_part(const Record *device)
{
    if (!card_in_mig_mode(device))
        return device;
    AUTO(Visible) slices = {0};
    add_slices(&slices, device);
    return slices.count ? slices.items[0] : NULL;
}

static bool read_list(const Visible *cards, const char *list, Visible *named)
{
    AUTO_FREE char *copy = xstrdup(list);
    for (char *rest = copy, *entry; (entry = strsep(&rest, ","));) {
        const Record *device =
            is_uuid(list) ? device_by_uuid(cards, entry) : card_by_index(cards, entry);
        if (!device)
            break;
        device = usable_part(device);
        for (size_t i = 0; i < named->count; i++)
            if (named->items[i] == device)
                return false;
        if (device)
            add(named, device);
    }
    return true;
}

static bool has_same_instance(const Visible *list, const Record *device)
{
    for (size_t i = 0; i < list->count; i++)
        if (card_of(list->items[i]) == card_of(device) &&
            record_number(list->items[i], "gi", 0) == record_number(device, "gi", 0))
            return true;
    return false;
}

static void limit_slices(const Machine *machine, const Visible *named, Visible *visible)
{
    bool several = machine_driver_version(machine) >= FIRST_DRIVER_WITH_SEVERAL_SLICES;
    for (size_t i = 0; i < named->count; i++) {
        const Record *device = named->items[i];
        if (!several && record_is(device, "slice")) {
            visible_clear(visible);
            add(visible, device);
            return;
        }
        if (!has_same_instance(visible, device))
            add(visible, device);
    }
}

bool visible_resolve(const Machine *machine, Visible *visible)
{
    AUTO(Visible) cards = {0};
    AUTO(Visible) named = {0};
    number_cards(machine, &cards);
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (list && !read_list(&cards, list, &named))
        return false;
    for (size_t i = 0; !list && i < cards.count; i++) {
        if (card_in_mig_mode(cards.items[i]))
            add_slices(&named, cards.items[i]);
        else
            add(&named, cards.items[i]);
    }
    limit_slices(machine, &named, visible);
    return true;
}
