#include "classad/ad.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "classad/node.h"

typedef struct {
    Expr *expr;
    uint32_t hash;
    char name[];
} Attribute;

/* A queue holds an ad for each job, so this and a few attributes each fit malloc's smallest block,
 * which a general hash table's bookkeeping would outweigh. */
struct Ad {
    uint32_t references;
    uint32_t count;
    Ad *parent;
    /* In order, with room for capacity_for(count). In an ad too large to search, that is followed
     * by an index of twice as many slots, each 0 or a position plus 1. */
    Attribute **attributes;
};

enum { FIRST_CAPACITY = 3, LARGEST_SEARCHED = 8 };

static size_t capacity_for(size_t count)
{
    if (count <= FIRST_CAPACITY)
        return FIRST_CAPACITY;
    return count <= LARGEST_SEARCHED ? LARGEST_SEARCHED : 2U << (31 - __builtin_clz(count - 1));
}

static bool is_named(const Attribute *attribute, const char *name, uint32_t hash)
{
    return attribute->hash == hash && text_equal_nocase(attribute->name, name);
}

/* The slot that holds the name, or else the empty one where it belongs. */
static uint32_t *index_slot(const Ad *ad, const char *name, uint32_t hash)
{
    const size_t capacity = capacity_for(ad->count);
    const size_t mask = 2 * capacity - 1;
    uint32_t *index = (uint32_t *)&ad->attributes[capacity];
    size_t slot = hash & mask;
    while (index[slot] && !is_named(ad->attributes[index[slot] - 1], name, hash))
        slot = (slot + 1) & mask;
    return &index[slot];
}

static void add_to_index(Ad *ad, size_t position)
{
    const Attribute *attribute = ad->attributes[position];
    if (ad->count > LARGEST_SEARCHED)
        *index_slot(ad, attribute->name, attribute->hash) = position + 1;
}

/* Fits the array to the count, and indexes its first `filled` attributes. */
static void lay_out(Ad *ad, size_t filled)
{
    const size_t capacity = capacity_for(ad->count);
    const size_t index_size = ad->count > LARGEST_SEARCHED ? 2 * capacity * sizeof(uint32_t) : 0;
    ad->attributes = xrealloc(ad->attributes, 1, capacity * sizeof *ad->attributes + index_size);
    memset(&ad->attributes[capacity], 0, index_size);
    for (size_t i = 0; i < filled; i++)
        add_to_index(ad, i);
}

static Attribute **find_own(const Ad *ad, const char *name, uint32_t hash)
{
    if (ad->count > LARGEST_SEARCHED) {
        const uint32_t slot = *index_slot(ad, name, hash);
        return slot ? &ad->attributes[slot - 1] : NULL;
    }
    for (size_t i = 0; i < ad->count; i++)
        if (is_named(ad->attributes[i], name, hash))
            return &ad->attributes[i];
    return NULL;
}

static void attribute_free(Attribute *attribute)
{
    expr_unref(attribute->expr);
    free(attribute);
}

Ad *ad_new(void)
{
    return ad_new_child(NULL);
}

Ad *ad_new_child(const Ad *parent)
{
    Ad *ad = NEW(Ad);
    ad->references = 1;
    ad->parent = ad_ref(parent);
    return ad;
}

Ad *ad_copy(const Ad *ad)
{
    Ad *copy = ad_new_child(ad->parent);
    for (AdEntry entry = {0}; ad_next_own(ad, &entry);)
        ad_set(copy, entry.name, expr_ref(entry.expr));
    return copy;
}

Ad *ad_flatten(const Ad *ad)
{
    Ad *copy = ad_new();
    ad_update(copy, ad);
    return copy;
}

Ad *ad_ref(const Ad *ad)
{
    Ad *shared = (Ad *)ad;
    if (shared)
        shared->references++;
    return shared;
}

void ad_unref(Ad *ad)
{
    if (!ad || --ad->references)
        return;
    for (size_t i = 0; i < ad->count; i++)
        attribute_free(ad->attributes[i]);
    ad_unref(ad->parent);
    free(ad->attributes);
    free(ad);
}

void ad_set_parent(Ad *ad, const Ad *parent)
{
    OWNED(Ad) *former = ad->parent;
    ad->parent = ad_ref(parent);
}

const Ad *ad_parent(const Ad *ad)
{
    return ad->parent;
}

void ad_set(Ad *ad, const char *name, Expr *expr)
{
    const uint32_t hash = name_hash(name);
    Attribute **present = find_own(ad, name, hash);
    if (present) {
        OWNED(Expr) *former = (*present)->expr;
        (*present)->expr = expr;
        return;
    }
    const size_t name_size = strlen(name) + 1;
    const size_t size = offsetof(Attribute, name) + name_size;
    Attribute *attribute = xrealloc(NULL, 1, size < sizeof *attribute ? sizeof *attribute : size);
    attribute->expr = expr;
    attribute->hash = hash;
    memcpy(attribute->name, name, name_size);

    const size_t position = ad->count++;
    if (!ad->attributes || position == capacity_for(position))
        lay_out(ad, position);
    ad->attributes[position] = attribute;
    add_to_index(ad, position);
}

