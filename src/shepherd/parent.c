#include "shepherd/parent.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/parcel.h"
#include "base/process.h"

void parent_serve(int socket, bool is_teams, ShepherdMain *serve)
{
    /* What root's daemon was left by its own caller is for no user. */
    if (is_teams)
        process_close_from(socket + 1);
    /* Otherwise each shepherd would set up malloc, which takes a dozen page faults. */
    free(xrealloc(NULL, 1, 1));
    int given[PARCEL_LIMIT];
    while (fd_wait_readable(socket, NO_DEADLINE) && parcel_unpack(socket, given) == 2) {
        /* If there can be no other process, this one takes the run, and records what follows. The
         * daemon queues again any runs that are still in the socket. */
        if (process_fork_bare(CLONE_PARENT) <= 0) {
            close(socket);
            setpgid(0, 0);
            serve(given[0], given[1], is_teams);
            _exit(EXIT_SUCCESS);
        }
        close(given[0]);
        close(given[1]);
    }
}
