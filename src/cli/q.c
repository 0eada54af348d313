#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/condor_batches.h"
#include "cli/condor_job_tables.h"
#include "cli/job_advice.h"
#include "cli/job_listing.h"
#include "cli/job_tables.h"
#include "cli/job_tally.h"

enum { RUN = 1, IDLE, HOLD, NOBATCH, BATCH, ALLUSERS, GLOBAL, ANALYZE };

static const Option options[] = {
    {RUN, "run", NULL, "only running jobs", .shortest = 1},
    {IDLE, "idle", NULL, "only waiting jobs", .shortest = 3},
    {HOLD, "hold", NULL, "only held jobs", .shortest = 2},
    {HOLD, "held", .shortest = 4},
    {NOBATCH, "nobatch", NULL, "a line for every job", .shortest = 3},
    {BATCH, "batch", .shortest = 2},
    {ALLUSERS, "allusers", .shortest = 4},
    {GLOBAL, "global", .shortest = 1},
    {ANALYZE, "better-analyze", NULL, "each job's state, and the reason for it", .shortest = 3,
     .takes_suffix = true},
    {ANALYZE, "analyze", .shortest = 3, .takes_suffix = true},
    {0},
};

typedef struct {
    JobListing listing;
    JobStatus only; /* or JOB_UNKNOWN */
    int lines;      /* NOBATCH, BATCH, ANALYZE or 0 */
} Request;

static void request_clear(Request *request)
{
    job_listing_clear(&request->listing);
}
DEFINE_AUTO(Request, request_clear)

static bool read_request(Request *request, Invocation *invocation, Error *error)
{
    static const JobStatus statuses[] = {[RUN] = JOB_RUNNING, [IDLE] = JOB_IDLE, [HOLD] = JOB_HELD};
    for (int found; (found = option_next(invocation, error)) != OPTION_END;) {
        if (found == RUN || found == IDLE || found == HOLD) {
            if (request->only && request->only != statuses[found])
                return error_set(error, "only one of -run, -idle and -hold can be given");
            request->only = statuses[found];
        } else if (found == NOBATCH || found == BATCH || found == ANALYZE) {
            request->lines = found;
        } else if (found == ALLUSERS || found == GLOBAL) {
            request->listing.choice.all |= found == ALLUSERS;
        } else if (!job_listing_take(&request->listing, invocation, found, error)) {
            return false;
        }
    }
    return true;
}

static bool show(Ad *job, void *context)
{
    Request *request = context;
    return (request->only && job_status_of(job) != request->only) ||
           query_show(job, &request->listing.query);
}

static void print_own_table(const Request *request)
{
    const Query *query = &request->listing.query;
    if (query->kept.count && !query->totals_only) {
        const QueueLayout layout = {
            .folds_sweeps = request->lines != NOBATCH,
            .whole_ids = query->wide,
            .now = time(NULL),
        };
        OWNED(Table) *table = job_table_of_queue(&query->kept, &layout);
        table_print(table, query_line_width(query));
        putchar('\n');
    }
    const JobTally tally = job_tally_of(&query->kept);
    AUTO_FREE char *totals = job_tally_text(&tally);
    puts(totals);
}

static bool list(Request *request, Client *client, bool as_condor, Error *error)
{
    JobListing *listing = &request->listing;
    const bool explains = !as_condor || request->lines == ANALYZE;
    const unsigned scope = JOBS_QUEUED | (explains ? JOBS_WITH_REASONS : 0);
    if (!job_choice_each(&listing->choice, client, scope, show, request, error))
        return false;
    job_listing_finish(listing);
    if (query_wants_table(&listing->query) && request->lines == ANALYZE)
        job_advice_print(&listing->query.kept, query_line_width(&listing->query));
    else if (query_wants_table(&listing->query))
        print_own_table(request);
    return true;
}

