/* Mending the Apptainer or Singularity command that HTCondor's starter makes. */
#pragma once

#include "base/strlist.h"

/* HTCondor passes --nv for any GPU, and Apptainer ignores --rocm beside it. This leaves --rocm
 * alone among the options. The image and the job's own words stay as they are. */
void apptainer_use_rocm(StrList *command);
