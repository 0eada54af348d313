/* Removing a row's jobs, in two steps with a question between them. */
#pragma once

#include "top/feed.h"

/* It is fixed when the question is put, whatever moves on the screen afterwards. */
typedef struct {
    JobId first;
    JobId last;
    JobStatus status;
} Removal;

/* Both add a line of markup. The first gives the question, or is false and says why not. */
bool removal_propose(Removal *removal, const QueueRow *row, const Feed *feed, Buf *line);
void removal_carry_out(const Removal *removal, Feed *feed, Buf *line);
