#include "machine.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

enum { DESCRIPTION_LIMIT = 16 << 20 };

static char *folder;
static const Machine *_Atomic latest;

/* At load time, since LD_LIBRARY_PATH may be relative to a folder that the process leaves. */
__attribute__((constructor)) static void find_folder(void)
{
    Dl_info library;
    if (!dladdr(&folder, &library))
        abort();
    AUTO_FREE char *parent = path_parent(library.dli_fname);
    folder = realpath(parent, NULL);
}

const char *machine_folder(void)
{
    return folder;
}

/* Blanks part words, except between double quotes; a backslash keeps the next character. */
static void split_words(const char *line, StrList *words)
{
    for (line = text_skip_blanks(line); *line && *line != '#'; line = text_skip_blanks(line)) {
        AUTO(Buf) word = {0};
        for (bool quoted = false; *line && (quoted || !strchr(TEXT_BLANKS, *line)); line++) {
            if (*line == '"')
                quoted = !quoted;
            else
                buf_add_char(&word, *line == '\\' && line[1] ? *++line : *line);
        }
        strlist_adopt(words, buf_take(&word));
    }
}

static int by_bus_address(const void *a, const void *b)
{
    return strcasecmp(record_text(*(const Record *const *)a, "pci", ""),
                      record_text(*(const Record *const *)b, "pci", ""));
}

static Machine *parse(char *text)
{
    Machine *machine = NEW(Machine);
    machine->text = text;
    AUTO(StrList) lines = {0};
    strlist_split(&lines, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        Record record = {.machine = machine};
        split_words(lines.items[i], &record.words);
        if (record.words.count >= 2)
            *PUSH(machine->records, machine->count) = record;
        else
            strlist_clear(&record.words);
    }
    machine->driver = machine_next(machine, "driver", NULL);
    for (const Record *card = NULL; (card = machine_next(machine, "gpu", card));)
        *PUSH(machine->cards, machine->card_count) = card;
    if (machine->cards)
        qsort(machine->cards, machine->card_count, sizeof *machine->cards, by_bus_address);
    return machine;
}

const Machine *machine_now(void)
{
    AUTO_FREE char *path = path_join(folder, "machine");
    AUTO(Buf) text = {0};
    if (!file_read(path, &text, DESCRIPTION_LIMIT, NULL))
        buf_clear(&text);
    const Machine *known = latest;
    if (known && text_equal(known->text, buf_text(&text)))
        return known;
    Machine *machine = parse(buf_take(&text));
    machine->earlier = atomic_exchange(&latest, machine);
    return machine;
}

const Record *machine_find(const Machine *machine, const char *label)
{
    for (size_t i = 0; i < machine->count; i++)
        if (text_equal(record_label(&machine->records[i]), label))
            return &machine->records[i];
    return NULL;
}

const Record *machine_next(const Machine *machine, const char *kind, const Record *previous)
{
    for (size_t i = previous ? previous - machine->records + 1 : 0; i < machine->count; i++)
        if (record_is(&machine->records[i], kind))
            return &machine->records[i];
    return NULL;
}

static long dotted_version(const char *text, long minor_weight)
{
    char *rest;
    long major = strtol(text, &rest, 10);
    return major * 1000 + (*rest == '.' ? strtol(rest + 1, NULL, 10) * minor_weight : 0);
}

long machine_driver_version(const Machine *machine)
{
    return dotted_version(record_text(machine->driver, "version", ""), 1);
}

int machine_cuda_version(const Machine *machine)
{
    return (int)dotted_version(record_text(machine->driver, "cuda", ""), 10);
}

const char *record_label(const Record *record)
{
    return record->words.items[1];
}

bool record_is(const Record *record, const char *kind)
{
    return text_equal(record->words.items[0], kind);
}

const char *record_text(const Record *record, const char *key, const char *fallback)
{
    for (size_t i = 2; record && i < record->words.count; i++) {
        const char *rest = text_after(record->words.items[i], key);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return fallback;
}

long long record_number(const Record *record, const char *key, long long fallback)
{
    const char *text = record_text(record, key, NULL);
    return text ? strtoll(text, NULL, 0) : fallback;
}

bool record_says(const Record *record, const char *key, const char *value)
{
    return text_equal(record_text(record, key, ""), value);
}

const Record *record_linked(const Record *record, const char *key)
{
    return machine_find(record->machine, record_text(record, key, ""));
}
