/* Ads for the tests of a job's life. */
#pragma once

#include "unit.h"

#include <sys/wait.h>

#include "classad/ad.h"

static inline Ad *ad_of(const char *lines)
{
    Error error = {""};
    Ad *ad = ad_parse_lines(lines, &error);
    if (!ad)
        fail_msg("%s", error.message);
    return ad;
}

/* Idle job 12.3, whose cluster's ad has these lines. */
static inline Ad *job_with(const char *lines)
{
    OWNED(Ad) *cluster = ad_of(lines);
    ad_set_int(cluster, "ClusterId", 12);
    Ad *job = ad_new_child(cluster);
    ad_set_int(job, "ProcId", 3);
    ad_set_int(job, "JobStatus", 1);
    return job;
}

static inline Ad *gpu_slot(void)
{
    return ad_of("Name = \"slot1_2@gpu.example.org\"\nCpus = 2\nMemory = 2048\nGPUs = 1\n"
                 "AssignedGPUs = \"GPU-b156e653\"\nGPUs_DeviceName = \"It's a \\\"card\\\" 2\"\n");
}
