#include "doctor/card_list.h"

#include <stdlib.h>

int64_t card_list_find(const CardList *list, const Device *device)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == device)
            return (int64_t)i;
    return DEVICE_UNKNOWN;
}

bool card_list_add(CardList *list, const Device *device)
{
    if (card_list_find(list, device) != DEVICE_UNKNOWN)
        return false;
    *PUSH(list->items, list->count) = device;
    return true;
}

void card_list_add_all(CardList *list, const CardList *more)
{
    for (size_t i = 0; i < more->count; i++)
        card_list_add(list, more->items[i]);
}

size_t card_list_shared(const CardList *list, const CardList *other)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += card_list_find(other, list->items[i]) != DEVICE_UNKNOWN;
    return count;
}

void card_list_clear(CardList *list)
{
    free(list->items);
    *list = (CardList){0};
}
