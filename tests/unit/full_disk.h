/* A stand-in for a full disk: no file can grow beyond a size. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

/* RLIM_INFINITY makes room again. */
static inline void limit_file_size(rlim_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
}
