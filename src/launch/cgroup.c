#include "launch/cgroup.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "gpu/sysfs.h"

bool cgroup_write(const char *folder, const char *name, const char *text, Error *error)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return (fd >= 0 && fd_write_all(fd, text, strlen(text))) ||
           error_system(error, "cannot write %s", path);
}

bool cgroup_has(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    return access(path, F_OK) == 0;
}

void cgroup_name(const CgroupParent *parent, const char *run_name, StrList *cgroup)
{
    for (size_t i = 0; i < parent->folders.count; i++)
        strlist_addf(cgroup, "%s/allot-%s", parent->folders.items[i], run_name);
}

/* Without the limit on swap, a job that outgrew its memory would only grow slow. */
static bool limit_memory(const char *folder, int64_t megabytes, Error *error)
{
    AUTO_FREE char *bytes = xasprintf("%lldM", (long long)megabytes);
    const Field limits[] = {{"memory.max", bytes},
                            {"memory.swap.max", "0"},
                            {"memory.limit_in_bytes", bytes},
                            {"memory.memsw.limit_in_bytes", bytes}};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (cgroup_has(folder, limits[i].name) &&
            !cgroup_write(folder, limits[i].name, limits[i].value, error))
            return false;
    return true;
}

bool cgroup_make(const StrList *cgroup, const StrList *hidden_nodes, int64_t memory_mb,
                 DeviceFilters *filters, Error *error)
{
    for (size_t i = 0; i < cgroup->count; i++) {
        const char *folder = cgroup->items[i];
        /* Runtimes read their own limits there. */
        const mode_t mask = umask(0);
        const bool made = mkdir(folder, 0755) == 0;
        umask(mask);
        if (!made)
            return error_system(error, "cannot make the cgroup %s", folder);
        if (memory_mb && !limit_memory(folder, memory_mb, error))
            return false;
    }
    return cgroup_deny_devices(cgroup->items[0], hidden_nodes, filters, error);
}

bool cgroup_add_process(const StrList *cgroup, pid_t pid, Error *error)
{
    AUTO_FREE char *text = xasprintf("%d", (int)pid);
    for (size_t i = 0; i < cgroup->count; i++)
        if (!cgroup_write(cgroup->items[i], "cgroup.procs", text, error))
            return false;
    return true;
}

bool cgroup_holds(const StrList *cgroup, pid_t pid)
{
    if (!cgroup->count)
        return false;
    AUTO_FREE char *path = xasprintf("/proc/%d/cgroup", (int)pid);
    AUTO(Buf) memberships = {0};
    return file_read(path, &memberships, 1 << 20, NULL) &&
           strstr(buf_text(&memberships), path_base(cgroup->items[0]));
}

/* Root's jobs can make cgroups of their own. Each adds a link to its parent's two. */
static void list_children(const char *folder, StrList *children)
{
    AUTO(StrList) names = {0};
    struct stat status;
    if (stat(folder, &status) == 0 && status.st_nlink > 2)
        folder_list(folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *child = path_join(folder, names.items[i]);
        if (cgroup_has(child, "cgroup.procs"))
            strlist_adopt(children, TAKE(child));
    }
}

static size_t signal_folder(const char *folder, int signal)
{
    AUTO_FREE char *path = path_join(folder, "cgroup.procs");
    AUTO(Buf) text = {0};
    AUTO(StrList) pids = {0};
    file_read(path, &text, SIZE_MAX, NULL);
    strlist_split(&pids, buf_text(&text), "\n");
    size_t count = pids.count;
    for (size_t i = 0; i < pids.count; i++) {
        int64_t pid;
        if (text_to_int(pids.items[i], &pid) && pid > 0)
            kill((pid_t)pid, signal);
    }
    AUTO(StrList) children = {0};
    list_children(folder, &children);
    for (size_t i = 0; i < children.count; i++)
        count += signal_folder(children.items[i], signal);
    return count;
}

size_t cgroup_signal(const StrList *cgroup, int signal)
{
    return cgroup->count ? signal_folder(cgroup->items[0], signal) : 0;
}

bool cgroup_ran_out_of_memory(const StrList *cgroup)
{
    static const char *const counts[] = {"memory.events", "memory.oom_control"};
    for (size_t i = 0; i < cgroup->count; i++) {
        for (size_t j = 0; j < COUNT_OF(counts); j++) {
            AUTO_FREE char *text = sysfs_text(cgroup->items[i], counts[j]);
            AUTO_FREE char *kills = text ? sysfs_field(text, "oom_kill") : NULL;
            if (kills && !text_equal(kills, "0"))
                return true;
        }
    }
    return false;
}

/* The kernel refuses while any process is in it, so success is the proof that none is. */
static bool remove_folder(const char *folder)
{
    if (rmdir(folder) == 0 || access(folder, F_OK) < 0)
        return true;
    AUTO(StrList) children = {0};
    list_children(folder, &children);
    for (size_t i = 0; i < children.count; i++)
        remove_folder(children.items[i]);
    return false;
}

bool cgroup_try_to_end(const StrList *cgroup)
{
    for (size_t i = 0; i < cgroup->count; i++) {
        const char *folder = cgroup->items[i];
        if (remove_folder(folder))
            continue;
        /* Before Linux 5.14, stopping them first keeps a fork from outrunning the kill. */
        if (!cgroup_write(folder, "cgroup.kill", "1", NULL) && signal_folder(folder, SIGSTOP))
            signal_folder(folder, SIGKILL);
        return false;
    }
    return true;
}

int64_t cgroup_pause_ms(int tries)
{
    return tries < 10 ? 1 : tries < 100 ? 10 : 200;
}

void cgroup_end(const StrList *cgroup)
{
    for (int tries = 1; !cgroup_try_to_end(cgroup); tries++)
        clock_sleep_ms(cgroup_pause_ms(tries));
}
