/* The fake NVML: each `event` line is delivered once to a set, if added after registration. */
#include <stdlib.h>

#include "base/clock.h"
#include "faults.h"
#include "nvml_calls.h"

enum {
    EVENT_POLL_MS = 25,
    SUPPORTED_EVENTS = nvmlEventTypeDoubleBitEccError | nvmlEventTypeXidCriticalError,
};

typedef struct {
    const char *card;
    unsigned long long types;
} Registration;

struct nvmlEventSet_st {
    Registration *registrations;
    size_t count;
    StrList past; /* labels of events */
};

static bool happens_on(const Record *event, const char *card)
{
    const Record *device = record_linked(event, "on");
    return device && card_of(device) == machine_find(event->machine, card);
}

static bool take_event(nvmlEventSet_t set, const Registration *wanted, nvmlEventData_t *data)
{
    const Machine *machine = machine_now();
    for (const Record *event = NULL; (event = machine_next(machine, "event", event));) {
        if (!happens_on(event, wanted->card) || strlist_contains(&set->past, record_label(event)))
            continue;
        strlist_add(&set->past, record_label(event));
        const Record *device = record_linked(event, "on");
        long long xid = record_number(event, "xid", 0);
        *data = (nvmlEventData_t){
            nvml_handle(card_of(device)),
            xid ? nvmlEventTypeXidCriticalError : nvmlEventTypeDoubleBitEccError, xid,
            record_number(device, "gi", NO_INSTANCE), record_number(device, "ci", NO_INSTANCE)};
        if (data->eventType & wanted->types)
            return true;
    }
    return false;
}

EXPORT nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *set)
{
    OR_RETURN(nvml_enter(__func__));
    *set = NEW(struct nvmlEventSet_st);
    return NVML_SUCCESS;
}

EXPORT nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set)
{
    free(set->registrations);
    strlist_clear(&set->past);
    free(set);
    return NVML_SUCCESS;
}

EXPORT nvmlReturn_t nvmlDeviceGetSupportedEventTypes(nvmlDevice_t handle, unsigned long long *types)
{
    WITH_CARD(card, handle);
    *types = record_says(card, "ecc", "on") ? SUPPORTED_EVENTS : nvmlEventTypeXidCriticalError;
    return NVML_SUCCESS;
}

EXPORT nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t handle, unsigned long long types,
                                             nvmlEventSet_t set)
{
    WITH_CARD(card, handle);
    unsigned long long supported;
    OR_RETURN(nvmlDeviceGetSupportedEventTypes(handle, &supported));
    if (types & ~supported)
        return NVML_ERROR_NOT_SUPPORTED;
    for (const Record *event = NULL; (event = machine_next(card->machine, "event", event));)
        if (happens_on(event, record_label(card)))
            strlist_add(&set->past, record_label(event));
    *PUSH(set->registrations, set->count) = (Registration){record_label(card), types};
    fault_log("nvmlDeviceRegisterEvents");
    return NVML_SUCCESS;
}

EXPORT nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t *data,
                                        unsigned timeout_ms)
{
    for (const int64_t deadline = clock_ms() + timeout_ms;;) {
        OR_RETURN(nvml_enter(__func__));
        for (size_t i = 0; i < set->count; i++)
            if (take_event(set, &set->registrations[i], data))
                return NVML_SUCCESS;
        if (clock_ms() >= deadline)
            return NVML_ERROR_TIMEOUT;
        const Record *driver = machine_now()->driver;
        clock_sleep_ms(driver ? record_number(driver, "event_poll_ms", EVENT_POLL_MS) : 0);
    }
}

/* The first version's record ends before the instance ids. */
EXPORT nvmlReturn_t nvmlEventSetWait(nvmlEventSet_t set, nvmlEventData_t *data, unsigned timeout_ms)
{
    nvmlEventData_t whole;
    OR_RETURN(nvmlEventSetWait_v2(set, &whole, timeout_ms));
    data->device = whole.device;
    data->eventType = whole.eventType;
    data->eventData = whole.eventData;
    return NVML_SUCCESS;
}
