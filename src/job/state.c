#include "job/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/process.h"
#include "base/text.h"

static bool parse_count(const char *text, size_t length, int64_t *count)
{
    AUTO_FREE char *digits = xstrndup(text, length);
    return length && strspn(digits, "0123456789") == length && text_to_int(digits, count);
}

bool job_id_parse(const char *text, JobId *id)
{
    const size_t length = strcspn(text, ".");
    const char *proc = text + length + (text[length] == '.');
    JobId parsed = {.proc = JOB_ANY_PROC};
    if (!parse_count(text, length, &parsed.cluster) ||
        (text[length] && !parse_count(proc, strlen(proc), &parsed.proc)))
        return false;
    *id = parsed;
    return true;
}

JobIdText job_id_text(JobId id)
{
    JobIdText printed;
    if (id.proc == JOB_ANY_PROC)
        snprintf(printed.text, sizeof printed.text, "%" PRId64, id.cluster);
    else
        snprintf(printed.text, sizeof printed.text, "%" PRId64 ".%" PRId64, id.cluster, id.proc);
    return printed;
}

int job_id_compare(JobId a, JobId b)
{
    if (a.cluster != b.cluster)
        return a.cluster < b.cluster ? -1 : 1;
    return (a.proc > b.proc) - (a.proc < b.proc);
}

bool job_id_covers(JobId job_or_cluster, JobId id)
{
    return job_or_cluster.cluster == id.cluster &&
           (job_or_cluster.proc == JOB_ANY_PROC || job_or_cluster.proc == id.proc);
}

JobId job_id_of(const Ad *job)
{
    return (JobId){ad_int(job, ATTR_CLUSTER_ID, 0), ad_int(job, ATTR_PROC_ID, JOB_ANY_PROC)};
}

static const struct {
    const char *name;
    char letter;
} statuses[] = {
    [JOB_UNKNOWN] = {"unknown", '?'},
    [JOB_IDLE] = {"idle", 'I'},
    [JOB_RUNNING] = {"running", 'R'},
    [JOB_REMOVED] = {"removed", 'X'},
    [JOB_COMPLETED] = {"completed", 'C'},
    [JOB_HELD] = {"held", 'H'},
    [JOB_TRANSFERRING_OUTPUT] = {"transferring", '>'},
    [JOB_SUSPENDED] = {"suspended", 'S'},
};

static JobStatus known_status(int64_t number)
{
    return number >= 0 && number < (int64_t)COUNT_OF(statuses) ? (JobStatus)number : JOB_UNKNOWN;
}

JobStatus job_status_of(const Ad *job)
{
    return known_status(ad_int(job, ATTR_JOB_STATUS, JOB_UNKNOWN));
}

const char *job_status_name(JobStatus status)
{
    return statuses[known_status(status)].name;
}

char job_status_letter(JobStatus status)
{
    return statuses[known_status(status)].letter;
}

/* The cluster's ad may have it too, and must not show through. */
static void unset(Ad *job, const char *name)
{
    ad_remove(job, name);
    if (ad_get(job, name))
        ad_set(job, name, expr_undefined());
}

static void copy(Ad *job, const char *name, const Ad *source, const char *source_name)
{
    const Expr *expr = ad_get(source, source_name);
    if (expr)
        ad_set(job, name, expr_ref(expr));
}

static void retire(Ad *job, const char *name, const char *last_name)
{
    copy(job, last_name, job, name);
    unset(job, name);
}

int64_t job_count_one_more(Ad *job, const char *name)
{
    const int64_t count = ad_int(job, name, 0);
    ad_set_int(job, name, count < INT64_MAX ? count + 1 : count);
    return ad_int(job, name, 0);
}

static void accumulate(Ad *job, const char *name, double amount)
{
    ad_set_real(job, name, ad_real(job, name, 0) + amount);
}

