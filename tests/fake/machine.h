/* The machine description that lies beside the loaded library; README.md gives its format.
 * Nothing here is ever freed, so a record stays valid while another thread reads a newer file. */
#pragma once

#include "base/strlist.h"

#define EXPORT __attribute__((visibility("default")))
#define MIB (1024ULL * 1024)

typedef struct Machine Machine;

/* One line: KIND LABEL KEY=VALUE... */
typedef struct {
    const Machine *machine;
    StrList words;
} Record;

struct Machine {
    char *text;
    Record *records;
    size_t count;
    const Record *driver; /* NULL if the description is gone */
    const Record **cards; /* the NVIDIA cards, by bus address */
    size_t card_count;
    const Machine *earlier;
};

/* The folder that holds the library. */
const char *machine_folder(void);
/* The description as it is at this moment. */
const Machine *machine_now(void);
const Record *machine_find(const Machine *machine, const char *label);
/* The record of that kind that follows `previous`; the first if that is NULL. */
const Record *machine_next(const Machine *machine, const char *kind, const Record *previous);
/* 535.43.02 is 535043. */
long machine_driver_version(const Machine *machine);
/* 12.4 is 12040. */
int machine_cuda_version(const Machine *machine);

const char *record_label(const Record *record);
bool record_is(const Record *record, const char *kind);
const char *record_text(const Record *record, const char *key, const char *fallback);
long long record_number(const Record *record, const char *key, long long fallback);
bool record_says(const Record *record, const char *key, const char *value);
/* The record whose label is this one's value of the key, or NULL. */
const Record *record_linked(const Record *record, const char *key);
