/* The main view: the overview, with graphs and a selected row. {0} is its beginning. */
#pragma once

#include "top/feed.h"
#include "top/pane.h"

typedef struct {
    Pane pane;
    JobId job;      /* the last of the selected row, which the selection follows */
    size_t row;     /* where the selection stays when that job leaves */
    bool is_placed; /* by the user, so that the screen keeps it in sight */
} QueueView;

/* Points into the snapshot; NULL if that has no rows. */
const QueueRow *queue_view_selection(QueueView *view, const Snapshot *snapshot);
/* Moves the selection as the key says, if it says so, and fills the pane. */
void queue_view_update(QueueView *view, const Feed *feed, int key, Room room);