static void enter(Ad *job, JobStatus status, int64_t now)
{
    const JobStatus before = job_status_of(job);
    if (before == status)
        return;
    ad_set_int(job, ATTR_LAST_JOB_STATUS, before);
    ad_set_int(job, ATTR_JOB_STATUS, status);
    ad_set_int(job, ATTR_ENTERED_CURRENT_STATUS, now);
    /* Or a rule that has held the job for it would do so again once the job is released. */
    ad_remove(job, ATTR_ALLOT_GPU_IDLE_SECONDS);
}

static void take_resources(Ad *job, const Ad *slot)
{
    copy(job, ATTR_CPUS_PROVISIONED, slot, "Cpus");
    copy(job, ATTR_MEMORY_PROVISIONED, slot, "Memory");
    copy(job, ATTR_DISK_PROVISIONED, slot, "Disk");
    for (AdEntry entry = {0}; ad_next_own(slot, &entry);) {
        const char *resource = text_after_nocase(entry.name, "Assigned");
        if (!resource || !expr_as_string(entry.expr))
            continue;
        AUTO_FREE char *provisioned = xasprintf("%sProvisioned", resource);
        copy(job, provisioned, slot, resource);
        copy(job, entry.name, slot, entry.name);
    }
}

void job_mark_started(Ad *job, const Ad *slot, int64_t now)
{
    enter(job, JOB_RUNNING, now);
    job_count_one_more(job, ATTR_NUM_JOB_STARTS);
    job_count_one_more(job, ATTR_NUM_SHADOW_STARTS);
    job_count_one_more(job, ATTR_JOB_RUN_COUNT);
    if (!ad_get(job, ATTR_JOB_START_DATE))
        ad_set_int(job, ATTR_JOB_START_DATE, now);
    copy(job, ATTR_JOB_LAST_START_DATE, job, ATTR_JOB_CURRENT_START_DATE);
    ad_set_int(job, ATTR_JOB_CURRENT_START_DATE, now);
    ad_set_int(job, ATTR_JOB_CURRENT_START_EXECUTING_DATE, now);
    ad_set_string(job, ATTR_REMOTE_HOST, ad_string(slot, "Name", ""));
    for (AttributeWalk each = {0}; attributes_with(ATTRIBUTE_PER_RUN, &each);)
        unset(job, each.name);
    take_resources(job, slot);
}

/* Never below 0, though the clock may have been set back. */
static double present_run_seconds(const Ad *job, int64_t now)
{
    if (!ad_string(job, ATTR_REMOTE_HOST, NULL))
        return 0;
    const double seconds = (double)now - ad_real(job, ATTR_JOB_CURRENT_START_DATE, (double)now);
    return seconds > 0 ? seconds : 0;
}

double job_wall_seconds(const Ad *job, int64_t now)
{
    return ad_real(job, ATTR_REMOTE_WALL_CLOCK_TIME, 0) + present_run_seconds(job, now);
}

void job_note_memory(Ad *job, int64_t kilobytes)
{
    if (kilobytes <= 0)
        return;
    ad_set_int(job, ATTR_RESIDENT_SET_SIZE, kilobytes);
    ad_set_int(job, ATTR_MEMORY_USAGE, (kilobytes - 1) / 1024 + 1);
}

void job_mark_run_ended(Ad *job, const ProcessUsage *usage, int64_t now)
{
    const ProcessUsage used = usage ? *usage : (ProcessUsage){0};
    const double seconds = present_run_seconds(job, now);
    ad_set_real(job, ATTR_LAST_REMOTE_WALL_CLOCK_TIME, seconds);
    accumulate(job, ATTR_REMOTE_WALL_CLOCK_TIME, seconds);
    accumulate(job, ATTR_CUMULATIVE_SLOT_TIME, seconds);
    ad_set_real(job, ATTR_REMOTE_USER_CPU, used.user_seconds);
    ad_set_real(job, ATTR_REMOTE_SYS_CPU, used.system_seconds);
    accumulate(job, ATTR_CUMULATIVE_REMOTE_USER_CPU, used.user_seconds);
    accumulate(job, ATTR_CUMULATIVE_REMOTE_SYS_CPU, used.system_seconds);
    job_note_memory(job, used.peak_memory_kb);
    retire(job, ATTR_REMOTE_HOST, ATTR_LAST_REMOTE_HOST);
    ad_remove(job, ATTR_ALLOT_GPU_IDLE_SECONDS);
}

