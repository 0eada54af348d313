/* `allot` alone. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cli/commands.h"
#include "cli/gpu_table.h"
#include "cli/job_choice.h"
#include "cli/job_tables.h"
#include "cli/job_tally.h"

enum { WAITING_ROW_LIMIT = 8 };

static void add_with_status(AdList *jobs, const AdList *queue, JobStatus status)
{
    for (size_t i = 0; i < queue->count; i++)
        if (job_status_of(queue->items[i]) == status)
            *PUSH(jobs->items, jobs->count) = ad_ref(queue->items[i]);
}

static void print_queue(const AdList *queue, size_t line_width)
{
    static const JobStatus order[] = {JOB_RUNNING, JOB_TRANSFERRING_OUTPUT, JOB_IDLE, JOB_HELD};
    AUTO(AdList) jobs = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        add_with_status(&jobs, queue, order[i]);
    if (jobs.count) {
        const QueueLayout layout = {FOLD_ALL_RUNS, WAITING_ROW_LIMIT, .now = time(NULL)};
        OWNED(Table) *table = job_table_of_queue(&jobs, &layout);
        table_print(table, line_width);
    }
    const JobTally tally = job_tally_of(queue);
    AUTO_FREE char *totals = job_tally_text(&tally);
    table_print_text(line_width, "%s", totals);
}

static void print_first_steps(bool has_gpus)
{
    const char *gpus = has_gpus ? "" : "-g 0 ";
    printf("The queue is empty. To run a job here and now, or in the background:\n"
           "  allot run %spython train.py\n"
           "  allot submit %s-- python train.py\n",
           gpus, gpus);
}

static int run(Invocation *invocation, Error *error)
{
    AUTO(JobChoice) everything = {0};
    AUTO(AdList) queue = {0};
    AUTO(AdList) gpus = {0};
    AUTO(StrList) notes = {0};
    if (!option_expect_none(invocation, error))
        return EXIT_FAILURE;
    OWNED(Client) *client = client_open(command_warn, error);
    if (!client || !client_gpus(client, &gpus, &notes, error) ||
        !job_choice_collect(&everything, client, JOBS_QUEUED | JOBS_WITH_REASONS, &queue, error))
        return EXIT_FAILURE;

    const size_t line_width = table_line_width();
    gpu_report_print(&gpus, &queue, &notes, line_width);
    putchar('\n');
    if (queue.count)
        print_queue(&queue, line_width);
    else
        print_first_steps(gpus.count > 0);
    return EXIT_SUCCESS;
}

const Command command_overview = {
    .name = "",
    .summary = "Show the GPUs and the queue",
    .usage = "",
    .example = "allot",
    .run = run,
};
