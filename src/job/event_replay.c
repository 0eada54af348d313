#include "job/event_replay.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* One job's events. */
typedef struct {
    JobId job;
    StrList pending;
    StrList logged; /* the latest, and no more than are pending */
    size_t written; /* of the pending ones, from the first */
} Trail;

typedef struct {
    Trail *items; /* in the order of their jobs */
    size_t count;
} Trails;

static void trails_clear(Trails *trails)
{
    for (size_t i = 0; i < trails->count; i++) {
        strlist_clear(&trails->items[i].pending);
        strlist_clear(&trails->items[i].logged);
    }
    free(trails->items);
}
DEFINE_AUTO(Trails, trails_clear)

static int compare_trails(const void *a, const void *b)
{
    return job_id_compare(((const Trail *)a)->job, ((const Trail *)b)->job);
}

static Trail *trail_of(const Trails *trails, JobId job)
{
    return bsearch(&(Trail){job}, trails->items, trails->count, sizeof(Trail), compare_trails);
}

/* Start with an event of {0}. */
static bool next_event(const char *events, size_t length, Event *event)
{
    const char *rest = event->text ? event->text + event->length : events;
    return event_parse(rest, length - (size_t)(rest - events), event);
}

static Trails trails_of(const char *events, size_t length)
{
    Trails trails = {0};
    for (Event event = {0}; next_event(events, length, &event);)
        *PUSH(trails.items, trails.count) = (Trail){event.job};
    if (!trails.count)
        return trails;
    qsort(trails.items, trails.count, sizeof(Trail), compare_trails);
    size_t kept = 1;
    for (size_t i = 1; i < trails.count; i++)
        if (compare_trails(&trails.items[i], &trails.items[kept - 1]) != 0)
            trails.items[kept++] = trails.items[i];
    trails.count = kept;
    for (Event event = {0}; next_event(events, length, &event);)
        strlist_adopt(&trail_of(&trails, event.job)->pending, xstrndup(event.text, event.length));
    return trails;
}

static bool read_log(const char *path, const Trails *trails, Error *error)
{
    AUTO(EventReader) reader = {.fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    if (reader.fd < 0)
        return error_system(error, "cannot read");
    Event event;
    EventReadState state;
    while ((state = event_reader_next(&reader, &event, error)) == EVENT_READ_ONE) {
        Trail *trail = trail_of(trails, event.job);
        if (!trail)
            continue;
        if (trail->logged.count == trail->pending.count)
            strlist_remove(&trail->logged, 0);
        strlist_adopt(&trail->logged, xstrndup(event.text, event.length));
    }
    return state != EVENT_READ_FAILED;
}

static bool ends_with_first(const Trail *trail, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!text_equal(trail->pending.items[i],
                        trail->logged.items[trail->logged.count - count + i]))
            return false;
    return true;
}

bool event_replay_find_missing(const char *path, const char *events, Buf *missing, Error *error)
{
    const size_t length = strlen(events);
    AUTO(Trails) trails = trails_of(events, length);
    if (!trails.count)
        return true;
    if (!read_log(path, &trails, error))
        return false;
    for (size_t i = 0; i < trails.count; i++) {
        Trail *trail = &trails.items[i];
        for (trail->written = trail->logged.count; !ends_with_first(trail, trail->written);)
            trail->written--;
    }
    for (Event event = {0}; next_event(events, length, &event);) {
        Trail *trail = trail_of(&trails, event.job);
        if (trail->written)
            trail->written--;
        else
            buf_add_bytes(missing, event.text, event.length);
    }
    return true;
}
