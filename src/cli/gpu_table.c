#include "cli/gpu_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/cells.h"
#include "cli/job_list.h"

static char *state_of(const Ad *gpu)
{
    char *state = xstrdup(ad_string(gpu, "State", "unknown"));
    state[0] = (char)tolower((unsigned char)state[0]);
    return state;
}

static const char *owner_of(const char *id_text, const AdList *jobs)
{
    JobId id;
    size_t index;
    if (!jobs || !job_id_parse(id_text, &id) || !job_list_find(jobs, id, &index))
        return NULL;
    return ad_string(jobs->items[index], "Owner", NULL);
}

static char *holders_of(const Ad *gpu, const AdList *jobs)
{
    const Expr *ids = ad_get(gpu, "Jobs");
    AUTO(Buf) text = {0};
    for (size_t i = 0; i < expr_list_length(ids); i++) {
        const char *id = expr_as_string(expr_list_item(ids, i));
        const char *owner = id ? owner_of(id, jobs) : NULL;
        buf_add_item(&text, ", ", id ? id : "?");
        if (owner)
            buf_addf(&text, " %s", owner);
    }
    return buf_take(&text);
}

static void add_gpu(Table *table, const Ad *gpu, const AdList *jobs, bool whole_ids)
{
    const char *id = ad_string(gpu, "Id", "-");
    const int64_t index = ad_int(gpu, "Index", -1);
    const int64_t memory = ad_int(gpu, "DeviceMemoryMb", ad_int(gpu, "GlobalMemoryMb", -1));
    const int64_t shares = ad_int(gpu, "Shares", 1);
    const size_t holders = expr_list_length(ad_get(gpu, "Jobs"));
    AUTO_FREE char *state = state_of(gpu);

    table_adopt(table, index < 0 ? xstrdup("-") : xasprintf("%" PRId64, index));
    table_adopt(table, cell_gpu_ids(id, whole_ids));
    table_add(table, ad_string(gpu, "DeviceName", "-"));
    table_adopt(table, memory < 0 ? xstrdup("-") : cell_megabytes(memory));
    if (shares > 1)
        table_addf(table, "%s %zu/%" PRId64, state, holders, shares);
    else
        table_add(table, state);
    table_adopt(table, holders_of(gpu, jobs));
    if (*ad_string(gpu, "Reason", ""))
        table_note(table, "%s", ad_string(gpu, "Reason", ""));
}

/* Of places in one list, so that those with one index or none keep their order. */
static int compare_by_index(const void *left, const void *right)
{
    Ad *const *a = *(Ad *const *const *)left, *const *b = *(Ad *const *const *)right;
    const int64_t ahead = ad_int(*a, "Index", INT32_MAX) - ad_int(*b, "Index", INT32_MAX);
    return ahead ? (ahead > 0) - (ahead < 0) : (a > b) - (a < b);
}

static Table *gpu_table(const AdList *gpus, const AdList *jobs, bool whole_ids)
{
    static const Column columns[] = {
        {"GPU"},
        {"ID", .cut_to = 20},
        {"NAME", .cut_to = 12},
        {"MEMORY", .alignment = ALIGN_RIGHT},
        {"STATE"},
        {"JOBS", .cut_to = 12},
    };
    Table *table = table_new(columns, COUNT_OF(columns), 2);
    AUTO_FREE Ad *const **places = xcalloc(gpus->count, sizeof *places);
    for (size_t i = 0; i < gpus->count; i++)
        places[i] = &gpus->items[i];
    qsort(places, gpus->count, sizeof *places, compare_by_index);
    for (size_t i = 0; i < gpus->count; i++)
        add_gpu(table, *places[i], jobs, whole_ids);
    return table;
}

char *gpu_totals(const AdList *gpus)
{
    AUTO(StrList) states = {0};
    bool simulated = false;
    for (size_t i = 0; i < gpus->count; i++) {
        strlist_adopt(&states, state_of(gpus->items[i]));
        simulated |= ad_bool(gpus->items[i], "Simulated", false);
    }
    strlist_sort(&states);

    AUTO(Buf) text = {0};
    buf_addf(&text, "%zu %sGPU%s", gpus->count, simulated ? "simulated " : "",
             gpus->count == 1 ? "" : "s");
    for (size_t first = 0, end = 0; first < states.count; first = end) {
        while (end < states.count && text_equal(states.items[end], states.items[first]))
            end++;
        buf_addf(&text, "%s %zu %s", first ? "," : ":", end - first, states.items[first]);
    }
    return buf_take(&text);
}

void gpu_report_print(const AdList *gpus, const AdList *jobs, const StrList *notes,
                      size_t line_width)
{
    if (gpus->count) {
        OWNED(Table) *table = gpu_table(gpus, jobs, line_width == TABLE_UNLIMITED);
        AUTO_FREE char *totals = gpu_totals(gpus);
        table_print(table, line_width);
        table_print_text(line_width, "%s", totals);
    } else if (!notes->count) {
        puts("This machine has no GPUs.");
    }
    for (size_t i = 0; i < notes->count; i++)
        table_print_text(line_width, "Problem: %s", notes->items[i]);
}
