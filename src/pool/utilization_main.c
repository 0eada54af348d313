/* condor_gpu_utilization: the program behind HTCondor's `use FEATURE : GPUsMonitor`. It prints an
 * ad for each device every few seconds, until it is stopped. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "gpu/report.h"
#include "pool/meter.h"

#define INTERVAL_VARIABLE "_CONDOR_ALLOT_USAGE_INTERVAL"

enum { DEFAULT_SECONDS = 10, LONGEST_SECONDS = 3600, READINGS_PER_AD = 5, ADS_PER_RETRY = 3 };

typedef struct {
    WatchSettings settings;
    Watch *watch;
    Meter meter;
    /* Discovery runs beside the watch, since a hanging card makes it slow. */
    pid_t discovery;
    int discovery_fd; /* -1 while none runs */
    int64_t discover_at_ms;
    StrList stuck;
    StrList errors; /* of the last discovery, which have been told */
} Monitor;

static void monitor_clear(Monitor *monitor)
{
    watch_stop(monitor->watch);
    meter_clear(&monitor->meter);
    fd_close(&monitor->discovery_fd);
    strlist_clear(&monitor->stuck);
    strlist_clear(&monitor->errors);
}
DEFINE_AUTO(Monitor, monitor_clear)

/* The startd copies these lines to its log. */
static void complain(const char *subject, const char *text)
{
    AUTO(Buf) line = {0};
    buf_add_printable(&line, text);
    fprintf(stderr, "condor_gpu_utilization: %s%s%s\n", subject ? subject : "", subject ? ": " : "",
            buf_text(&line));
}

static bool read_settings(Monitor *monitor, Error *error)
{
    const char *text = getenv(INTERVAL_VARIABLE);
    double seconds = DEFAULT_SECONDS;
    if (text && *text &&
        !(text_to_real(text, &seconds) && seconds >= 0.1 && seconds <= LONGEST_SECONDS))
        return error_set(error, "%s must be a number of seconds from 0.1 to %d", INTERVAL_VARIABLE,
                         LONGEST_SECONDS);
    monitor->meter.period_ms = (int64_t)(seconds * 1000);
    monitor->settings = watch_default_settings();
    monitor->settings.retry_ms = monitor->meter.period_ms * ADS_PER_RETRY;
    if (monitor->meter.period_ms / READINGS_PER_AD < monitor->settings.interval_ms)
        monitor->settings.interval_ms = monitor->meter.period_ms / READINGS_PER_AD;
    return report_probe_timeout(&monitor->settings.timeout_ms, error);
}

/* By index, since only then is CUDA asked how it numbers unlike cards. */
static bool start_discovery(Monitor *monitor, Error *error)
{
    AUTO(StrList) flags = {0};
    AUTO(StrList) argv = {0};
    strlist_add(&flags, "-by-index");
    report_command(&argv, &flags, &monitor->stuck);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_system(error, "cannot run discovery");
    Spawn spawn = spawn_of(argv.items);
    spawn.fds[STDOUT_FILENO] = ends[1];
    monitor->discovery = process_spawn(&spawn, error);
    close(ends[1]);
    monitor->discovery_fd = ends[0];
    monitor->discover_at_ms = NO_DEADLINE;
    return monitor->discovery > 0;
}

/* Once it begins to write, it is past the drivers. */
static bool finish_discovery(Monitor *monitor, Error *error)
{
    AUTO(Message) message = {0};
    AUTO(Report) report = {0};
    Error failure;
    const bool answered = message_receive(monitor->discovery_fd, &message, NO_DEADLINE, &failure) &&
                          report_decode(&report, &message, &failure);
    fd_close(&monitor->discovery_fd);
    process_wait(monitor->discovery);
    if (!answered)
        strlist_addf(&report.errors, "discovery: %s", failure.message);
    for (size_t i = 0; i < report.errors.count; i++)
        if (!strlist_contains(&monitor->errors, report.errors.items[i]))
            complain(NULL, report.errors.items[i]);
    strlist_clear(&monitor->errors);
    strlist_add_all(&monitor->errors, &report.errors);
    if (report.errors.count)
        monitor->discover_at_ms = clock_ms() + monitor->settings.retry_ms;
    if (!answered)
        return true;
    strlist_clear(&monitor->stuck);
    strlist_add_all(&monitor->stuck, &report.stuck);
    meter_enter(&monitor->meter, &report.devices);
    return watch_follow(monitor->watch, &report.devices, NULL, error);
}

static bool hear_watch(Monitor *monitor, Error *error)
{
    AUTO(WatchEvent) event = {0};
    AUTO(Buf) ads = {0};
    WatchNext next;
    while ((next = watch_next(monitor->watch, &event, error)) == WATCH_NEXT_EVENT) {
        const char *name = event.device.uuid ? event.device.uuid : event.device.bus_id;
        if (event.kind == WATCH_CHANGED)
            monitor->discover_at_ms = 0;
        if (event.kind == WATCH_RECOVERED)
            complain(name, "it answers again");
        else if (event.reason && event.kind != WATCH_APPLICATION_XID)
            complain(name, event.reason);
        meter_book(&monitor->meter, &event, clock_ms(), &ads);
    }
    if (!fd_write_all(STDOUT_FILENO, ads.data, ads.length))
        return error_system(error, "cannot write to the startd");
    return next != WATCH_NEXT_ENDED;
}

static bool take_turn(Monitor *monitor, Error *error)
{
    if (monitor->discovery_fd < 0 && clock_ms() >= monitor->discover_at_ms &&
        !start_discovery(monitor, error))
        return false;
    struct pollfd sources[] = {
        {watch_fd(monitor->watch), POLLIN}, {monitor->discovery_fd, POLLIN}, {STDOUT_FILENO}};
    const int64_t until_ms = monitor->discovery_fd < 0 ? monitor->discover_at_ms : NO_DEADLINE;
    if (poll(sources, COUNT_OF(sources), clock_poll_timeout(until_ms)) < 0 && errno != EINTR)
        return error_system(error, "cannot wait");
    if (sources[2].revents)
        return error_set(error, "nothing reads its output any more");
    return (!sources[0].revents || hear_watch(monitor, error)) &&
           (!sources[1].revents || finish_discovery(monitor, error));
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        const bool asked = text_equal(argv[1], "-help") || text_equal(argv[1], "--help");
        fprintf(asked ? stdout : stderr,
                "Usage: condor_gpu_utilization\n"
                "Prints each GPU's busy time and peak memory for HTCondor's startd, every\n"
                "$" INTERVAL_VARIABLE " seconds (default %d). It takes no arguments.\n",
                DEFAULT_SECONDS);
        return asked ? 0 : 2;
    }
    /* A startd may pass its reconfiguration on, and there is nothing to read again. */
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    AUTO(Monitor) monitor = {.discovery_fd = -1};
    Error error;
    if (read_settings(&monitor, &error))
        monitor.watch = watch_start(&monitor.settings, &error);
    while (monitor.watch && take_turn(&monitor, &error)) {
    }
    complain(NULL, error.message);
    return 1;
}
