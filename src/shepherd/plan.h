/* A plan: all that a shepherd needs to carry out one run, with no ClassAd left to evaluate.
 * launch/plan.h makes it. It owns everything in it, every path is a full one, and {0} is empty. */
#pragma once

#include "base/message.h"
#include "shepherd/stop_order.h"

/* Each list of names has one entry for each in the list before it. */
typedef struct {
    char *scratch;       /* NULL if the job runs in place, and no file is moved */
    char *checkpoint;    /* the folder in which a checkpoint waits for the job's next run */
    char *executable;    /* to copy in, or NULL */
    StrList inputs;      /* paths, and URLs to fetch */
    StrList input_names; /* what they are called in the scratch folder */
    char *destination;   /* the folder for outputs */
    bool all_changed;    /* every new or changed file is an output */
    StrList outputs;
    StrList output_names; /* what they are called at the destination */
    StrList remaps;       /* output names that go elsewhere */
    StrList remap_targets;
    bool on_evict;             /* a job that is stopped leaves a checkpoint */
    int64_t success_code;      /* outputs are delivered only after this exit code; -1 for any */
    int64_t checkpoint_code;   /* the exit code that asks for a checkpoint; -1 for none */
    int64_t checkpoint_signal; /* likewise, for a job that ends by a signal */
    StrList checkpoint_files;  /* what such a checkpoint holds, if not all that the job has made */
} TransferPlan;

/* These numbers are on the wire. */
typedef enum { RUNTIME_NONE, RUNTIME_APPTAINER, RUNTIME_DOCKER, RUNTIME_PODMAN } RuntimeKind;

typedef struct {
    int64_t runtime;          /* a RuntimeKind */
    StrList client;           /* the words that call the runtime's client */
    StrList client_variables; /* from the daemon's environment, for that client */
    char *image;
    char *name;
    char *folder;      /* where the working folder is inside, or NULL for the same path */
    char *program;     /* of the image, "" for its default, or NULL for a file of this machine */
    char *engine_file; /* in which Docker's engine keeps its process id, or NULL */
    StrList options;
    StrList by_cdi; /* Docker gets one of these two, according to whether it takes CDI devices */
    StrList by_hook;
} ContainerPlan;

/* All are NULL for a job that is not in a git checkout. */
typedef struct {
    char *root;
    char *snapshot; /* the folder of one to run on; or NULL, and then the rest are set */
    char *commit;   /* these two are as at submission: see code/edits.h */
    char *edits;
    char *user_folder;
} CodePlan;

/* Only for a shepherd that a team's daemon starts, as root: see owner.h. */
typedef struct {
    StrList cgroup; /* a folder for each hierarchy; empty for any other shepherd */
    int64_t uid;
    int64_t gid;
    StrList groups; /* their ids */
} OwnerPlan;

typedef struct {
    char *folder; /* the run's own: see run_folder.h */
    char *scratch;
    char *scratch_link;  /* to make to its parent, or NULL: see scratch.h */
    char *output_folder; /* to make first, or NULL */
    char *job_ad;        /* the text of the two files that the scratch folder starts with */
    char *machine_ad;

    char *wrapper; /* USER_JOB_WRAPPER, or NULL */
    char *program;
    StrList arguments; /* from argv[0] on */
    char *guest;       /* a token, if it is a further command inside the job (inside/door.h) */
    bool command;      /* it was given on allot's command line, and not in a submit file */
    bool attached;     /* its shepherd is its client's child, and it has that client's streams */
    char *working_folder;
    char *input; /* these three are NULL for /dev/null */
    char *output;
    char *errors;
    bool append;
    char
        *set_aside_as; /* what is in the two files is first moved to their names with this ending */
    int64_t umask;
    int64_t open_files;
    char *process_settings; /* its submitter's, which beat `open_files`; or NULL */
    char *cpus;             /* those that it is kept to, as cpu_set_print() gives them; or NULL */

    StrList own_variables;     /* the job's */
    StrList default_variables; /* set only where it has none of that name */
    StrList variables;         /* changes that overrule both, as for environment_apply() */

    StrList hidden_nodes; /* other jobs' device nodes */
    bool private_dev;     /* the shepherd hides them */
    bool confined;        /* a cgroup hides them, into which the daemon puts the shepherd */
    char *needed_node;    /* a device node that must exist before the job starts, or NULL */

    StopTerms terms;
    bool restarts; /* after a checkpoint the shepherd starts the job again, and not the daemon */
    OwnerPlan owner;
    TransferPlan transfer;
    ContainerPlan container;
    CodePlan code;
    StrList warnings; /* what could not be done as asked */
} Plan;

/* True for a plain `allot run`, which also has its client's folder, variables and limits. A guest
 * and an interactive job have only its terminal. */
bool plan_inherits_all(const Plan *plan);

/* Replaces the program with one that is looked for on the job's PATH, in its container if any. */
void plan_set_command(Plan *plan, char *const *argv);

void plan_encode(const Plan *plan, Message *message);
/* Fills an empty plan. False if the message lacks something that every plan has. */
bool plan_decode(Plan *plan, const Message *message);

void plan_clear(Plan *plan);
DEFINE_AUTO(Plan, plan_clear)
