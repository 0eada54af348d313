#include "shepherd/scratch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

/* A socket's path has at most 107 bytes, and Ray puts its own 66 bytes below TMPDIR. */
enum { TMPDIR_LIMIT = 41 };
_Static_assert(sizeof "/tmp/allot.12345678" + SCRATCH_NAME_LIMIT <= TMPDIR_LIMIT, "it must fit");

/* Two daemons can share a folder for scratch folders, and each removes its link when it is done. */
char *scratch_link_for(const char *scratch, const char *state_folder)
{
    if (strlen(scratch) <= TMPDIR_LIMIT)
        return NULL;
    AUTO_FREE char *parent = path_parent(scratch);
    AUTO_FREE char *key = text_concat(state_folder, ":", parent);
    return xasprintf("/tmp/allot.%08" PRIx32, (uint32_t)text_hash(key));
}

/* Anyone can make a name in /tmp, but only its owner can replace it. */
static bool is_own_link(const char *link, const char *target)
{
    struct stat status;
    char found[PATH_MAX] = "";
    return lstat(link, &status) == 0 && status.st_uid == geteuid() &&
           readlink(link, found, sizeof found - 1) > 0 && text_equal(found, target);
}

char *scratch_short_name(const Plan *plan)
{
    AUTO_FREE char *parent = path_parent(plan->scratch);
    return plan->scratch_link && is_own_link(plan->scratch_link, parent)
               ? path_join(plan->scratch_link, path_base(plan->scratch))
               : NULL;
}

/* One that is there is touched, or on a busy machine it would grow old enough to be cleaned away. A
 * full or read-only /tmp costs the job only its short TMPDIR. */
static void provide_link(const Plan *plan)
{
    AUTO_FREE char *parent = path_parent(plan->scratch);
    if (symlink(parent, plan->scratch_link) < 0)
        lutimes(plan->scratch_link, NULL);
}

static bool write_ad(const char *scratch, const char *name, const char *text, Error *error)
{
    AUTO_FREE char *path = path_join(scratch, name);
    return file_create(path, text, text ? strlen(text) : 0, S_IRUSR | S_IWUSR, error);
}

bool scratch_make(const Plan *plan, Error *error)
{
    const char *scratch = plan->scratch;
    if (!folder_make(scratch, S_IRWXU, error))
        return false;
    if (plan->scratch_link)
        provide_link(plan);
    return write_ad(scratch, SCRATCH_JOB_AD, plan->job_ad, error) &&
           write_ad(scratch, SCRATCH_MACHINE_AD, plan->machine_ad, error);
}

/* After a power cut, a daemon finds a scratch folder by the run's own folder, which was removed
 * later. Only on one file system does the disk see the two in that order. */
static void settle_removal(const Plan *plan)
{
    AUTO_FREE char *parent = path_parent(plan->scratch);
    struct stat scratches, run;
    if (stat(parent, &scratches) == 0 && stat(plan->folder, &run) == 0 &&
        scratches.st_dev != run.st_dev)
        path_sync(parent, NULL);
}

/* Most jobs leave only the two ads, and then the folder need not be searched. */
int scratch_remove(const Plan *plan)
{
    const int folder = open(plan->scratch, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    unlinkat(folder, SCRATCH_JOB_AD, 0);
    unlinkat(folder, SCRATCH_MACHINE_AD, 0);
    if (rmdir(plan->scratch) < 0)
        tree_remove(plan->scratch, NULL);
    settle_removal(plan);
    return folder;
}
