/* A job's arguments and environment, from whichever quoting style its ad or a knob has. */
#pragma once

#include "base/words.h"
#include "classad/ad.h"
#include "config/config.h"

/* Each adds what the ad asks for, without the program's name. Expand the ad's `$$()` first. */
bool words_job_arguments(const Ad *job, StrList *arguments, Error *error);
bool words_job_environment(const Ad *job, StrList *environment, Error *error);

/* words_split() or words_split_environment(). */
typedef bool WordsSplitter(const char *text, WordsStyle style, StrList *words, Error *error);
/* Adds those of a knob, which is quoted as a submit file's value is. */
bool words_of_knob(const Config *config, const char *knob, WordsSplitter *split, StrList *words,
                   Error *error);
