/* Finding the cgroup that is allot's to divide, and what can be enforced beneath it. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "gpu/sysfs.h"
#include "launch/cgroup.h"

#define DAEMON_UNIT "allot.service"
#define JOBS_UNIT "allot-jobs.service"
#define UNIFIED ""
#define SYSTEMD_V1 "name=systemd"

static void read_lines(const char *path, StrList *lines)
{
    AUTO(Buf) text = {0};
    file_read(path, &text, 64 << 20, NULL);
    strlist_split(lines, buf_text(&text), "\n");
}

static bool names_hierarchy(const char *list, size_t length, const char *hierarchy)
{
    AUTO_FREE char *text = xstrndup(list, length);
    AUTO(StrList) names = {0};
    strlist_split(&names, text, ",");
    return *hierarchy ? strlist_contains(&names, hierarchy) : !names.count;
}

/* From lines such as "4:memory:/a/b". NULL if there is no such hierarchy. */
static char *own_path(const char *hierarchy)
{
    AUTO(StrList) lines = {0};
    read_lines("/proc/self/cgroup", &lines);
    for (size_t i = 0; i < lines.count; i++) {
        const char *list = strchr(lines.items[i], ':'), *path = list ? strchr(++list, ':') : NULL;
        if (path && names_hierarchy(list, (size_t)(path - list), hierarchy))
            return xstrdup(path + 1);
    }
    return NULL;
}

/* A container may have only a part of the hierarchy mounted. */
static char *folder_under(const char *mount, const char *hierarchy, const char *path)
{
    enum { ROOT = 3, MOUNT_POINT = 4, LEAST_FIELDS = 10 }; /* as proc(5) has mountinfo */
    AUTO(StrList) fields = {0};
    strlist_split(&fields, mount, " ");
    if (fields.count < LEAST_FIELDS)
        return NULL;
    const char *type = fields.items[fields.count - 3], *options = fields.items[fields.count - 1];
    const char *root = fields.items[ROOT];
    const char *below = text_after(path, text_equal(root, "/") ? "" : root);
    const bool fits = *hierarchy ? text_equal(type, "cgroup") &&
                                       names_hierarchy(options, strlen(options), hierarchy)
                                 : text_equal(type, "cgroup2");
    if (!fits || !below || (*below && *below != '/'))
        return NULL;
    return xasprintf("%s%s", fields.items[MOUNT_POINT], text_equal(below, "/") ? "" : below);
}

/* `path` is NULL for the process's own. NULL unless the folder is there. */
static char *folder_in(const char *hierarchy, const char *path)
{
    AUTO_FREE char *own = path ? xstrdup(path) : own_path(hierarchy);
    AUTO(StrList) mounts = {0};
    read_lines("/proc/self/mountinfo", &mounts);
    for (size_t i = 0; own && i < mounts.count; i++) {
        AUTO_FREE char *folder = folder_under(mounts.items[i], hierarchy, own);
        if (folder && cgroup_has(folder, "cgroup.procs"))
            return TAKE(folder);
    }
    return NULL;
}

/* A unit with busy cgroups beneath it cannot be restarted, so jobs have a unit of their own. */
static char *jobs_unit_path(void)
{
    static const char *const hierarchies[] = {UNIFIED, SYSTEMD_V1};
    for (size_t i = 0; i < COUNT_OF(hierarchies); i++) {
        AUTO_FREE char *own = own_path(hierarchies[i]);
        if (own && text_equal(path_base(own), DAEMON_UNIT)) {
            AUTO_FREE char *slice = path_parent(own);
            return path_join(slice, JOBS_UNIT);
        }
    }
    return NULL;
}

/* Version 2 hands down no controller from a cgroup that has processes of its own. */
static void move_processes_down(const char *folder)
{
    AUTO_FREE char *leaf = path_join(folder, "keeper");
    AUTO_FREE char *members = path_join(folder, "cgroup.procs");
    AUTO(StrList) pids = {0};
    read_lines(members, &pids);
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
                                             : cgroup_make(&trial, &(StrList){0}, 0, error);
    cgroup_end(&trial);
    if (works)
        strlist_adopt(&parent->folders, TAKE(folder));
    return works;
}

bool cgroup_find_parent(CgroupParent *parent, const char *trial_name, Error *error)
{
    AUTO_FREE char *unit = jobs_unit_path();
    error_set(error, unit ? "there is no cgroup for jobs (try `systemctl start " JOBS_UNIT "`)"
                          : "neither cgroup v2 nor the devices controller of v1 is mounted");
    if (try_hierarchy(parent, UNIFIED, unit, trial_name, error))
        parent->isolation = ISOLATION_CGROUP_V2;
    else if (try_hierarchy(parent, "devices", unit, trial_name, error))
        parent->isolation = ISOLATION_CGROUP_V1;
    else
        return false;
    parent->limits_memory = hand_down_memory(parent->folders.items[0], unit != NULL) ||
                            try_hierarchy(parent, "memory", unit, trial_name, NULL);
    /* Or systemd would go on counting jobs as the daemon's, and end them with it. */
    if (unit)
        try_hierarchy(parent, SYSTEMD_V1, unit, trial_name, NULL);
    return true;
}
