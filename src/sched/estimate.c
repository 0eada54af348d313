#include "sched/estimate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "job/attributes.h"

enum {
    SAMPLE_SIZE = 16,
    /* The first minutes of an unknown job say nothing of how long it will last. */
    TELLING_AGE_SECONDS = 600,
};

static const char *arguments_of(const Ad *job)
{
    return ad_string(job, ATTR_ARGUMENTS, ad_string(job, ATTR_ARGS, ""));
}

static bool names_a_script(const char *word)
{
    static const char *const endings[] = {".py", ".sh", ".R", ".jl", ".ipynb"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(word, endings[i]))
            return true;
    return false;
}

uint64_t estimate_program_of(const Ad *job)
{
    static const char separators[] = TEXT_BLANKS "'\"";
    AUTO(Buf) name = {0};
    buf_add(&name, ad_string(job, ATTR_CMD, ""));
    AUTO_FREE char *arguments = xstrdup(arguments_of(job));
    bool in_settings = false;
    char *rest;
    for (const char *word = strtok_r(arguments, separators, &rest); word;
         word = strtok_r(NULL, separators, &rest)) {
        const bool is_setting = text_after(word, "--") || strchr(word, '=');
        in_settings |= is_setting;
        if (!is_setting && names_a_script(word)) {
            buf_add(&name, word);
            in_settings = true;
        }
        /* Without its numbers, `-m train` or `input7.dat` names a kind of work. */
        for (const char *c = word; !in_settings && *c; c++)
            if (isalpha((unsigned char)*c))
                buf_add_char(&name, *c);
    }
    return text_hash(buf_text(&name));
}

uint64_t estimate_command_of(const Ad *job)
{
    AUTO_FREE char *command = text_concat(ad_string(job, ATTR_IWD, ""), "\n", arguments_of(job));
    return text_hash(command);
}

/* From the least alike to the most. */
typedef enum { UNLIKE, LIKE_PROGRAM, LIKE_WIDTH, LIKE_COMMAND, SIBLING } Closeness;

static Closeness closeness_of(const PastRun *run, const Likeness *job)
{
    const Likeness *past = &run->likeness;
    /* Whoever gives a job another time limit says that it is another kind of job. */
    if (past->limit != job->limit)
        return UNLIKE;
    if (past->gpus == job->gpus && past->cluster == job->cluster)
        return SIBLING;
    if (run->failed)
        return UNLIKE;
    if (past->gpus != job->gpus)
        return LIKE_PROGRAM;
    return past->command == job->command ? LIKE_COMMAND : LIKE_WIDTH;
}

/* A flood of small jobs, or of failures, does not push out what is known of the others. */
void run_times_add(RunTimes *times, PastRun run)
{
    size_t kept = 0;
    for (size_t alike = 0; kept < times->count; kept++) {
        const PastRun *old = &times->runs[kept];
        alike += old->likeness.gpus == run.likeness.gpus &&
                 old->likeness.limit == run.likeness.limit && old->failed == run.failed;
        if (alike == SAMPLE_SIZE || kept == RUN_TIMES_LIMIT - 1)
            break;
    }
    memmove(&times->runs[1], &times->runs[0], kept * sizeof(PastRun));
    times->runs[0] = run;
    times->count += kept == times->count;
}

void run_times_encode(const RunTimes *times, Buf *text)
{
    for (const PastRun *run = times->runs; run < times->runs + times->count; run++) {
        const int64_t numbers[] = {run->likeness.cluster, run->likeness.gpus, run->likeness.limit,
                                   run->seconds, run->failed};
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            buf_add_int(text, numbers[i]);
            buf_add_char(text, ' ');
        }
        buf_addf(text, "%" PRIx64 "\n", run->likeness.command);
    }
}

void run_times_decode(RunTimes *times, const char *text)
{
    char *rest;
    for (times->count = 0; times->count < RUN_TIMES_LIMIT; text = rest) {
        PastRun run = {.likeness.cluster = strtoll(text, &rest, 10)};
        if (rest == text)
            return;
        run.likeness.gpus = strtoll(rest, &rest, 10);
        run.likeness.limit = strtoll(rest, &rest, 10);
        run.seconds = strtoll(rest, &rest, 10);
        run.failed = strtoll(rest, &rest, 10) != 0;
        run.likeness.command = strtoull(rest, &rest, 16);
        times->runs[times->count++] = run;
    }
}

/* Of the closest runs. */
typedef struct {
    double longest;
    double beyond; /* the sum of what those that lasted longer than the job so far had left */
    size_t longer;
    size_t count;
    Closeness closeness;
} Sample;

static Sample sample_of(const RunTimes *times, const Likeness *job, int64_t ran)
{
    Sample sample = {.closeness = LIKE_PROGRAM};
    for (const PastRun *run = times->runs; run < times->runs + times->count; run++) {
        const Closeness closeness = closeness_of(run, job);
        if (closeness > sample.closeness)
            sample = (Sample){.closeness = closeness};
        if (closeness < sample.closeness || sample.count == SAMPLE_SIZE)
            continue;
        /* The clock counts whole seconds, and no job takes none. */
        const double seconds = (double)MAX(run->seconds, 1);
        sample.count++;
        sample.longest = MAX(sample.longest, seconds);
        sample.longer += seconds > (double)ran;
        sample.beyond += MAX(seconds - (double)ran, 0);
    }
    return sample;
}

static Estimate estimate_of(Basis basis, double seconds)
{
    return (Estimate){basis, (int32_t)MIN(MAX(seconds, 1), INT32_MAX)};
}

/* Run times have a long tail: the longer a job has lasted, the longer it is likely to go on. */
static Estimate estimate_from(Sample sample, int64_t ran)
{
    if (sample.longer)
        return estimate_of(BASIS_LIKE_JOBS, sample.beyond / (double)sample.longer);
    if ((double)ran < 2 * sample.longest)
        return estimate_of(BASIS_LIKE_JOBS, 2 * ((double)ran - sample.longest));
    if (sample.count)
        return estimate_of(BASIS_AGE, (double)ran);
    return ran < TELLING_AGE_SECONDS ? (Estimate){0} : estimate_of(BASIS_NONE, (double)ran);
}

Estimate estimate_remainder(const RunTimes *times, const Likeness *job, int64_t ran, int64_t age)
{
    const Sample sample = sample_of(times, job, ran);
    Estimate estimate = estimate_from(sample, ran);
    estimate.is_close = sample.closeness >= LIKE_WIDTH;
    const Estimate at_most = estimate_of(BASIS_LIMIT, (double)job->limit - (double)age);
    if (!job->limit)
        return estimate;
    if (estimate.basis != BASIS_LIKE_JOBS)
        return at_most;
    estimate.seconds = MIN(estimate.seconds, at_most.seconds);
    return estimate;
}

double estimate_typical(double before, int64_t seconds)
{
    return before > 0 ? before + ((double)seconds - before) / SAMPLE_SIZE : (double)seconds;
}
