#include "config/knobs.h"

#include <ctype.h>
#include <string.h>

/* A name comes before any pattern that it fits. docs/configuration.md lists the same knobs. */
const Knob knobs[] = {
    /* The machine */
    {"NUM_CPUS", "STARTD", "$(DETECTED_CPUS_LIMIT)", "the number of CPUs to hand out"},
    {"COUNT_HYPERTHREAD_CPUS", "STARTD", "true", "whether each hardware thread counts as a CPU"},
    {"ASSIGN_CPU_AFFINITY", "STARTD", "false", "whether a job gets CPUs of its own"},
    {"MEMORY", "STARTD", "$(DETECTED_MEMORY)", "the memory to hand out, in MB"},
    {"RESERVED_MEMORY", "STARTD", "0", "memory to keep back from MEMORY, in MB"},
    {"DISK", "STARTD", NULL, "the scratch space to hand out, in KB"},
    {"RESERVED_DISK", "STARTD", NULL, "scratch space to keep back, in MB"},
    {"EXECUTE", "STARTD", NULL, "the folder for jobs' scratch folders"},
    {"NETWORK_HOSTNAME", "STARTD", NULL, "the machine's name, in place of the kernel's"},
    {"DEFAULT_DOMAIN_NAME", "STARTD", NULL, "the domain to add to a name that has none"},
    {"UID_DOMAIN", "STARTD", "$(FULL_HOSTNAME)", "the UidDomain of slots and jobs"},
    {"FILESYSTEM_DOMAIN", "STARTD", "$(FULL_HOSTNAME)", "the FileSystemDomain of slots and jobs"},

    /* Slots */
    {"START", "STARTD", "True", "an expression for the jobs that a slot takes"},
    {"STARTD_ATTRS", "STARTD", NULL, "settings to advertise in every slot"},
    {"STARTD_EXPRS", "STARTD", NULL, "more settings to advertise in every slot"},
    {"NUM_SLOTS", "STARTD", NULL, "a number of equal slots, where no type is set"},
    {"NUM_SLOTS_TYPE_<n>", "STARTD", NULL, "the number of slots of that type"},
    {"SLOT_TYPE_<n>", "STARTD", NULL, "each such slot's share, as in cpus=4, gpus=1, memory=25%"},
    {"SLOT_TYPE_<n>_PARTITIONABLE", "STARTD", NULL, "whether jobs divide such a slot among them"},
    {"SLOT_TYPE_<n>_<attr>", "STARTD", NULL, "START, STARTD_ATTRS or one of those, for one type"},
    {"SLOT<n>_<attr>", "STARTD", NULL, "START, STARTD_ATTRS or one of those, for one slot"},

    /* GPUs and other resources */
    {"GPU_DISCOVERY_EXTRA", "STARTD", NULL, "more flags for discovery, such as -divide 2"},
    {"STARTD_DETECT_GPUS", "STARTD", NULL, "discovery's flags, or false for no GPUs"},
    {"MACHINE_RESOURCE_INVENTORY_GPUs", "STARTD", GPU_INVENTORY_WITH(""),
     "the program that lists the GPUs"},
    {"MACHINE_RESOURCE_INVENTORY_<tag>", "STARTD", NULL, "a program that lists that resource"},
    {"MACHINE_RESOURCE_<tag>", "STARTD", NULL, "a count or a list of ids, in place of a program"},
    {"OFFLINE_MACHINE_RESOURCE_<tag>", "STARTD", NULL, "ids that no new job is given"},

    /* Jobs */
    {"JOB_DEFAULT_REQUESTCPUS", "SCHEDD", "1", "request_cpus where a job states none"},
    {"JOB_DEFAULT_REQUESTMEMORY", "SCHEDD", "128", "request_memory where a job states none"},
    {"JOB_DEFAULT_REQUESTDISK", "SCHEDD", "MAX({1024, (TransferInputSizeMB+1) * 1.25}) * 1024",
     "request_disk where a job states none"},
    {"SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES", "SUBMIT", NULL,
     "should_transfer_files where a file states none"},
    {"MODIFY_REQUEST_EXPR_REQUESTCPUS", "STARTD", "quantize(RequestCpus,{1})",
     "how a request for CPUs is rounded"},
    {"MODIFY_REQUEST_EXPR_REQUESTMEMORY", "STARTD", "quantize(RequestMemory,{128})",
     "how a request for memory is rounded"},
    {"MODIFY_REQUEST_EXPR_REQUESTDISK", "STARTD",
     "quantize(RequestDisk,{Target.DiskQuantum?:1024})", "how a request for disk is rounded"},
    {"ENVIRONMENT_FOR_AssignedGPUs", "STARTER", DEFAULT_GPU_ENVIRONMENT,
     "variables that name a job's GPUs"},
    {"ENVIRONMENT_FOR_Assigned<tag>", "STARTER", NULL, "variables that name a job's ids"},
    {"ENVIRONMENT_VALUE_FOR_UnAssignedGPUs", "STARTER", DEFAULT_UNASSIGNED_GPU,
     "those variables' value in a job with no GPU"},
    {"ENVIRONMENT_VALUE_FOR_UnAssigned<tag>", "STARTER", NULL,
     "those variables' value in a job with no id"},
    {"AUTO_SET_NVIDIA_VISIBLE_DEVICES", "STARTER", "true",
     "whether allot alone sets the two NVIDIA variables"},
    {"STARTER_JOB_ENVIRONMENT", "STARTER", NULL, "variables for every job"},
    {"STARTER_NUM_THREADS_ENV_VARS", "STARTER",
     "CUBACORES GOMAXPROCS JULIA_NUM_THREADS MKL_NUM_THREADS NUMEXPR_NUM_THREADS OMP_NUM_THREADS "
     "OPENBLAS_NUM_THREADS PYTHON_CPU_COUNT ROOT_MAX_THREADS TF_LOOP_PARALLEL_ITERATIONS "
     "TF_NUM_THREADS",
     "variables that tell a submit file's job its CPUs"},
    {"STARTER_SETS_HOME_ENV", "STARTER", "true", "whether a submit file's job is given HOME"},
    {"MachineMaxVacateTime", "STARTD", "600", "the most seconds of grace that a job may ask for"},
    {"MAX_JOBS_PER_OWNER", "SCHEDD", NULL, "the most jobs that one user may have queued"},
    {"PERIODIC_EXPR_INTERVAL", "SCHEDD", "5", "seconds between looks at periodic_* expressions"},

    /* A team's policy */
    {"ALLOT_DEFAULT_TIME", "SCHEDD", NULL, "the time limit of a job that states none"},
    {"ALLOT_MAX_TIME", "SCHEDD", NULL, "the longest that a job may run"},
    {"ALLOT_MAX_GPUS_PER_USER", "SCHEDD", NULL, "the most GPUs that one user may have at once"},
    {"ALLOT_USER_WEIGHT", "SCHEDD", "1", "what a user's recent GPU time is divided by"},
    {"SYSTEM_PERIODIC_HOLD", "SCHEDD", NULL, "an expression for the jobs to hold"},
    {"SYSTEM_PERIODIC_HOLD_<tag>", "SCHEDD", NULL, "its REASON or SUBCODE, or more by NAMES"},
    {"SYSTEM_PERIODIC_RELEASE", "SCHEDD", NULL, "an expression for the jobs to release"},
    {"SYSTEM_PERIODIC_RELEASE_<tag>", "SCHEDD", NULL, "its REASON, or more by NAMES"},
    {"SYSTEM_PERIODIC_REMOVE", "SCHEDD", NULL, "an expression for the jobs to remove"},
    {"SYSTEM_PERIODIC_REMOVE_<tag>", "SCHEDD", NULL, "its REASON, or more by NAMES"},
    {"SYSTEM_PERIODIC_VACATE", "SCHEDD", NULL, "an expression for the jobs to queue again"},
    {"SYSTEM_PERIODIC_VACATE_<tag>", "SCHEDD", NULL, "its REASON, or more by NAMES"},
    {"SUBMIT_REQUIREMENT_NAMES", "SCHEDD", NULL, "the requirements that a new job must meet"},
    {"SUBMIT_REQUIREMENT_<tag>", "SCHEDD", NULL, "one of those, or its _REASON or _IS_WARNING"},
    {"USER_JOB_WRAPPER", "STARTER", NULL, "a program that is run with each job's command"},

    /* Containers */
    {"SINGULARITY", "STARTER", "apptainer", "Apptainer's or Singularity's program"},
    {"SINGULARITY_EXTRA_ARGUMENTS", "STARTER", NULL, "more options for its exec and run"},
    {"DOCKER", "STARTER", "docker", "Docker's or Podman's program"},
    {"DOCKER_EXTRA_ARGUMENTS", "STARTER", NULL, "more options for its create"},
    {"DOCKER_SHM_SIZE", "STARTER", NULL, "an expression for the bytes in a container's /dev/shm"},

    /* allot's own */
    {"ALLOT_ENGINE", "SCHEDD", "embedded", "what runs the jobs: embedded, or htcondor for a pool"},
    {"ALLOT_POOL_TIMEOUT", "SCHEDD", "30", "seconds that a command waits for a pool's answer"},
    {"ALLOT_PROBE_TIMEOUT", "STARTD", "60", "seconds that a GPU's driver has to answer"},
    {"ALLOT_HEALTH_INTERVAL", "STARTD", "60", "seconds between tries of a card that has failed"},
    {"ALLOT_HARMLESS_XIDS", "STARTD", NULL, "the Xids that leave a card in service"},
    {"ALLOT_FOREIGN_MEMORY_MB", "STARTD", "1024", "what idle outsiders may hold on a card, or off"},
    {"ALLOT_IDLE_GPU_WARNING", "STARTD", "1800", "seconds before a job's idle GPU is flagged"},
    {"ALLOT_HISTORY_LIMIT", "SCHEDD", "100000", "ended jobs to keep, with their output"},
    {"ALLOT_MAX_OUTPUT_AGE", "SCHEDD", NULL, "how long an ended job's output is kept"},
    {"ALLOT_MAX_OUTPUT_MB", "SCHEDD", NULL, "how much of that is kept for each user"},
    {"ALLOT_MAX_SNAPSHOT_MB", "SCHEDD", "200", "the most that --snapshot may copy"},
    {"ALLOT_KILL_GRACE", "STARTER", "30", "seconds from a stop signal to SIGKILL, by default"},
    {"ALLOT_NOTIFY", "SCHEDD", NULL, "the default for --notify"},
    {"ALLOT_NOTIFY_TIMEOUT", "SCHEDD", "60", "seconds that a --notify command may take"},
    {"ALLOT_IDLE_TIMEOUT", "SCHEDD", "300", "seconds before an idle on-demand daemon exits"},

    /* More files */
    {"LOCAL_CONFIG_DIR", "STARTD", NULL, "folders whose files are read next, in order of name"},
    {"LOCAL_CONFIG_DIR_EXCLUDE_REGEXP", "STARTD", NULL, "the names there to pass over"},
    {"LOCAL_CONFIG_FILE", "STARTD", NULL, "files to read after those"},
    {"REQUIRE_LOCAL_CONFIG_FILE", "STARTD", "true", "whether those files must exist"},
};