void job_mark_exited(Ad *job, int wait_status)
{
    const bool signalled = WIFSIGNALED(wait_status);
    AUTO_FREE char *reason = process_describe_end(wait_status);
    ad_set_string(job, ATTR_EXIT_REASON, reason);
    ad_set_bool(job, ATTR_EXIT_BY_SIGNAL, signalled);
    unset(job, signalled ? ATTR_EXIT_CODE : ATTR_EXIT_SIGNAL);
    if (signalled)
        ad_set_int(job, ATTR_EXIT_SIGNAL, WTERMSIG(wait_status));
    else
        ad_set_int(job, ATTR_EXIT_CODE, WEXITSTATUS(wait_status));
    /* A checkpoint uses up none of max_retries. */
    if (!job_checkpointed(job))
        job_count_one_more(job, ATTR_NUM_JOB_COMPLETIONS);
}

void job_mark_completed(Ad *job, int64_t now)
{
    enter(job, JOB_COMPLETED, now);
    ad_set_int(job, ATTR_COMPLETION_DATE, now);
    ad_set_int(job, ATTR_COMMITTED_TIME, ad_int(job, ATTR_LAST_REMOTE_WALL_CLOCK_TIME, 0));
    /* So that job_succeeded() costs the same whatever the job says, however often it is asked. */
    const Expr *success = ad_get(job, ATTR_JOB_SUCCESS_EXIT_CODE);
    if (success && !expr_is_literal(success))
        ad_set_int(job, ATTR_JOB_SUCCESS_EXIT_CODE, ad_int(job, ATTR_JOB_SUCCESS_EXIT_CODE, 0));
}

void job_mark_requeued(Ad *job, const char *reason, int64_t now)
{
    enter(job, JOB_IDLE, now);
    ad_set_int(job, ATTR_LAST_VACATE_TIME, now);
    ad_set_string(job, ATTR_VACATE_REASON, reason);
}

void job_mark_never_started(Ad *job, const char *reason, int64_t now)
{
    static const char *const counts[] = {ATTR_NUM_JOB_STARTS, ATTR_JOB_RUN_COUNT};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        ad_set_int(job, counts[i], MAX(ad_int(job, counts[i], 0), 1) - 1);
    if (!ad_int(job, ATTR_NUM_JOB_STARTS, 0))
        unset(job, ATTR_JOB_START_DATE);
    unset(job, ATTR_JOB_CURRENT_START_EXECUTING_DATE);
    unset(job, ATTR_JOB_CURRENT_START_DATE);
    retire(job, ATTR_JOB_LAST_START_DATE, ATTR_JOB_CURRENT_START_DATE);
    job_mark_requeued(job, reason, now);
}

void job_mark_held(Ad *job, const Hold *hold, int64_t now)
{
    enter(job, JOB_HELD, now);
    job_count_one_more(job, ATTR_NUM_HOLDS);
    if (hold->code != HOLD_BY_USER)
        job_count_one_more(job, ATTR_NUM_SYSTEM_HOLDS);
    ad_set_string(job, ATTR_HOLD_REASON, hold->reason.message);
    ad_set_int(job, ATTR_HOLD_REASON_CODE, hold->code);
    ad_set_int(job, ATTR_HOLD_REASON_SUB_CODE, hold->subcode);
    if (ad_get(job, ATTR_RELEASE_REASON))
        retire(job, ATTR_RELEASE_REASON, ATTR_LAST_RELEASE_REASON);
}

static void leave_hold(Ad *job)
{
    if (job_status_of(job) != JOB_HELD)
        return;
    unset(job, ATTR_ALLOT_HELD_BY_PREDECESSOR);
    retire(job, ATTR_HOLD_REASON, ATTR_LAST_HOLD_REASON);
    retire(job, ATTR_HOLD_REASON_CODE, ATTR_LAST_HOLD_REASON_CODE);
    retire(job, ATTR_HOLD_REASON_SUB_CODE, ATTR_LAST_HOLD_REASON_SUB_CODE);
}

