/* Finding the cgroup that is allot's to divide, and what can be enforced beneath it. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "config/cgroup_view.h"
#include "gpu/sysfs.h"
#include "launch/cgroup.h"

#define SYSTEMD_V1 "name=systemd"
/* The cgroup for the unit's own process, which does nothing but keep the unit running. */
#define KEEPER "keeper"

/* `path` is NULL for the process's own. NULL unless the folder is there. */
static char *folder_in(const char *hierarchy, const char *path)
{
    AUTO(CgroupView) view = cgroup_view_read("");
    AUTO_FREE char *wanted = path ? xstrdup(path) : cgroup_view_own(&view, hierarchy);
    AUTO(CgroupMount) mount = {0};
    while (wanted && cgroup_view_next_mount(&view, hierarchy, wanted, &mount))
        if (cgroup_has(mount.folder, "cgroup.procs"))
            return TAKE(mount.folder);
    return NULL;
}

/* A unit with busy cgroups beneath it cannot be restarted, so jobs have a unit of their own. */
static char *jobs_unit_path(void)
{
    AUTO(CgroupView) view = cgroup_view_read("");
    char *unit = cgroup_view_jobs_unit(&view, CGROUP_UNIFIED);
    return unit ? unit : cgroup_view_jobs_unit(&view, SYSTEMD_V1);
}

/* Version 2 hands down no controller from a cgroup that has processes of its own. */
static void move_processes_down(const char *folder)
{
    AUTO_FREE char *leaf = path_join(folder, KEEPER);
    AUTO_FREE char *members = path_join(folder, "cgroup.procs");
    AUTO(Buf) text = {0};
    AUTO(StrList) pids = {0};
    file_read(members, &text, SIZE_MAX, NULL);
    strlist_split(&pids, buf_text(&text), "\n");
    mkdir(leaf, 0755);
    for (size_t i = 0; i < pids.count; i++)
        cgroup_write(leaf, "cgroup.procs", pids.items[i], NULL);
}

static bool hand_down_memory(const char *folder, bool is_unit)
{
    AUTO_FREE char *offered = sysfs_text(folder, "cgroup.controllers");
    if (!offered || !strstr(offered, "memory"))
        return false;
    if (is_unit)
        move_processes_down(folder);
    return cgroup_write(folder, "cgroup.subtree_control", "+memory", NULL);
}

/* Until systemd has turned it into `sleep`, moving that process would make the unit's start fail.
 */
static bool is_keeper(const char *pids)
{
    AUTO_FREE char *process = xasprintf("/proc/%.*s", (int)strcspn(pids, "\n"), pids);
    AUTO_FREE char *name = sysfs_text(process, "comm");
    return text_equal(name, "sleep");
}

/* The unit's own process is the first to go, while its jobs may take minutes to save their work. */
static bool is_kept(const char *folder)
{
    AUTO_FREE char *own = sysfs_text(folder, "cgroup.procs");
    AUTO_FREE char *moved = sysfs_text(folder, KEEPER "/cgroup.procs");
    return (own && is_keeper(own)) || (moved && *moved);
}

static bool unit_is_running(const char *unit)
{
    AUTO_FREE char *unified = folder_in(CGROUP_UNIFIED, unit);
    AUTO_FREE char *named = folder_in(SYSTEMD_V1, unit);
    return (unified && is_kept(unified)) || (named && is_kept(named));
}

bool cgroup_parent_is_intact(const CgroupParent *parent)
{
    if (!parent->is_unit)
        return true;
    const char *folder = parent->folders.items[0];
    AUTO_FREE char *offered = sysfs_text(folder, "cgroup.controllers");
    AUTO_FREE char *handed = sysfs_text(folder, "cgroup.subtree_control");
    const bool lost_memory = parent->limits_memory && offered && strstr(offered, "memory") &&
                             !(handed && strstr(handed, "memory"));
    return is_kept(folder) && !lost_memory;
}

/* Adds the folder if a cgroup can really be made beneath it. The first must filter devices. */
static bool try_hierarchy(CgroupParent *parent, const char *hierarchy, const char *unit,
                          const char *trial_name, Error *error)
{
    AUTO_FREE char *folder = folder_in(hierarchy, unit);
    if (!folder)
        return false;
    if (strlist_contains(&parent->folders, folder))
        return true;
    AUTO(StrList) trial = {0};
    cgroup_name(&(CgroupParent){{&folder, 1}}, trial_name, &trial);
    rmdir(trial.items[0]);
    const bool works = parent->folders.count ? folder_make(trial.items[0], 0755, NULL)
                                             : cgroup_make(&trial, &(StrList){0}, 0, NULL, error);
    cgroup_end(&trial);
    if (works)
        strlist_adopt(&parent->folders, TAKE(folder));
    return works;
}

bool cgroup_find_parent(CgroupParent *parent, const char *state_folder, Error *error)
{
    struct stat state = {0};
    stat(state_folder, &state);
    AUTO_FREE char *trial_name = xasprintf("trial-%llu-%llu", (unsigned long long)state.st_dev,
                                           (unsigned long long)state.st_ino);
    AUTO_FREE char *unit = jobs_unit_path();
    if (unit && !unit_is_running(unit))
        return error_of_kind(error, ERROR_NO_JOBS_UNIT,
                             JOBS_UNIT " is stopped (root can start it with `systemctl start "
                                       "allot-jobs`)");
    error_set(error, "neither cgroup v2 nor the devices controller of v1 is mounted");
    if (try_hierarchy(parent, CGROUP_UNIFIED, unit, trial_name, error))
        parent->isolation = ISOLATION_CGROUP_V2;
    else if (try_hierarchy(parent, "devices", unit, trial_name, error))
        parent->isolation = ISOLATION_CGROUP_V1;
    else
        return false;
    parent->is_unit = unit != NULL;
    parent->limits_memory = hand_down_memory(parent->folders.items[0], unit != NULL) ||
                            try_hierarchy(parent, "memory", unit, trial_name, NULL);
    /* Or systemd would go on counting jobs as the daemon's, and end them with it. */
    if (unit)
        try_hierarchy(parent, SYSTEMD_V1, unit, trial_name, NULL);
    return true;
}
