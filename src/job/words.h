/* A job's arguments and environment, from whichever quoting style its ad has. */
#pragma once

#include "base/words.h"
#include "classad/ad.h"

/* Each adds what the ad asks for, without the program's name. Expand the ad's `$$()` first. */
bool words_job_arguments(const Ad *job, StrList *arguments, Error *error);
bool words_job_environment(const Ad *job, StrList *environment, Error *error);
