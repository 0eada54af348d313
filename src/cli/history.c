#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/condor_job_tables.h"
#include "cli/job_listing.h"
#include "cli/job_tables.h"
#include "cli/job_tally.h"

enum { FORWARDS = 1, BACKWARDS };

static const Option options[] = {
    {FORWARDS, "forwards", NULL, "the earliest first", .shortest = 4},
    {BACKWARDS, "backwards", .shortest = 1},
    {0},
};

static bool show_earliest_first(JobListing *listing, Client *client, Error *error)
{
    AUTO(AdList) jobs = {0};
    if (!job_choice_collect(&listing->choice, client, JOBS_ENDED, &jobs, error))
        return false;
    for (size_t i = jobs.count; i > 0; i--)
        query_show(jobs.items[i - 1], &listing->query);
    return true;
}

static void print_table(const Query *query, bool as_condor)
{
    if (query->totals_only || (!query->kept.count && !as_condor)) {
        const JobTally tally = job_tally_of(&query->kept);
        AUTO_FREE char *totals = job_tally_text(&tally);
        puts(totals);
        return;
    }
    OWNED(Table) *table = as_condor ? condor_table_of_history(&query->kept)
                                    : job_table_of_history(&query->kept, query->wide);
    table_print(table, as_condor ? TABLE_UNLIMITED : query_line_width(query));
}

static int run(Invocation *invocation, Error *error)
{
    AUTO(JobListing) listing = {0};
    bool forwards = false;
    for (int found; (found = option_next(invocation, error)) != OPTION_END;) {
        if (found == FORWARDS || found == BACKWARDS)
            forwards = found == FORWARDS;
        else if (!job_listing_take(&listing, invocation, found, error))
            return EXIT_FAILURE;
    }
    OWNED(Client) *client = job_choice_connect(&listing.choice, invocation, error);
    if (!client)
        return EXIT_FAILURE;
    if (forwards ? !show_earliest_first(&listing, client, error)
                 : !job_choice_each(&listing.choice, client, JOBS_ENDED, query_show, &listing.query,
                                    error))
        return EXIT_FAILURE;
    job_listing_finish(&listing);
    if (query_wants_table(&listing.query))
        print_table(&listing.query, invocation->as_condor);
    return job_listing_status(&listing, invocation, client, JOBS_ENDED, error);
}

const Command command_history = {
    .name = "history",
    .condor_name = "condor_history",
    .summary = "List the jobs that have ended, the latest first",
    .usage = "[JOB...] [OPTIONS]",
    .details = JOB_CHOICE_HELP,
    .example = "allot history -limit 10\n"
               "allot history last -af ExitCode",
    .options = {options, job_choice_options, query_options},
    .run = run,
};