const size_t knob_count = COUNT_OF(knobs);

/* If the name fits: what its last <word> stands for, or "". Otherwise NULL. */
static const char *fit(const char *pattern, const char *name)
{
    while (*pattern) {
        const char *after_number = *pattern == '<' ? text_after(pattern, "<n>") : NULL;
        if (after_number && isdigit((unsigned char)*name)) {
            name += strspn(name, "0123456789");
            pattern = after_number;
        } else if (*pattern == '<') {
            return *name && !after_number ? name : NULL;
        } else if (tolower((unsigned char)*pattern++) != tolower((unsigned char)*name++)) {
            return NULL;
        }
    }
    return *name ? NULL : name;
}

const Knob *knob_find(const char *name)
{
    const int first = toupper((unsigned char)*name); /* as every knob's is */
    for (size_t i = 0; i < knob_count; i++)
        if (*knobs[i].name == first && fit(knobs[i].name, name))
            return &knobs[i];
    return NULL;
}

const char *knob_attribute(const Knob *knob, const char *name)
{
    return text_ends_with(knob->name, "<attr>") ? fit(knob->name, name) : NULL;
}

Suggestion knob_resembling(const char *name)
{
    Suggestion suggestion = {.typed = name};
    const size_t length = strlen(name);
    for (size_t i = 0; i < knob_count; i++) {
        const char *known = knobs[i].name;
        const size_t known_length = strlen(known);
        /* Short names are near to other daemons' knobs, as START is to STARTD. */
        if (known_length > 5 && known_length <= length + 2 && length <= known_length + 2 &&
            !strchr(known, '<'))
            suggestion_offer(&suggestion, known);
    }
    return suggestion.distance ? suggestion : (Suggestion){.typed = name};
}
