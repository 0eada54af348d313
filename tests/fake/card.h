/* What the fake libraries all need to know of a described card or MIG slice. */
#pragma once

#include "machine.h"

enum { FIRST_DRIVER_WITH_MIG_UUIDS = 470042 };

typedef struct {
    unsigned domain, bus, device, function;
} BusAddress;

/* A slice's card; a card itself. */
const Record *card_of(const Record *device);
BusAddress card_address(const Record *card);
void card_capability(const Record *card, int *major, int *minor);
/* Its place in the order of bus addresses. */
unsigned card_index(const Record *card);
bool card_in_mig_mode(const Record *card);
/* The slice in that slot of a card in MIG mode, or NULL. */
const Record *card_slice(const Record *card, unsigned slot);
unsigned card_slots(const Record *card);
/* MIG-GPU-UUID/GI/CI, as older drivers name a slice. The caller frees it. */
char *card_legacy_slice_id(const Record *slice);
/* The 16 bytes that the device's id spells. */
void card_uuid_bytes(const Record *device, unsigned char bytes[16]);
