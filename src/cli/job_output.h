/* Copies what a job has written to one of its output files, bit by bit as the file grows. */
#pragma once

#include <sys/types.h>

#include "classad/ad.h"

typedef struct {
    char *path; /* NULL if the job keeps nothing of this stream */
    int destination;
    ino_t inode;
    off_t copied;
} JobOutput;

/* `attribute` is Out or Err. */
JobOutput job_output_of(const Ad *job, const char *attribute, int destination);
/* Copies what is new, from the start again if the file was replaced or cut. A file last written
 * before `not_before` is left alone. A missing one fails with errno ENOENT. */
bool job_output_copy(JobOutput *output, int64_t not_before, Error *error);
void job_output_clear(JobOutput *output);
DEFINE_AUTO(JobOutput, job_output_clear)
