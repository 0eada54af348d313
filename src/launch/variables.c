#include "launch/variables.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "job/attributes.h"
#include "job/threads.h"
#include "job/words.h"
#include "shepherd/proctree.h"
#include "shepherd/scratch.h"

static char *home_of(const struct passwd *account)
{
    return account && account->pw_dir && *account->pw_dir ? xstrdup(account->pw_dir) : NULL;
}

static bool load_thread_names(StrList *names, const Config *config, Error *error)
{
    static const char knob[] = "STARTER_NUM_THREADS_ENV_VARS";
    AUTO(StrList) listed = {0};
    if (!config_list(config, knob, &listed, error))
        return false;
    for (size_t i = 0; i < listed.count; i++) {
        const char *name = listed.items[i];
        if (strchr(name, '='))
            return config_error(config, knob, error, "\"%s\" is not a variable's name", name);
        /* A list that was copied from HTCondor has it, and PyTorch hangs under it. */
        if (!text_equal(name, "OMP_THREAD_LIMIT"))
            strlist_add(names, name);
    }
    return true;
}

bool variable_settings_load(VariableSettings *settings, const Config *config, Error *error)
{
    settings->programs = path_installed("libexec/allot/condor");
    settings->home = home_of(getpwuid(geteuid()));
    return config_bool(config, "STARTER_SETS_HOME_ENV", &settings->sets_home, error) &&
           load_thread_names(&settings->thread_names, config, error) &&
           words_of_knob(config, "STARTER_JOB_ENVIRONMENT", words_split_environment,
                         &settings->of_site, error);
}

void variable_settings_clear(VariableSettings *settings)
{
    strlist_clear(&settings->of_site);
    strlist_clear(&settings->thread_names);
    free(TAKE(settings->programs));
    free(TAKE(settings->home));
}

static void add(StrList *variables, const char *name, const char *value)
{
    if (value)
        strlist_adopt(variables, text_concat(name, "=", value));
}

static void add_for_command(const VariableLaunch *launch, Plan *plan)
{
    const int64_t cpus = claim_amount(launch->claim, "Cpus");
    if (ad_bool(launch->job, ATTR_ALLOT_CPUS_STATED, false))
        threads_add_variables(
            cpus, threads_ranks(&plan->arguments, cpus, claim_amount(launch->claim, "GPUs")),
            &plan->default_variables);
    /* Python would hold back what it prints to a file, and lose it when it is stopped. */
    add(&plan->default_variables, "PYTHONUNBUFFERED", "1");
}

static void add_home(const VariableLaunch *launch, StrList *defaults)
{
    AUTO_FREE char *home = launch->user ? home_of(getpwnam(launch->user)) : NULL;
    add(defaults, "HOME", launch->user ? home : launch->settings->home);
}

/* A container has a home of its own, and its runtime should keep its images for the next job. */
static void add_host_folders(const VariableLaunch *launch, Plan *plan)
{
    if (launch->settings->sets_home)
        add_home(launch, &plan->default_variables);
    add(&plan->default_variables, "APPTAINER_CACHEDIR", plan->scratch);
    add(&plan->default_variables, "SINGULARITY_CACHEDIR", plan->scratch);
    add(&plan->variables, "_CONDOR_BIN", launch->settings->programs);
}

/* HTCondor's way to name the scratch folder in a variable's value. */
static void expand_scratch_marks(StrList *variables, const char *scratch)
{
    static const char mark[] = "#CoNdOrScRaTcHdIr#";
    for (size_t i = 0; i < variables->count; i++) {
        char **variable = &variables->items[i];
        const char *rest = *variable;
        Buf expanded = {0};
        for (const char *at; (at = strstr(rest, mark)); rest = at + strlen(mark))
            buf_addf(&expanded, "%.*s%s", (int)(at - rest), rest, scratch);
        if (rest == *variable)
            continue;
        buf_add(&expanded, rest);
        free(*variable);
        *variable = buf_take(&expanded);
    }
}

