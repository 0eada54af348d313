#include "daemon/notices/call.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/parcel.h"
#include "base/shortage.h"
#include "client/notify_failures.h"
#include "daemon/common/log.h"
#include "daemon/common/task.h"
#include "launch/shepherd.h"
#include "launch/state_paths.h"
#include "shepherd/run_folder.h"

enum { MARGIN_SECONDS = 2 };

struct Call {
    CallNeeds *with;
    CallOrder order;
    char *folder;
    StrList cgroup;
    int control;
    struct event *over; /* the shepherd has gone, or the time is up */
    bool was_watched;   /* this daemon saw its shepherd */
    bool is_late;       /* its shepherd has not kept the time limit */
    Error obstacle;     /* why it could not be started, or an empty message */
    Task *closing;
};

char *call_folder(const CallNeeds *with, const char *name)
{
    return xasprintf("%s/" HOME_NOTICES "/%s", with->basics->home.state, name);
}

static const char *account_of(const Call *call)
{
    return home_account_for(&call->with->basics->home,
                            ad_string(call->order.notice, ATTR_OWNER, ""));
}

static void stop_watching(Call *call)
{
    if (call->over)
        event_free(TAKE(call->over));
    fd_close(&call->control);
}

void call_abandon(Call *call)
{
    if (!call)
        return;
    stop_watching(call);
    task_abandon(call->closing);
    strlist_clear(&call->cgroup);
    free(call->folder);
    free(call);
}

static void end_processes(const Call *call)
{
    ProcessId first = {0}, shepherd;
    RunEnd end;
    if (account_of(call)) {
        cgroup_end(&call->cgroup);
    } else if (!run_folder_read_end(call->folder, &end)) {
        /* Only a record of this boot means anything. */
        if (call->was_watched)
            run_folder_read_start(call->folder, &first, &shepherd);
        proctree_end_strays(call->order.name, first);
    }
}

/* Returns whether the command has had its chance. *fault stays NULL if it succeeded. */
static bool judge(const Call *call, char **fault)
{
    RunEnd end = {0};
    const bool recorded = run_folder_read_end(call->folder, &end);
    const bool ended = recorded && !end.stopped && !end.failed;
    if (ended && !end.wait_status)
        return true;
    const bool is_late = call->is_late || end.cause == STOP_EXECUTE_LIMIT;
    if (is_late)
        *fault = xasprintf("was ended after %" PRId64 " s (ALLOT_NOTIFY_TIMEOUT)",
                           local_settings(call->with->local)->notify_seconds);
    else if (ended)
        *fault = process_describe_end(end.wait_status);
    else if (end.failed || *call->obstacle.message)
        *fault = xasprintf("could not be started: %s",
                           end.failed ? end.hold.reason.message : call->obstacle.message);
    else
        *fault = xstrdup("was cut short");
    return is_late || ended || end.failed;
}

static bool was_put_off(const Call *call)
{
    RunEnd end;
    if (*call->obstacle.message)
        return shortage_caused(&call->obstacle);
    if (run_folder_read_end(call->folder, &end))
        return run_end_is_false_start(&end);
    /* Its shepherd could not even be loaded, or had no room for a record. */
    return !call->is_late && run_folder_is_intact(call->folder) &&
           !run_folder_read_start(call->folder, &(ProcessId){0}, &(ProcessId){0});
}

/* This may take any time, and ends as the user. */
static void close_in_child(void *context, Message *result)
{
    const Call *call = context;
    end_processes(call);
    AUTO_FREE char *fault = NULL;
    const CallOutcome outcome = was_put_off(call)                                ? CALL_PUT_OFF
                                : judge(call, &fault) || call->order.is_last_try ? CALL_SETTLED
                                                                                 : CALL_CUT_SHORT;
    message_add_int(result, "outcome", outcome);
    if (outcome != CALL_SETTLED) {
        tree_remove(call->folder, NULL);
        return;
    }
    if (!fault)
        return;
    AUTO_FREE char *line = xasprintf("the --notify command of submission %" PRId64 " %s",
                                     ad_int(call->order.notice, ATTR_CLUSTER_ID, 0), fault);
    /* What the command printed can hold its secret, and stays out of the daemon's log. */
    message_add(result, "failure", line);
    AUTO_FREE char *kept = state_user_folder(call->with->basics->home.state, account_of(call));
    AUTO_FREE char *output = notice_output_path(call->folder);
    if (task_become(account_of(call), NULL))
        notify_failures_add(kept, line, output);
}

