#include "daemon/daemon.h"

#include <signal.h>
#include <sys/wait.h>

#include "daemon/commit.h"
#include "daemon/common/log.h"
#include "daemon/process.h"
#include "daemon/tick.h"

static const int handled_signals[] = {SIGTERM, SIGINT, SIGHUP};

/* The daemon, and the events that belong to no module. */
typedef struct {
    Daemon daemon;
    Ticker *ticker;
    struct event *signals[COUNT_OF(handled_signals)];
} Loop;

static void loop_clear(Loop *loop)
{
    ticker_destroy(loop->ticker);
    modules_close(&loop->daemon);
    for (size_t i = 0; i < COUNT_OF(handled_signals) && loop->signals[i]; i++)
        event_free(loop->signals[i]);
}
DEFINE_AUTO(Loop, loop_clear)

static void on_signal(evutil_socket_t signal, short what, void *context)
{
    (void)what;
    Daemon *daemon = context;
    Error error;
    if (signal != SIGHUP) {
        daemon->stopping = true;
    } else if (!local_reconfigure(daemon->local, &local_settings(daemon->local)->environment, NULL,
                                  &error)) {
        daemon_log("%s (the old settings stay in force)", error.message);
    }
}

static void take_turn(const Daemon *daemon)
{
    /* No child's status matters, so its end is not worth a turn of its own. */
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    /* A chain of jobs that fail to start could go on for long, and clients must get a word in. */
    for (int round = 0; round < 16; round++) {
        runs_collect(daemon->runs);
        turns_review(daemon->turns);
        if (dispatch_is_due(daemon->dispatcher) && !storage_failure(daemon->storage) &&
            !daemon->stopping)
            dispatch_jobs(daemon->dispatcher);
        gpus_settle_locks(daemon->gpus);
        turns_bid(daemon->turns);
        const bool can_wait = commit_can_wait(daemon);
        if (can_wait) {
            alarm_set(daemon->basics->alarm, storage_lag_ends_ms(daemon->storage));
        } else if (!commit_is_due(daemon) || commit_changes(daemon)) {
            server_send_receipts(daemon->server);
            runs_act(daemon->runs);
            deliveries_act(daemon->deliveries);
        } else {
            runs_stop_unwanted(daemon->runs);
        }
        server_resume(daemon->server);
        if (storage_failure(daemon->storage) || daemon->stopping ||
            (!dispatch_is_due(daemon->dispatcher) && (can_wait || !commit_is_due(daemon))))
            return;
    }
    alarm_set(daemon->basics->alarm, 0);
}

static bool start(Loop *loop, DaemonProcess *process, Error *error)
{
    Daemon *daemon = &loop->daemon;
    const Basics *basics = &process->basics;
    for (size_t i = 0; i < COUNT_OF(handled_signals); i++) {
        loop->signals[i] = evsignal_new(basics->loop, handled_signals[i], on_signal, daemon);
        event_add(loop->signals[i], NULL);
    }
    if (!modules_open(daemon, basics, error) || !commit_load(daemon, error) ||
        !daemon_process_announce(process, error) || !modules_listen(daemon, error))
        return false;
    deliveries_adopt(daemon->deliveries);
    runs_adopt(daemon->runs);
    runs_collect(daemon->runs);
    loop->ticker = ticker_start(daemon, process);
    commit_changes(daemon);
    daemon_log("allot " ALLOT_VERSION " serves %s", basics->home.state);
    daemon_process_tell_systemd(process);
    return true;
}

bool daemon_serve(DaemonKind kind, Error *error)
{
    AUTO(DaemonProcess) process = DAEMON_PROCESS_NONE;
    AUTO(Loop) loop = {0};
    const Daemon *daemon = &loop.daemon;
    const bool started =
        daemon_process_open(&process, kind, error) && start(&loop, &process, error);
    if (kind == DAEMON_ON_DEMAND)
        daemon_process_answer_caller(started || process.already_served ? NULL : error->message);
    if (!started)
        return false;

    for (take_turn(daemon); !daemon->stopping; take_turn(daemon)) {
        commit_catch_up(daemon);
        event_base_loop(process.basics.loop, EVLOOP_ONCE);
    }
    outbox_sync_now(daemon->outbox);
    commit_changes(daemon);
    storage_sync(daemon->storage);
    const size_t running = queue_running(daemon->queue).count;
    daemon_log("stopped, leaving %zu job%s running", running, running == 1 ? "" : "s");
    return true;
}
