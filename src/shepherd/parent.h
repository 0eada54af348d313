/* The parent of shepherds, which spares each the loading of the program. It never sees a plan, so
 * nothing passes from one run to the next.
 *
 * An order is a parcel of two: a shepherd's own parcel, and its plan. Release 0.1 sends the same.
 */
#pragma once

#include <stdbool.h>

/* A program that does not know it refuses to start, and so runs no job as root. */
#define PARENT_TEAM_OPTION "--team"

/* With `is_teams`, it must first become the plan's owner: see owner.h. */
typedef void ShepherdMain(int parcel, int plan_source, bool is_teams);

/* Calls `serve` in a new process for each order, until the socket closes. Each is the daemon's
 * child, as if that had started it. */
void parent_serve(int socket, bool is_teams, ShepherdMain *serve);
