/* Recent GPU time, by which users take turns: whoever has used least goes first. */
#pragma once

#include "sched/claim.h"

enum { FAIRSHARE_HALF_LIFE_SECONDS = 24 * 3600 };

/* One user's ended runs, in GPU-seconds as of a time. {0} is a new user's. */
typedef struct {
    double seconds;
    int64_t as_of;
} PastUse;

double fairshare_past(PastUse past, int64_t now);
/* What a running job counts for. `gpus` is how much of the machine's cards it has. */
double fairshare_running(const Claim *claim, double gpus, int64_t now);
/* Adds a run that has just ended. */
void fairshare_charge(PastUse *past, const Claim *claim, double gpus, int64_t now);