void ad_set_string(Ad *ad, const char *name, const char *value)
{
    ad_set(ad, name, expr_string(value));
}

void ad_set_int(Ad *ad, const char *name, int64_t value)
{
    ad_set(ad, name, expr_int(value));
}

void ad_set_real(Ad *ad, const char *name, double value)
{
    ad_set(ad, name, expr_real(value));
}

void ad_set_bool(Ad *ad, const char *name, bool value)
{
    ad_set(ad, name, expr_bool(value));
}

bool ad_remove(Ad *ad, const char *name)
{
    Attribute **place = find_own(ad, name, name_hash(name));
    if (!place)
        return false;
    attribute_free(*place);
    ad->count--;
    memmove(place, place + 1, (size_t)(&ad->attributes[ad->count] - place) * sizeof *place);
    lay_out(ad, ad->count);
    return true;
}

void ad_update(Ad *ad, const Ad *changes)
{
    if (changes && changes->parent)
        ad_update(ad, changes->parent);
    for (AdEntry entry = {0}; ad_next_own(changes, &entry);)
        ad_set(ad, entry.name, expr_ref(entry.expr));
}

const Expr *ad_find(const Ad *ad, const char *name, uint32_t hash)
{
    for (; ad; ad = ad->parent) {
        Attribute **place = find_own(ad, name, hash);
        if (place)
            return (*place)->expr;
    }
    return NULL;
}

const Expr *ad_get(const Ad *ad, const char *name)
{
    return ad_find(ad, name, name_hash(name));
}

const Expr *ad_get_own(const Ad *ad, const char *name)
{
    Attribute **place = ad ? find_own(ad, name, name_hash(name)) : NULL;
    return place ? (*place)->expr : NULL;
}

const char *ad_string(const Ad *ad, const char *name, const char *fallback)
{
    const char *string = expr_as_string(ad_get(ad, name));
    return string ? string : fallback;
}

size_t ad_count(const Ad *ad)
{
    return ad ? ad->count : 0;
}

bool ad_equal(const Ad *a, const Ad *b)
{
    for (AdEntry entry = {0}; ad_next(a, &entry);)
        if (!expr_equal(entry.expr, ad_get(b, entry.name)))
            return false;
    for (AdEntry entry = {0}; ad_next(b, &entry);)
        if (!ad_get(a, entry.name))
            return false;
    return true;
}

/* Counts down *position from the oldest parent's first attribute, and names the ad that has it. */
static const Ad *holder_at(const Ad *ad, size_t *position)
{
    if (!ad)
        return NULL;
    const Ad *holder = holder_at(ad->parent, position);
    if (holder)
        return holder;
    if (*position < ad->count)
        return ad;
    *position -= ad->count;
    return NULL;
}

bool ad_next(const Ad *ad, AdEntry *entry)
{
    for (;;) {
        size_t position = entry->position++;
        const Ad *holder = holder_at(ad, &position);
        if (!holder)
            return false;
        const Attribute *attribute = holder->attributes[position];
        if (ad_find(holder->parent, attribute->name, attribute->hash))
            continue;
        Attribute **overriding = NULL;
        for (; ad != holder && !overriding; ad = ad->parent)
            overriding = find_own(ad, attribute->name, attribute->hash);
        entry->name = attribute->name;
        entry->expr = overriding ? (*overriding)->expr : attribute->expr;
        return true;
    }
}

bool ad_next_own(const Ad *ad, AdEntry *entry)
{
    if (entry->position >= ad_count(ad))
        return false;
    const Attribute *attribute = ad->attributes[entry->position++];
    entry->name = attribute->name;
    entry->expr = attribute->expr;
    return true;
}

static int alphabetically(const void *a, const void *b)
{
    return strcasecmp(((const AdEntry *)a)->name, ((const AdEntry *)b)->name);
}

static int shortest_first(const void *a, const void *b)
{
    const size_t a_length = strlen(((const AdEntry *)a)->name);
    const size_t b_length = strlen(((const AdEntry *)b)->name);
    if (a_length == b_length)
        return alphabetically(a, b);
    return a_length < b_length ? -1 : 1;
}

AdEntry *ad_sorted(const Ad *ad, AdOrder order, size_t *count)
{
    AdEntry *entries = NULL;
    *count = 0;
    for (AdEntry entry = {0}; ad_next(ad, &entry);)
        *PUSH(entries, *count) = entry;
    if (entries)
        qsort(entries, *count, sizeof *entries,
              order == ORDER_ALPHABETICAL ? alphabetically : shortest_first);
    return entries;
}