void job_mark_released(Ad *job, const char *reason, int64_t now)
{
    leave_hold(job);
    enter(job, JOB_IDLE, now);
    ad_set_string(job, ATTR_RELEASE_REASON, reason);
}

void job_mark_removed(Ad *job, const char *reason, int64_t now)
{
    leave_hold(job);
    enter(job, JOB_REMOVED, now);
    ad_set_string(job, ATTR_REMOVE_REASON, reason);
}

void job_mark_retried(Ad *job, int64_t now)
{
    const JobStatus before = job_status_of(job);
    const int64_t attempt = ad_int(job, ATTR_ALLOT_ATTEMPT, 1);
    for (AttributeWalk each = {0}; attributes_with(ATTRIBUTE_RUN_TIME, &each);) {
        if (attribute_traits(each.name) & ATTRIBUTE_TOTAL)
            continue;
        /* The cluster's ad has the counters' first values. */
        ad_remove(job, each.name);
        if (ad_real(job, each.name, 1) != 0)
            unset(job, each.name);
    }
    ad_set_int(job, ATTR_JOB_STATUS, before);
    enter(job, JOB_IDLE, now);
    ad_set_int(job, ATTR_ALLOT_ATTEMPT, attempt < INT64_MAX ? attempt + 1 : attempt);
}

/* A retry resets the count of starts, but keeps the total that the end of each run sets. */
bool job_has_run(const Ad *job)
{
    return ad_int(job, ATTR_NUM_JOB_STARTS, 0) > 0 || ad_get_own(job, ATTR_CUMULATIVE_SLOT_TIME);
}

static bool exited_with(const Ad *job, int64_t code)
{
    return code >= 0 && ad_int(job, ATTR_EXIT_CODE, -1) == code;
}

bool job_is_over(const Ad *job)
{
    const JobStatus status = job_status_of(job);
    return status == JOB_COMPLETED || status == JOB_REMOVED;
}

bool job_succeeded(const Ad *job)
{
    return job_status_of(job) == JOB_COMPLETED &&
           exited_with(job, ad_int(job, ATTR_JOB_SUCCESS_EXIT_CODE, 0));
}

const char *job_failure_text(const Ad *job)
{
    const JobStatus status = job_status_of(job);
    return status == JOB_HELD      ? "is held"
           : status == JOB_REMOVED ? "was removed"
                                   : ad_string(job, ATTR_EXIT_REASON, "failed");
}

bool job_takes_checkpoints(const Ad *job)
{
    return ad_bool(job, ATTR_WANT_FT_ON_CHECKPOINT, false) ||
           ad_bool(job, ATTR_WANT_CHECKPOINT_SIGNAL, false);
}

CheckpointExit job_checkpoint_exit(const Ad *job)
{
    if (!job_takes_checkpoints(job))
        return (CheckpointExit){-1, -1};
    if (ad_bool(job, ATTR_SUCCESS_CHECKPOINT_EXIT_BY_SIGNAL, false))
        return (CheckpointExit){-1, ad_int(job, ATTR_SUCCESS_CHECKPOINT_EXIT_SIGNAL, -1)};
    return (CheckpointExit){ad_int(job, ATTR_SUCCESS_CHECKPOINT_EXIT_CODE, -1), -1};
}

bool job_may_have_checkpoint(const Ad *job)
{
    const char *when = ad_string(job, ATTR_WHEN_TO_TRANSFER_OUTPUT, "");
    return job_takes_checkpoints(job) || text_equal_nocase(when, "ON_EXIT_OR_EVICT");
}

bool job_checkpointed(const Ad *job)
{
    const CheckpointExit end = job_checkpoint_exit(job);
    return exited_with(job, end.code) ||
           (end.signal >= 0 && ad_int(job, ATTR_EXIT_SIGNAL, -1) == end.signal);
}

void job_drop_environment(Ad *job)
{
    ad_remove(job, ATTR_ENVIRONMENT);
    ad_remove(job, ATTR_ENV);
}
