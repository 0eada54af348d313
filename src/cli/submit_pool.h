/* `allot submit --htcondor`: hands the job to the real condor_submit on PATH. */
#pragma once

#include "cli/submit_request.h"

/* Returns that program's exit status. */
int submit_to_pool(SubmitRequest *request, Error *error);
