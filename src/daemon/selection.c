#include "daemon/selection.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

#include "base/text.h"

static bool read_number(const char **text, int *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    const long long value = strtoll(*text, &end, 10);
    *text = end;
    *number = (int)(value > INT_MAX ? 0 : value);
    return value <= INT_MAX;
}

bool job_range_parse(const char *text, JobRange *range)
{
    *range = (JobRange){.proc = EVERY_PROC};
    if (!read_number(&text, &range->first_cluster))
        return false;
    range->last_cluster = range->first_cluster;
    /* condor_submit prints a cluster as "12.", and people paste that. */
    if (!*text || text_equal(text, "."))
        return true;
    const char separator = *text++;
    if (separator != '.' && separator != '-')
        return false;
    return read_number(&text, separator == '.' ? &range->proc : &range->last_cluster) && !*text &&
           range->first_cluster <= range->last_cluster;
}

bool job_range_contains(const JobRange *range, JobId id)
{
    return id.cluster >= range->first_cluster && id.cluster <= range->last_cluster &&
           (range->proc == EVERY_PROC || id.proc == EVERY_PROC || range->proc == id.proc);
}

void selection_add(Selection *selection, JobRange range)
{
    *PUSH(selection->ranges, selection->range_count) = range;
}

bool selection_is_everything(const Selection *selection)
{
    return !selection->range_count && !selection->owners.count;
}

bool selection_touches(const Selection *selection, int cluster, const char *owner)
{
    return selection_contains(selection, (JobId){cluster, EVERY_PROC}, owner);
}

bool selection_contains(const Selection *selection, JobId id, const char *owner)
{
    for (size_t i = 0; i < selection->range_count; i++)
        if (job_range_contains(&selection->ranges[i], id))
            return true;
    return selection_is_everything(selection) || strlist_contains(&selection->owners, owner);
}

void selection_write(const Selection *selection, Message *message)
{
    for (size_t i = 0; i < selection->range_count; i++) {
        const JobRange *range = &selection->ranges[i];
        AUTO_FREE char *text = range->proc == EVERY_PROC
                                   ? xasprintf("%d-%d", range->first_cluster, range->last_cluster)
                                   : xasprintf("%d.%d", range->first_cluster, range->proc);
        message_add(message, "range", text);
    }
    message_add_list(message, "owner", &selection->owners);
}

bool selection_read(Selection *selection, const Message *message, Error *error)
{
    for (Field field = {0}; message_next(message, &field);) {
        JobRange range;
        if (!text_equal(field.name, "range"))
            continue;
        if (!job_range_parse(field.value, &range))
            return error_set(error, "\"%s\" is not a job id", field.value);
        selection_add(selection, range);
    }
    message_get_list(message, "owner", &selection->owners);
    return true;
}

void selection_clear(Selection *selection)
{
    free(selection->ranges);
    strlist_clear(&selection->owners);
    *selection = (Selection){0};
}
