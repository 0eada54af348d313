/* Reading the ended jobs that a selection names. */
#pragma once

#include "daemon/selection.h"
#include "store/store.h"

/* Adds a page of them to a reply, latest first, with a "resume" field if there may be more.
 * `resume` is that of the previous page, or NULL. */
bool history_page(Store *store, const Selection *selection, const char *resume, Message *reply,
                  Error *error);
/* Visits each one's whole ad, which is borrowed. */
bool history_each(Store *store, const Selection *selection,
                  void (*visit)(const Ad *job, void *context), void *context, Error *error);
