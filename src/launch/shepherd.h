/* Starting the shepherd of a submitted job. It takes a parcel of what it must hold open: its run
 * folder's FIFO, then its cards' locks. */
#pragma once

#include "base/account.h"
#include "shepherd/plan.h"
#include "shepherd/run_folder.h"

#define SHEPHERD_PROGRAM "libexec/allot/shepherd"

/* How long a daemon keeps one parent of shepherds. */
enum { SHEPHERD_PARENT_LIFE_MS = 250 };

/* It is missing for a moment during an upgrade, and for good if the tree was moved. */
bool shepherd_is_installed(void);

/* Starts a new shepherd, outside the caller's session. The caller reaps it, and one more child.
 *
 * Loading a program costs as much as all the rest of a short job's start. So the program is loaded
 * once, as a parent that only forks shepherds. `*parent` is the socket to it, or -1 for none yet.
 * Close it from time to time: the parent then leaves, and the next is of the installed release. */
bool shepherd_start(int *parent, const Plan *plan, int parcel, Error *error);
/* Has the plan's shepherd run as that user, in that cgroup. The caller is root, and uses a parent
 * either for such plans or for others. */
void shepherd_set_owner(Plan *plan, const Account *account, const StrList *group_ids,
                        const StrList *cgroup);
