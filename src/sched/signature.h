/* A signature is the part of a job's ad that matching reads. Jobs with equal signatures get equal
 * answers, so only one of them is ever matched. */
#pragma once

#include "sched/machine.h"

typedef struct {
    StrList names; /* of the job's attributes, whether or not it has them */
    char *text;
    /* It names a property of one GPU, such as CUDACapability or GPUs_GlobalMemoryMb. */
    bool steers;
    bool reads_all; /* it uses eval() or the like, so that no two jobs are alike */
    bool changes;   /* it uses the time, randomness or a GPU's state, so its answer may not last */
} Signature;

Signature signature_of(const Machine *machine, const Ad *job);
/* Whether a job has the same signature as the cluster to which its ad is chained. */
bool signature_covers(const Signature *of_cluster, const Ad *job);
void signature_clear(Signature *signature);
DEFINE_AUTO(Signature, signature_clear)

/* Whether it is a slot's name for a property of its cards, such as GPUs_Capability. */
bool signature_name_steers(const char *name);