static void on_closed(void *context, const Message *result)
{
    Call *call = context;
    if (!result) {
        call->closing = task_start(call->with->basics->loop, close_in_child, on_closed, call);
        return;
    }
    if (message_get(result, "failure"))
        daemon_log("%s", message_get(result, "failure"));
    const CallOrder order = call->order;
    call->closing = NULL;
    call_abandon(call);
    order.ended(order.context, (CallOutcome)message_get_int(result, "outcome", CALL_CUT_SHORT));
}

static void close_call(Call *call)
{
    stop_watching(call);
    call->closing = task_start(call->with->basics->loop, close_in_child, on_closed, call);
}

static void on_over(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    Call *call = context;
    call->is_late = !(what & EV_READ);
    close_call(call);
}

/* False with errno set. The writing end of a FIFO reports an error once it has no reader. */
static bool watch(Call *call)
{
    if ((call->control = run_folder_open_control(call->folder)) < 0)
        return false;
    call->was_watched = true;
    /* The shepherd keeps the limit, but it is the user's, who can suspend it. */
    const int64_t seconds =
        local_settings(call->with->local)->notify_seconds + NOTICE_GRACE_SECONDS + MARGIN_SECONDS;
    call->over = event_new(call->with->basics->loop, call->control, EV_READ, on_over, call);
    event_add(call->over, &(struct timeval){seconds, 0});
    return true;
}

static bool name_cgroup(Call *call, Error *error)
{
    CgroupParent *parent = &call->with->cgroups;
    if (!parent->folders.count &&
        !cgroup_find_parent(parent, call->with->basics->home.state, error))
        return false;
    cgroup_name(parent, call->order.name, &call->cgroup);
    return true;
}

static bool give_to_owner(Call *call, Plan *plan, Error *error)
{
    AUTO(Account) account = {0};
    AUTO_FREE char *kept = state_user_folder(call->with->basics->home.state, account_of(call));
    if (!account_of_name(&account, account_of(call), error) ||
        !account_make_folder(&account, kept, error) ||
        !account_make_folder(&account, call->folder, error) || !name_cgroup(call, error) ||
        !cgroup_make(&call->cgroup, &plan->hidden_nodes, 0, NULL, error))
        return false;
    AUTO(StrList) groups = {0};
    account_group_ids(&account, &groups);
    shepherd_set_owner(plan, &account, &groups, &call->cgroup);
    return true;
}

static bool start(Call *call, Error *error)
{
    AUTO(Plan) plan = {0};
    if (!notice_plan(call->order.notice, call->order.name, call->folder, call->with->basics,
                     call->with->local, &plan, error))
        return false;
    AUTO_CLOSE int control = run_folder_make(call->folder, error);
    if (control < 0)
        return false;
    AUTO_CLOSE int parcel = parcel_pack(&control, 1);
    if (parcel < 0 || !watch(call))
        return error_system(error, "cannot follow it");
    AUTO_CLOSE int parent = -1;
    return (!account_of(call) || give_to_owner(call, &plan, error)) &&
           shepherd_start(&parent, &plan, parcel, error);
}

static Call *call_new(CallNeeds *with, CallOrder order)
{
    Call *call = NEW(Call);
    *call = (Call){with, order, call_folder(with, order.name), .control = -1};
    return call;
}

Call *call_start(CallNeeds *with, CallOrder order)
{
    Call *call = call_new(with, order);
    Error error;
    if (!start(call, &error)) {
        call->obstacle = error;
        close_call(call);
    }
    return call;
}

Call *call_adopt(CallNeeds *with, CallOrder order)
{
    Call *call = call_new(with, order);
    if (account_of(call))
        name_cgroup(call, NULL);
    if (!watch(call))
        close_call(call);
    return call;
}
