#include "sched/slot_types.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { TYPE_LIMIT = 100, SLOT_LIMIT = 4096 };

static bool parse_portion(const char *text, Portion *portion, Error *error)
{
    char *end;
    double value = strtod(text, &end), whole = 1;
    const char *rest = text_skip_blanks(end);
    const bool is_number = isdigit((unsigned char)*text) || *text == '.';
    if (text_equal_nocase(text, "auto") || text_equal_nocase(text, "automatic")) {
        portion->kind = PORTION_AUTO;
    } else if (is_number && !*rest && value < 1e15) {
        portion->kind = PORTION_AMOUNT;
    } else if (is_number && (text_equal(rest, "%") ||
                             (*rest == '/' && text_to_real(text_skip_blanks(rest + 1), &whole)))) {
        whole = *rest == '%' ? 100 : whole;
        if (whole <= 0 || value > whole)
            return error_set(error, "\"%s\" is more than the whole machine", text);
        portion->kind = PORTION_FRACTION;
        value /= whole;
    } else {
        return error_set(error, "\"%s\" is not a share (try 4, 25%%, 1/4 or auto; memory is in MB)",
                         text);
    }
    portion->value = value;
    return true;
}

/* HTCondor reads only the first letter of its own resources. Swap is not booked here. */
static bool find_named(const Machine *machine, const char *name, size_t *resource, Error *error)
{
    static const struct {
        const char *word;
        size_t resource;
    } words[] = {{"cpus", RESOURCE_CPUS},     {"cores", RESOURCE_CPUS},
                 {"memory", RESOURCE_MEMORY}, {"ram", RESOURCE_MEMORY},
                 {"disk", RESOURCE_DISK},     {"gpus", RESOURCE_GPUS},
                 {"swap", RESOURCE_LIMIT},    {"virtualmemory", RESOURCE_LIMIT}};
    if (machine_find_resource(machine, name, resource))
        return true;
    for (size_t i = 0; *name && i < COUNT_OF(words); i++) {
        *resource = words[i].resource;
        if (text_after_nocase(words[i].word, name))
            return true;
    }
    return error_set(error, "\"%s\" is not a resource (MACHINE_RESOURCE_%s would declare it)", name,
                     name);
}

static bool parse_named(SlotType *type, const char *item, const Machine *machine, bool *stated,
                        Error *error)
{
    const char *value = strchr(item, '=') + 1;
    const char *constraint = strchr(value, ':');
    AUTO_FREE char *name = text_trimmed(item, (size_t)(value - 1 - item));
    AUTO_FREE char *share = text_trimmed(value, strcspn(value, ":"));
    size_t resource;
    if (!find_named(machine, name, &resource, error))
        return false;
    if (resource == RESOURCE_LIMIT)
        return true;
    if (constraint && resource < RESOURCE_GPUS)
        return error_set(error, "%s: only a resource with ids can have a constraint", name);
    Portion *portion = &type->portions[resource];
    stated[resource] = true;
    expr_unref(TAKE(portion->constraint));
    if (constraint && !(portion->constraint = expr_parse(constraint + 1, SYNTAX_OLD, error)))
        return error_wrap(error, "%s", name);
    return parse_portion(share, portion, error) || error_wrap(error, "%s", name);
}

/* Commas and line breaks part the items, except inside a constraint's brackets or strings. */
static size_t item_length(const char *text)
{
    int depth = 0;
    bool quoted = false;
    size_t length = 0;
    for (; text[length]; length++) {
        const char character = text[length];
        quoted ^= character == '"';
        if (!quoted && !depth && (character == ',' || character == '\n'))
            break;
        if (!quoted)
            depth += (strchr("({[", character) != NULL) - (strchr(")}]", character) != NULL);
    }
    return length;
}

/* "cpus=2 gpus=1" is two items. */
static void split_items(const char *text, StrList *items)
{
    while (*text) {
        const size_t length = item_length(text);
        AUTO_FREE char *item = text_trimmed(text, length);
        const bool several = !strchr(item, ':') && strchr(item, '=') != strrchr(item, '=');
        strlist_split(items, item, several ? TEXT_BLANKS : "");
        text += length + (text[length] != '\0');
    }
}

static bool parse_type(SlotType *type, const char *text, const Machine *machine, Error *error)
{
    AUTO(StrList) items = {0};
    split_items(text, &items);
    bool stated[RESOURCE_LIMIT] = {false};
    Portion rest = {PORTION_AUTO};
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        if (!(strchr(item, '=') ? parse_named(type, item, machine, stated, error)
                                : parse_portion(item, &rest, error)))
            return false;
        if (rest.kind == PORTION_AMOUNT)
            return error_set(error, "say what %s counts, as in cpus=%s", item, item);
    }
    for (size_t i = 0; i < machine->resource_count; i++)
        if (!stated[i])
            type->portions[i] = rest;
    return true;
}

static bool read_type(SlotTypes *types, int64_t number, const Config *config,
                      const Machine *machine, Error *error)
{
    AUTO_FREE char *count_knob = xasprintf("NUM_SLOTS_TYPE_%d", (int)number);
    int64_t count = 0;
    if (!config_int(config, count_knob, 0, SLOT_LIMIT, &count, error))
        return false;
    if (!count)
        return true;
    AUTO_FREE char *knob = xasprintf("SLOT_TYPE_%d", (int)number);
    AUTO_FREE char *partitionable_knob = xasprintf("%s_PARTITIONABLE", knob);
    AUTO_FREE char *text = NULL;
    SlotType *type = PUSH(types->items, types->count);
    *type = (SlotType){.number = number, .count = count};
    if (!config_string(config, knob, &text, error) ||
        !config_bool(config, partitionable_knob, &type->partitionable, error))
        return false;
    return parse_type(type, text ? text : "", machine, error) || config_wrap(config, knob, error);
}

bool slot_types_read(SlotTypes *types, const Config *config, const Machine *machine, Error *error)
{
    for (int64_t number = 1; number <= TYPE_LIMIT; number++)
        if (!read_type(types, number, config, machine, error))
            return false;
    if (types->count)
        return true;
    int64_t count = 0;
    if (!config_int(config, "NUM_SLOTS", 0, machine->totals.of[RESOURCE_CPUS], &count, error))
        return false;
    SlotType *type = PUSH(types->items, types->count);
    *type = (SlotType){.count = count ? count : 1, .partitionable = true};
    return config_bool(config, "SLOT_TYPE_0_PARTITIONABLE", &type->partitionable, error);
}

void slot_types_clear(SlotTypes *types)
{
    for (size_t i = 0; i < types->count; i++)
        for (size_t j = 0; j < RESOURCE_LIMIT; j++)
            expr_unref(types->items[i].portions[j].constraint);
    free(types->items);
    *types = (SlotTypes){0};
}
