/* The folder through which a daemon and one run's shepherd find each other, whichever of them is
 * restarted.
 *
 *     control    a FIFO, which the shepherd holds open for as long as it lives. It takes
 *                orders to stop the job (stop_order.h)
 *     changed    made by the shepherd before the start, if the job's code has changed
 *     started    written by the job's own process, just before it becomes the job
 *     progress   written by the shepherd from time to time
 *     door       a socket for further commands inside the job (inside/door.h)
 *     guests     written by the shepherd, whenever such a command has come
 *     exit       written by the shepherd in place of `started`, once the job's processes are gone
 *
 * No process is ever found or commanded by its id alone, since ids are reused. The folder is the
 * job's user's, so what is read from it follows no link and never waits. */
#pragma once

#include "base/hold.h"
#include "base/message.h"
#include "base/process.h"
#include "base/procmem.h"
#include "shepherd/proctree.h"
#include "shepherd/stop_order.h"

/* Makes the folder, and returns the shepherd's end of the FIFO, or -1. */
int run_folder_make(const char *folder, Error *error);
void run_folder_remove(const char *folder);
/* The same in a few steps, for a folder that holds only what most do. False if it is still there.
 */
bool run_folder_remove_if_usual(const char *folder);
/* The daemon's end, on which poll() reports an error once the shepherd is gone. If it is gone
 * already, -1 with errno ENXIO or ENOENT. */
int run_folder_open_control(const char *folder);

bool run_folder_write_start(const char *folder, ProcessId shepherd, Error *error);
/* Makes sure that the job never starts. False if it already has. */
bool run_folder_revoke(const char *folder);
/* False if the job never started. A record that was cut short gives ids of 0. */
bool run_folder_read_start(const char *folder, ProcessId *job, ProcessId *shepherd);
/* Whether the job has started, under a shepherd that can be sent new terms (stop_order.h). */
bool run_folder_takes_terms(const char *folder);
/* Whether the job has started, under a shepherd that is too old to open a door. */
bool run_folder_refuses_guests(const char *folder);
/* Whether nobody has cleared the folder, so that a missing record was never written. */
bool run_folder_is_intact(const char *folder);
/* Between two starts within one run, while the job has no process. */
void run_folder_forget_start(const char *folder);

void run_folder_note_changed_code(const char *folder);
bool run_folder_has_changed_code(const char *folder);

/* Both are by clock_ms(), in the run's own boot. */
typedef struct {
    int64_t alive_ms;      /* after a power cut, the run is taken to have lasted until then */
    int64_t checkpoint_ms; /* of the latest one, or 0 */
} RunProgress;

void run_folder_write_progress(const char *folder, const RunProgress *progress);
/* {0} if there is no record. */
RunProgress run_folder_read_progress(const char *folder);

void run_folder_write_guests(const char *folder, const ProcessId *shepherds, size_t count);
/* Adds those that are still there. */
void run_folder_read_guests(const char *folder, PidList *shepherds);

typedef struct {
    bool ran;        /* false if it could not be started */
    bool stopped;    /* it did not end of its own accord */
    StopCause cause; /* of that, where the shepherd knows it */
    int wait_status;
    ProcessUsage usage;
    int64_t ended;
    int64_t ended_ms;    /* the same by clock_ms(); 0 if unknown */
    int64_t left_behind; /* processes that outlived the job, and had to be ended */
    int64_t output_from; /* where its own text begins, in files that it appended to */
    int64_t errors_from;
    int64_t set_aside; /* files that a job on a snapshot had to leave under another name */
    bool failed;       /* to start, or to deliver its output; `hold` says why */
    Hold hold;
} RunEnd;

/* Whether a shortage kept the job from starting, so that it should only wait. */
bool run_end_is_false_start(const RunEnd *end);
/* Whether the job's scratch folder may have been left for its user, with undelivered files. */
bool run_end_keeps_scratch(const RunEnd *end);
void run_end_encode(const RunEnd *end, Message *message);
void run_end_decode(RunEnd *end, const Message *message);
/* It takes the place, and the room, of any start record. */
bool run_folder_write_end(const char *folder, const RunEnd *end);
/* If it fails, errno tells a shortage from a record that is missing or damaged. */
bool run_folder_read_end(const char *folder, RunEnd *end);
