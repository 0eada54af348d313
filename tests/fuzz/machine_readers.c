/* What the kernel, git and logind say, and what allot's own processes leave for each other. */
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/given_variables.h"
#include "base/process_settings.h"
#include "base/text.h"
#include "config/quota.h"
#include "daemon/common/logout.h"
#include "gpu/xids.h"
#include "launch/dmem.h"
#include "readers.h"
#include "sched/estimate.h"
#include "shepherd/code/edits.h"
#include "shepherd/process_facts.h"
#include "shepherd/run_folder.h"
#include "store/delta.h"

/* The text is every file of /proc and /sys at once, and logind's answer. The cgroup is a plain
 * folder. */
void read_kernel_files(const Buf *text)
{
    readers_answer_with(buf_text(text), text->length);
    readers_put_file("cgroup.procs", &(Buf){0});
    readers_put_file("cgroup.subtree_control", &(Buf){0});
    AUTO(DeviceSet) cards = {0};
    device_set_add(&cards, VENDOR_NVIDIA, DEVICE_WHOLE)->bus_id = xstrdup("0000:31:00.0");
    AUTO(StrList) limits = {0};
    const bool limited = dmem_prepare("./job", &cards, 1000, &limits);
    fuzz_require(limits.count == limited);

    const Quota quota = quota_read(true);
    fuzz_require(quota.cpus >= 0 && quota.memory_mb >= 0);
    logout_risk_of("ann");
    logout_risk_of_team();
    process_kind(getpid());
    process_signals(getpid());
    procmem_total_kb(&(PidList){(pid_t[]){getpid(), getpid()}, 2});
}

/* The memo of git's answers gives the digest that they did. Any other memo is survived. */
void read_git_answers(const Buf *text)
{
    readers_answer_with(buf_text(text), text->length);
    const Checkout checkout = {"checkout"};
    free(checkout_commit(&checkout, NULL));
    AUTO_FREE char *asked = edits_digest(&checkout, "abc", ".", EDITS_NOW);
    readers_answer_with(NULL, 0);
    AUTO_FREE char *recalled = edits_digest(&checkout, "abc", ".", EDITS_NOW);
    fuzz_require(asked && text_equal(asked, recalled));

    AUTO(StrList) memos = {0};
    fuzz_require(fuzz_real_folder_list("checkouts", &memos, NULL) && memos.count == 1);
    AUTO_FREE char *path = path_join("checkouts", memos.items[0]);
    AUTO(Buf) memo = {0};
    fuzz_frame_lines(text, &memo);
    readers_put_file(path, &memo);
    free(edits_digest(&checkout, "abc", ".", EDITS_JUST_NOW));
}

/* A job's user can write anything into its run's folder. */
void read_run_records(const Buf *text)
{
    static const char *const names[] = {"started", "progress", "guests", "exit"};
    AUTO(Buf) record = {0};
    fuzz_frame_lines(text, &record);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        readers_put_file(names[i], &record);
    ProcessId job, shepherd;
    run_folder_read_start(".", &job, &shepherd);
    run_folder_takes_terms(".");
    run_folder_refuses_guests(".");
    run_folder_read_progress(".");
    AUTO(PidList) guests = {0};
    run_folder_read_guests(".", &guests);
    RunEnd end;
    run_folder_read_end(".", &end);
}

static void read_process_settings(const char *text)
{
    ProcessSettings settings = process_settings_own(), again = settings;
    Error error = {""};
    if (!process_settings_parse(&settings, text, &error)) {
        fuzz_require(*error.message);
        return;
    }
    AUTO_FREE char *once = process_settings_print(&settings);
    fuzz_require(process_settings_parse(&again, once, NULL));
    AUTO_FREE char *twice = process_settings_print(&again);
    fuzz_require(text_equal(once, twice));
}

/* The one-line forms that ads, facts and variables hold. */
void read_settings(const Buf *text)
{
    read_process_settings(buf_text(text));
    RunTimes times = {0};
    run_times_decode(&times, buf_text(text));
    const Likeness job = times.runs[0].likeness;
    fuzz_require(estimate_remainder(&times, &job, 100, 100).seconds >= 0);
    xid_is_listed(buf_text(text), XID_OFF_THE_BUS);
    AUTO(StrList) environment = {0};
    strlist_split(&environment, buf_text(text), "\n");
    given_variables_drop(&environment);
}

/* The first line is a template. The rest is taken as a delta from it, and as a text to store. */
void read_delta(const Buf *text)
{
    AUTO_FREE char *like = xstrndup(buf_text(text), strcspn(buf_text(text), "\n"));
    const char *rest = buf_text(text) + strlen(like);
    rest += *rest == '\n';
    AUTO(Buf) applied = {0};
    AUTO(Buf) delta = {0};
    AUTO(Buf) again = {0};
    delta_apply(like, rest, &applied);
    delta_make(like, rest, &delta);
    fuzz_require(delta_apply(like, buf_text(&delta), &again) && text_equal(buf_text(&again), rest));
}