static Table *condor_table(const Request *request, const AdList *queue, int64_t now)
{
    const AdList *jobs = &request->listing.query.kept;
    if (request->lines == BATCH || (!request->lines && !request->only))
        return condor_table_of_batches(jobs, queue);
    if (request->only == JOB_RUNNING)
        return condor_table_of_running(jobs, now);
    if (request->only == JOB_IDLE)
        return condor_table_of_idle(jobs);
    return request->only == JOB_HELD ? condor_table_of_held(jobs) : condor_table_of_jobs(jobs, now);
}

static void print_banner(time_t now)
{
    char host[HOST_NAME_MAX + 1] = "";
    struct tm parts = {0};
    gethostname(host, sizeof host - 1);
    localtime_r(&now, &parts);
    printf("\n\n-- Schedd: %s : <allot> @ %02d/%02d/%02d %02d:%02d:%02d\n", host, parts.tm_mon + 1,
           parts.tm_mday, parts.tm_year % 100, parts.tm_hour, parts.tm_min, parts.tm_sec);
}

/* Of the jobs of that owner, or of all if it is NULL. */
static void print_total(const char *title, const AdList *jobs, const char *owner, const char *end)
{
    JobTally tally = {0};
    for (size_t i = 0; i < jobs->count; i++)
        if (!owner || text_equal(ad_string(jobs->items[i], "Owner", ""), owner))
            job_tally_add(&tally, jobs->items[i]);
    AUTO_FREE char *text = job_tally_condor_text(&tally);
    printf("Total for %s: %s%s", title, text, end);
}

/* The totals and the DONE column are of the whole queue, so all of it is read. */
static bool list_in_condor_table(Request *request, Client *client, Error *error)
{
    JobChoice *choice = &request->listing.choice;
    const Query *query = &request->listing.query;
    AUTO(JobChoice) everything = {0};
    AUTO(AdList) queue = {0};
    if (!job_choice_collect(&everything, client, JOBS_QUEUED, &queue, error))
        return false;
    for (size_t i = 0; i < queue.count; i++)
        if (job_choice_offer(choice, queue.items[i]))
            show(queue.items[i], request);

    const time_t now = time(NULL);
    print_banner(now);
    if (!query->totals_only) {
        OWNED(Table) *table = condor_table(request, &queue, now);
        table_print(table, TABLE_UNLIMITED);
        if (request->lines != BATCH && (request->only == JOB_RUNNING || request->only == JOB_IDLE))
            return true;
        putchar('\n');
    }
    print_total("query", &query->kept, NULL, " \n");
    if (!choice->word_count && choice->selection.owners.count)
        print_total(choice->selection.owners.items[0], &queue, choice->selection.owners.items[0],
                    " \n");
    print_total("all users", &queue, NULL, "\n\n");
    return true;
}

static int run(Invocation *invocation, Error *error)
{
    AUTO(Request) request = {.listing.query.silent_without_ads = invocation->as_condor};
    OWNED(Client) *client = NULL;
    JobListing *listing = &request.listing;
    if (!read_request(&request, invocation, error) ||
        !(client = job_choice_connect(&listing->choice, invocation, error)))
        return EXIT_FAILURE;
    if (invocation->as_condor && geteuid() != 0)
        job_choice_default_to_caller(&listing->choice);

    const bool in_condor_table =
        invocation->as_condor && query_wants_table(&listing->query) && request.lines != ANALYZE;
    if (in_condor_table ? !list_in_condor_table(&request, client, error)
                        : !list(&request, client, invocation->as_condor, error))
        return EXIT_FAILURE;
    return job_listing_status(listing, invocation, client, JOBS_QUEUED, error);
}

const Command command_q = {
    .name = "q",
    .condor_name = "condor_q",
    .summary = "List the jobs in the queue",
    .usage = "[JOB...] [OPTIONS]",
    .details = JOB_CHOICE_HELP,
    .example = "allot q\n"
               "allot q -run -af:j AssignedGPUs",
    .options = {options, job_choice_options, query_options},
    .run = run,
};
