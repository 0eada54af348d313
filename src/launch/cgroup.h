/* A run's control group: it hides device nodes, holds the whole process tree and limits memory.
 *
 * A cgroup is a list of folders, one in each hierarchy that it needs, since version 1 has one for
 * each controller. The first filters devices, and is the one that counts for who is in it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "launch/isolation.h"

/* The cgroup beneath which runs' cgroups are made. {0} is an empty one. */
typedef struct {
    StrList folders;
    Isolation isolation;
    bool limits_memory;
    bool is_unit; /* it is systemd's, which removes it at each stop and makes a new one */
} CgroupParent;

/* For a process in systemd's allot.service that is allot-jobs.service, else its own cgroup. It
 * makes and removes one that is named after the state folder, and first removes any that a killed
 * predecessor left. A unit that is not running gives ERROR_NO_JOBS_UNIT. */
bool cgroup_find_parent(CgroupParent *parent, const char *state_folder, Error *error);
/* False once its unit has begun to stop, or has been started anew. It must then be found again. */
bool cgroup_parent_is_intact(const CgroupParent *parent);
void cgroup_name(const CgroupParent *parent, const char *run_name, StrList *cgroup);

/* Device filters that the kernel has checked and compiled, for further cgroups to share. Each
 * holds a descriptor. {0} has none. */
typedef struct {
    struct LoadedFilter *items;
    size_t count;
} DeviceFilters;

void device_filters_clear(DeviceFilters *filters);

/* A memory of 0 is no limit, and `filters` may be NULL. After a failure, cgroup_end() removes what
 * was made. */
bool cgroup_make(const StrList *cgroup, const StrList *hidden_nodes, int64_t memory_mb,
                 DeviceFilters *filters, Error *error);
bool cgroup_add_process(const StrList *cgroup, pid_t pid, Error *error);
bool cgroup_holds(const StrList *cgroup, pid_t pid);
/* Returns how many processes it found. Signal 0 only counts them. */
size_t cgroup_signal(const StrList *cgroup, int signal);
/* Whether the kernel has killed one of its processes for want of memory. */
bool cgroup_ran_out_of_memory(const StrList *cgroup);
/* Removes it if it is empty. Otherwise it kills all that is in it, and returns false. */
bool cgroup_try_to_end(const StrList *cgroup);
/* Tries until it is gone, however long that takes. */
void cgroup_end(const StrList *cgroup);
/* How long to wait after so many tries. */
int64_t cgroup_pause_ms(int tries);

/* For the files that make up this module. Each takes one folder. */
bool cgroup_write(const char *folder, const char *name, const char *text, Error *error);
bool cgroup_has(const char *folder, const char *name);
bool cgroup_deny_devices(const char *folder, const StrList *nodes, DeviceFilters *filters,
                         Error *error);
