#include "job/words.h"

typedef bool Splitter(const char *text, WordsStyle style, StrList *words, Error *error);

static bool split_attribute(const Ad *job, const char *new_name, const char *old_name,
                            Splitter *split, StrList *words, Error *error)
{
    AUTO_FREE char *new_text = ad_eval_string(job, new_name);
    if (new_text && *new_text)
        return split(new_text, WORDS_NEW, words, error) || error_wrap(error, "%s", new_name);
    AUTO_FREE char *old_text = ad_eval_string(job, old_name);
    return !old_text || split(old_text, WORDS_OLD, words, error) ||
           error_wrap(error, "%s", old_name);
}

bool words_job_arguments(const Ad *job, StrList *arguments, Error *error)
{
    return split_attribute(job, "Arguments", "Args", words_split, arguments, error);
}

bool words_job_environment(const Ad *job, StrList *environment, Error *error)
{
    return split_attribute(job, "Environment", "Env", words_split_environment, environment, error);
}
