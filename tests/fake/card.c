#include "card.h"

#include <stdlib.h>
#include <string.h>

const Record *card_of(const Record *device)
{
    return record_is(device, "slice") ? record_linked(device, "of") : device;
}

/* Reads a number and the separator after it. */
static unsigned take_number(const char **text, int base)
{
    char *end;
    unsigned number = (unsigned)strtoul(*text, &end, base);
    *text = *end ? end + 1 : end;
    return number;
}

BusAddress card_address(const Record *card)
{
    const char *text = record_text(card, "pci", "");
    BusAddress address;
    address.domain = take_number(&text, 16);
    address.bus = take_number(&text, 16);
    address.device = take_number(&text, 16);
    address.function = take_number(&text, 16);
    return address;
}

void card_capability(const Record *card, int *major, int *minor)
{
    const char *text = record_text(card, "capability", "");
    *major = (int)take_number(&text, 10);
    *minor = (int)take_number(&text, 10);
}

unsigned card_index(const Record *card)
{
    unsigned index = 0;
    while (card->machine->cards[index] != card)
        index++;
    return index;
}

bool card_in_mig_mode(const Record *card)
{
    return record_says(card, "mig", "on");
}

const Record *card_slice(const Record *card, unsigned slot)
{
    if (!card_in_mig_mode(card))
        return NULL;
    for (const Record *slice = NULL; (slice = machine_next(card->machine, "slice", slice));)
        if (card_of(slice) == card && record_number(slice, "slot", 0) == slot)
            return slice;
    return NULL;
}

unsigned card_slots(const Record *card)
{
    return record_text(card, "mig", NULL) ? (unsigned)record_number(card, "slots", 7) : 0;
}

char *card_legacy_slice_id(const Record *slice)
{
    return xasprintf("MIG-%s/%lld/%lld", record_text(card_of(slice), "uuid", ""),
                     record_number(slice, "gi", 0), record_number(slice, "ci", 0));
}

void card_uuid_bytes(const Record *device, unsigned char bytes[16])
{
    memset(bytes, 0, 16);
    const char *digits = strchr(record_text(device, "uuid", ""), '-');
    for (size_t i = 0; i < 16 && digits && digits[0] && digits[1]; i++, digits += 2) {
        digits += *digits == '-';
        bytes[i] = (unsigned char)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
}
