/* Starting other programs. None goes through a shell. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

enum { SPAWN_FDS = 5 };

typedef struct {
    char *const *argv;        /* argv[0] is looked up on PATH unless it holds a slash */
    char *const *environment; /* NULL for the caller's */
    int fds[SPAWN_FDS];       /* what the child gets as 0, 1, 2...; see spawn_of() */
    bool own_session;
} Spawn;

/* No input, the caller's output and errors. An entry of -1 is /dev/null for 0 to 2, else closed. */
Spawn spawn_of(char *const *argv);
/* The child starts with default signal handling. Returns its id, or -1. */
pid_t process_spawn(const Spawn *spawn, Error *error);
/* As fork(), with further flags of clone(2), but without libc's care for threads, which costs both
 * processes several page faults. Only for a program that never has any. */
pid_t process_fork_bare(int flags);
/* Its status as waitpid() gives it, or -1. */
int process_wait(pid_t child);
/* The same, but false once the deadline has passed. */
bool process_wait_until(pid_t child, int64_t deadline_ms, int *status, Error *error);
/* Runs the program and adds what it prints. Fails unless it exits with 0 before the deadline. */
bool process_capture(char *const *argv, Buf *output, size_t limit, int64_t deadline_ms,
                     Error *error);
/* The same for a spawn, whose standard output it replaces. */
bool process_capture_spawn(const Spawn *given, Buf *output, size_t limit, int64_t deadline_ms,
                           Error *error);
/* What some processes have used between them. */
typedef struct {
    double user_seconds;
    double system_seconds;
    int64_t peak_memory_kb; /* of the largest; 0 if unknown */
} ProcessUsage;

/* "exited with status 3" or "was killed by signal 11 (Segmentation fault)". Caller frees. */
char *process_describe_end(int wait_status);
/* Closes every descriptor from `first` up. */
void process_close_from(int first);