/* What HTCondor's starter sets. */
static void add_for_file(const VariableLaunch *launch, Plan *plan)
{
    static const char *const temporary_folders[] = {"TMPDIR", "TMP", "TEMP"};
    const StrList *thread_names = &launch->settings->thread_names;
    AUTO_FREE char *cpus =
        xasprintf("%lld", (long long)MAX(1, claim_amount(launch->claim, "Cpus")));
    for (size_t i = 0; i < thread_names->count; i++)
        add(&plan->default_variables, thread_names->items[i], cpus);
    for (size_t i = 0; i < COUNT_OF(temporary_folders); i++)
        add(&plan->variables, temporary_folders[i], plan->scratch);
    expand_scratch_marks(&plan->own_variables, plan->scratch);
    add(&plan->variables, "BATCH_SYSTEM", "HTCondor");
    add(&plan->variables, "_CONDOR_JOB_PIDS", "");
    if (plan->container.runtime == RUNTIME_NONE)
        add_host_folders(launch, plan);
}

/* The memory of the largest of the job's GPUs, as its programs see that. 0 if unknown. */
static int64_t largest_gpu_mb(const VariableLaunch *launch)
{
    int64_t largest = 0;
    for (size_t i = 0; i < launch->claim->held_count; i++) {
        const HeldShare *held = &launch->claim->held[i];
        const Asset *gpu = machine_find_asset(launch->machine, RESOURCE_GPUS, held->key, NULL);
        largest = MAX(largest, gpu ? gpu->whole_memory_mb : 0);
    }
    return largest;
}

/* Left to themselves, JAX and TensorFlow take most of a card at their start. */
static void add_for_sharing(const VariableLaunch *launch, StrList *defaults)
{
    enum { PARTS = 10000 };
    add(defaults, "TF_FORCE_GPU_ALLOW_GROWTH", "true");
    add(defaults, "XLA_PYTHON_CLIENT_PREALLOCATE", "false");
    const int64_t whole_mb = largest_gpu_mb(launch);
    if (!whole_mb)
        return;
    const int64_t parts = MAX(1, MIN(launch->claim->share_mb, whole_mb) * PARTS / whole_mb);
    strlist_addf(defaults, "XLA_PYTHON_CLIENT_MEM_FRACTION=%.4f", (double)parts / PARTS);
}

static void add_own_names(const VariableLaunch *launch, Plan *plan)
{
    const char *slot = ad_string(launch->slot, "Name", "");
    AUTO_FREE char *short_slot = xstrndup(slot, strcspn(slot, "@"));
    AUTO_FREE char *job_ad = path_join(plan->scratch, SCRATCH_JOB_AD);
    AUTO_FREE char *machine_ad = path_join(plan->scratch, SCRATCH_MACHINE_AD);
    const Field variables[] = {{"ALLOT_JOB_ID", job_id_text(launch->claim->job).text},
                               {RUN_VARIABLE, launch->run_name},
                               {"_CONDOR_SLOT", short_slot},
                               {"_CONDOR_SCRATCH_DIR", plan->scratch},
                               {"_CONDOR_JOB_IWD", plan->working_folder},
                               {"_CONDOR_JOB_AD", job_ad},
                               {"_CONDOR_MACHINE_AD", machine_ad}};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        add(&plan->variables, variables[i].name, variables[i].value);
}

void variables_plan(const VariableLaunch *launch, Plan *plan)
{
    (plan->command ? add_for_command : add_for_file)(launch, plan);
    if (launch->claim->share_mb)
        add_for_sharing(launch, &plan->default_variables);
    /* So that a job which calls allot reaches the daemon that runs it. */
    if (getenv("ALLOT_HOME"))
        add(&plan->default_variables, "ALLOT_HOME", launch->state_folder);
    strlist_add_all(&plan->default_variables, &launch->settings->of_site);
    expand_scratch_marks(&plan->default_variables, plan->scratch);
    add_own_names(launch, plan);
}
