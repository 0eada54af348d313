#include "daemon/runs/run.h"

#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/token.h"
#include "shepherd/scratch.h"

static Run *run_named(const Basics *basics, Confinement *confinement, Job *job, const char *name,
                      const char *boot_id)
{
    Run *run = NEW(Run);
    *run = (Run){.job = job,
                 .basics = basics,
                 .confinement = confinement,
                 .name = xstrdup(name),
                 .folder = xasprintf("%s/runs/%s", basics->home.state, name),
                 .boot_id = xstrdup(boot_id),
                 .takes_checkpoints = job_takes_checkpoints(job->ad),
                 .control = -1,
                 .usage = usage_begin()};
    return run;
}

Run *run_new(const Basics *basics, Confinement *confinement, Job *job, Claim *claim)
{
    AUTO_FREE char *name = xasprintf("%s-%s", job_id_text(job_id(job)).text, token_new().text);
    Run *run = run_named(basics, confinement, job, name, basics->boot_id);
    run->tenant.claim = *claim;
    *claim = (Claim){0};
    run->started_ms = clock_ms();
    return run;
}

void run_set_scratch(Run *run, char *scratch)
{
    run->scratch = scratch;
    run->scratch_link = scratch_link_for(scratch, run->basics->home.state);
}

void run_encode(const Run *run, Message *message)
{
    message_add(message, "name", run->name);
    message_add(message, "boot_id", run->boot_id);
    message_add(message, "scratch", run->scratch);
    message_add_int(message, "started_ms", run->started_ms);
    message_add_int(message, "isolation", run->isolation);
    message_add_list(message, "cgroup", &run->cgroup);
    AUTO_FREE char *cpus = cpu_set_count(&run->cpus) ? cpu_set_print(&run->cpus) : NULL;
    message_add(message, "cpus", cpus);
    claim_encode(&run->tenant.claim, message);
    message_add_int(message, "gpu_millionths", run->gpu_time.millionths);
    run_account_encode(&run->account, message);
    message_add_int(message, "peak_memory_kb", run->peak_memory_kb);
}

Run *run_decode(const Basics *basics, Confinement *confinement, Job *job, const Message *message)
{
    const char *name = message_get(message, "name"), *boot_id = message_get(message, "boot_id");
    Run *run = run_named(basics, confinement, job, name ? name : "unnamed", boot_id ? boot_id : "");
    const char *scratch = message_get(message, "scratch");
    if (scratch)
        run_set_scratch(run, xstrdup(scratch));
    run->isolation = (Isolation)message_get_int(message, "isolation", ISOLATION_NONE);
    message_get_list(message, "cgroup", &run->cgroup);
    const char *cpus = message_get(message, "cpus");
    if (cpus)
        cpu_set_parse(&run->cpus, cpus);
    claim_decode(&run->tenant.claim, message);
    run->tenant.claim.job = job_id(job);
    run->gpu_time.millionths = message_get_int(message, "gpu_millionths", 0);
    run->account = run_account_decode(message, &run->tenant.claim, run->gpu_time.millionths);
    run->peak_memory_kb = message_get_int(message, "peak_memory_kb", 0);
    run->started_ms = message_get_int(message, "started_ms", 0);
    /* Release 0.1 stored only the date. */
    if (!run->started_ms && run_is_of_this_boot(run))
        run->started_ms = clock_ms() - 1000 * (time(NULL) - run->tenant.claim.started);
    run->adopted = true;
    run_enter(run, RUN_SHEPHERDED);
    return run;
}

void run_destroy(Run *run)
{
    run_stop_watching(run);
    if (run->next_sweep)
        event_free(run->next_sweep);
    task_abandon(run->sweep);
    claim_clear(&run->tenant.claim);
    free(run->tenant.struck_by);
    ad_unref(run->slot);
    usage_clear(&run->usage);
    run_account_clear(&run->account);
    strlist_clear(&run->cgroup);
    strlist_clear(&run->dmem);
    free(run->name);
    free(run->folder);
    free(run->scratch);
    free(run->scratch_link);
    free(run->boot_id);
    free(run);
}

void run_enter(Run *run, RunPhase phase)
{
    static const TenantPhase as_tenant[] = {[RUN_ASSIGNED] = TENANT_STARTING,
                                            [RUN_SHEPHERDED] = TENANT_RUNNING,
                                            [RUN_SWEEPING] = TENANT_LEAVING,
                                            [RUN_ENDED] = TENANT_GONE,
                                            [RUN_JUDGED] = TENANT_GONE};
    run->phase = phase;
    run->tenant.phase = as_tenant[phase];
}

void run_look_again(Run *run, event_callback_fn look)
{
    enum { PAUSE_US = 250000 };
    run_stop_watching(run);
    run->shepherd_gone = evtimer_new(run->basics->loop, look, run);
    event_add(run->shepherd_gone, &(struct timeval){0, PAUSE_US});
}

void run_stop_watching(Run *run)
{
    if (run->shepherd_gone)
        event_free(TAKE(run->shepherd_gone));
    fd_close(&run->control);
}

bool run_is_of_this_boot(const Run *run)
{
    return text_equal(run->boot_id, run->basics->boot_id);
}

ProcessId run_shepherd(Run *run)
{
    /* After a reboot, even an id with its time of birth may be another process's. */
    if (!run->shepherd.pid && run_is_of_this_boot(run))
        run_folder_read_start(run->folder, &run->first_process, &run->shepherd);
    return run->shepherd;
}

void run_shepherds(Run *run, PidList *shepherds)
{
    const pid_t own = run_shepherd(run).pid;
    if (own)
        *PUSH(shepherds->items, shepherds->count) = own;
    if (own && (run->was_entered || run->adopted))
        run_folder_read_guests(run->folder, shepherds);
}

int64_t run_memory_limit_mb(const Run *run)
{
    return ad_bool(run->job->ad, ATTR_ALLOT_MEMORY_STATED, false)
               ? claim_amount(&run->tenant.claim, "Memory")
               : 0;
}
