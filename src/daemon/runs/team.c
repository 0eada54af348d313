/* The confinement of a team's runs: each is its owner's, in a cgroup of its own. */
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "base/files.h"
#include "base/text.h"
#include "base/trust.h"
#include "base/user.h"
#include "daemon/common/log.h"
#include "daemon/runs/confinement.h"
#include "launch/cgroup.h"
#include "launch/dmem.h"
#include "launch/shepherd.h"
#include "launch/state_paths.h"

typedef struct {
    Confinement confinement; /* first, so that its address is also this one's */
    CgroupParent parent;
    Error error; /* why the parent has no folders, if no cgroup could be made */

    /* What a burst of runs shares, until `burst_end`. */
    struct event *burst_end;
    int shepherds_parent; /* see shepherd_start() */
    DeviceFilters filters;
    Account account; /* of the latest run's owner, with its `group_ids` */
    StrList group_ids;
} Team;

static void end_burst(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Team *team = context;
    fd_close(&team->shepherds_parent);
    device_filters_clear(&team->filters);
    account_clear(&team->account);
    strlist_clear(&team->group_ids);
}

static bool look_up_owner(Team *team, const char *name, Error *error)
{
    if (text_equal(team->account.name, name))
        return true;
    account_clear(&team->account);
    strlist_clear(&team->group_ids);
    if (!account_of_name(&team->account, name, error))
        return false;
    account_group_ids(&team->account, &team->group_ids);
    return true;
}

static bool is_stopped(const Team *team)
{
    return !team->parent.folders.count && team->error.kind == ERROR_NO_JOBS_UNIT;
}

static void find_parent(Team *team, const Basics *basics)
{
    CgroupParent *parent = &team->parent;
    if (parent->folders.count && cgroup_parent_is_intact(parent))
        return;
    const bool was_stopped = is_stopped(team);
    strlist_clear(&parent->folders);
    *parent = (CgroupParent){0};
    if (cgroup_find_parent(parent, basics->home.state, &team->error))
        daemon_log("jobs are isolated beneath %s%s", parent->folders.items[0],
                   parent->limits_memory ? "" : ", where their memory cannot be limited");
    else if (!was_stopped)
        daemon_log("no job can start, since none can be isolated: %s", team->error.message);
}

static const char *obstacle(Confinement *confinement, const Basics *basics)
{
    Team *team = (Team *)confinement;
    if (team->parent.is_unit || is_stopped(team))
        find_parent(team, basics);
    return is_stopped(team) ? team->error.message : NULL;
}

static void choose(Run *run)
{
    Team *team = (Team *)run->confinement;
    find_parent(team, run->basics);
    cgroup_name(&team->parent, run->name, &run->cgroup);
    run->isolation = team->parent.isolation;
}

/* Root makes nothing inside a folder of the user's: the shepherd does that. */
static bool give_folders(const Run *run, const Account *account, const Plan *plan, Error *error)
{
    AUTO_FREE char *kept = state_user_folder(run->basics->home.state, account->name);
    AUTO_FREE char *scratches = path_parent(plan->scratch);
    AUTO_FREE char *usual = path_join(kept, "scratch");
    AUTO_FREE char *execute = path_parent(scratches);
    return account_make_folder(account, kept, error) &&
           account_make_folder(account, plan->folder, error) &&
           (text_equal(scratches, usual) ||
            (trust_check_path(execute, error) && account_make_folder(account, scratches, error)));
}

static bool start(Run *run, Plan *plan, int parcel, Error *error)
{
    Team *team = (Team *)run->confinement;
    /* The unit can stop while the run is being stored. */
    if (obstacle(run->confinement, run->basics) || (!run->cgroup.count && team->parent.is_unit)) {
        run->interruption = "allot-jobs.service was stopped";
        return error_set(error, "%s", run->interruption);
    }
    if (!run->cgroup.count) {
        *error = team->error;
        return isolation_failed(error);
    }
    if (!evtimer_pending(team->burst_end, NULL))
        event_add(team->burst_end, &(struct timeval){0, SHEPHERD_PARENT_LIFE_MS * 1000L});
    if (!look_up_owner(team, run->job->cluster->owner, error) ||
        !give_folders(run, &team->account, plan, error))
        return false;
    plan->confined = true;
    if (!plan->attached)
        shepherd_set_owner(plan, &team->account, &team->group_ids, &run->cgroup);
    if (!cgroup_make(&run->cgroup, &plan->hidden_nodes, run_memory_limit_mb(run), &team->filters,
                     error) ||
        !dmem_limit(run->cgroup.items[0], &run->dmem, error))
        isolation_failed(error);
    else if (plan->attached || shepherd_start(&team->shepherds_parent, plan, parcel, error))
        return true;
    cgroup_end(&run->cgroup);
    return false;
}

/* Any user can give a process the name of another's run. */
static bool may_be_of(pid_t pid, const Run *run)
{
    AUTO_FREE char *folder = xasprintf("/proc/%d", (int)pid);
    struct stat status;
    AUTO_FREE char *user = stat(folder, &status) == 0 ? user_name_of(status.st_uid) : NULL;
    return text_equal(user, run->job->cluster->owner) || text_equal(user, run->basics->user);
}

/* Processes in a Docker container are outside the cgroup, and are known by their environment. */
static Run *run_of(const RunList *runs, pid_t pid)
{
    for (size_t i = 0; i < runs->count; i++)
        if (cgroup_holds(&runs->items[i]->cgroup, pid))
            return runs->items[i];
    for (size_t i = 0; i < runs->count; i++)
        if (proctree_is_of_run(pid, runs->items[i]->name) && may_be_of(pid, runs->items[i]))
            return runs->items[i];
    return NULL;
}

/* The cgroup has been emptied by then, and root does not act on a user's record of ids. */
static void end_strays(const Run *run)
{
    (void)run;
}

/* Fair share is charged up to this time, so the user's word counts only where there is no other. */
static int64_t time_of_end(const Run *run, int64_t recorded)
{
    const int64_t now = time(NULL);
    return run->adopted && recorded >= run->tenant.claim.started && recorded <= now ? recorded
                                                                                    : now;
}

/* A user can have filled one with any number of files. */
static void remove_folders(TaskWork *remove, StrList *folders)
{
    AUTO(StrList) filled = {0};
    for (size_t i = 0; i < folders->count; i++)
        if (!run_folder_remove_if_usual(folders->items[i]))
            strlist_add(&filled, folders->items[i]);
    if (filled.count)
        task_detach(remove, &filled);
}

static void destroy(Confinement *confinement)
{
    Team *team = (Team *)confinement;
    end_burst(-1, 0, team);
    event_free(team->burst_end);
    strlist_clear(&team->parent.folders);
    free(team);
}

Confinement *team_confinement_new(const Basics *basics)
{
    Team *team = NEW(Team);
    team->confinement = (Confinement){obstacle,   choose,      start,          run_of,
                                      end_strays, time_of_end, remove_folders, destroy};
    team->burst_end = evtimer_new(basics->loop, end_burst, team);
    team->shepherds_parent = -1;
    find_parent(team, basics);
    return &team->confinement;
}
