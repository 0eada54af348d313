/* Where the doctor runs, and which GPUs a job there is meant to have. */
#pragma once

#include "doctor/sight.h"

typedef enum { SETTING_SHELL, SETTING_ALLOT_JOB, SETTING_HTCONDOR_JOB } SettingKind;

/* {0} is an empty one. It owns everything in it, but the devices. */
typedef struct {
    SettingKind kind;
    bool in_container;
    char *job_id;      /* or NULL */
    bool asked;        /* it is a job that has GPUs, or requested some */
    StrList ids;       /* AssignedGPUs */
    CardList assigned; /* the devices that those name */
    StrList missing;   /* the UUIDs among them that name none */
    bool comparable;   /* `assigned` has all that the job holds */
} Setting;

/* By the job's ads, or by its variables where those cannot be read, as in some containers. */
void setting_read(Setting *setting, const DeviceSet *machine, const StrList *environment);
void setting_clear(Setting *setting);
