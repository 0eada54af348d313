/* Why a program that is started here sees no GPU, or other ones than it should. */
#pragma once

#include "doctor/findings.h"
#include "doctor/hardware.h"
#include "doctor/setting.h"

/* {0} is an empty one. It owns everything in it, and must not be moved. */
typedef struct {
    StrList environment; /* as it was found */
    Hardware hardware;
    Setting setting;
    Sight sight;
    Vendor vendor; /* whose cards matter here: the job's, or those that the variables aim at */
    CardList seen; /* by that vendor's runtime, in its order */
    char *config;  /* the HTCondor configuration that was read, or NULL */
    Findings findings;
} Diagnosis;

/* Judges this process's surroundings, and on an HTCondor node its configuration. It changes this
 * process's environment. A fault that it finds is no failure. */
bool diagnosis_make(Diagnosis *diagnosis, Error *error);
/* Judges only that file or folder of HTCondor's, for a machine with this one's cards. */
bool diagnosis_make_of_config(Diagnosis *diagnosis, const char *path, Error *error);
void diagnosis_clear(Diagnosis *diagnosis);
DEFINE_AUTO(Diagnosis, diagnosis_clear)
