#include "launch/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "job/attributes.h"
#include "job/slot_macros.h"
#include "job/words.h"
#include "launch/code_plan.h"
#include "launch/container_plan.h"
#include "launch/linger.h"
#include "launch/state_paths.h"
#include "launch/transfer_plan.h"
#include "launch/variables.h"
#include "shepherd/scratch.h"

enum { JOB_PRINTER, SLOT_PRINTER, PRINTER_COUNT };

struct LaunchSettings {
    VisibilityRules *rules[RESOURCE_LIMIT];
    IdsForm form;
    VariableSettings variables;
    Runtimes runtimes;
    char *execute;
    char *wrapper;
    StopSettings stop;
    AffinitySettings affinity;
    AdPrinter *printers; /* most of an ad's text is the same as in the last plan */
};

static bool read_full_path(const Config *config, const char *knob, char **path, Error *error)
{
    return config_string(config, knob, path, error) &&
           (!*path || **path == '/' ||
            config_error(config, knob, error, "\"%s\" is not a full path", *path));
}

LaunchSettings *launch_settings_load(const Config *config, const Machine *machine, IdsForm form,
                                     Error *error)
{
    OWNED(LaunchSettings) *settings = NEW(LaunchSettings);
    settings->form = form;
    settings->printers = xcalloc(PRINTER_COUNT, sizeof(AdPrinter));
    for (size_t i = RESOURCE_GPUS; i < machine->resource_count; i++)
        if (machine->resources[i].has_assets && !(settings->rules[i] = visibility_rules_load(
                                                      config, machine->resources[i].name, error)))
            return NULL;
    if (!variable_settings_load(&settings->variables, config, error) ||
        !runtimes_load(&settings->runtimes, config, error) ||
        !read_full_path(config, "EXECUTE", &settings->execute, error) ||
        !config_string(config, "USER_JOB_WRAPPER", &settings->wrapper, error) ||
        !affinity_settings_load(&settings->affinity, config, error) ||
        !stop_settings_load(&settings->stop, config, error))
        return NULL;
    return TAKE(settings);
}

void launch_settings_destroy(LaunchSettings *settings)
{
    if (!settings)
        return;
    for (size_t i = 0; i < RESOURCE_LIMIT; i++)
        visibility_rules_destroy(settings->rules[i]);
    variable_settings_clear(&settings->variables);
    runtimes_clear(&settings->runtimes);
    affinity_settings_clear(&settings->affinity);
    for (size_t i = 0; i < PRINTER_COUNT; i++)
        ad_printer_clear(&settings->printers[i]);
    free(settings->printers);
    free(settings->execute);
    free(settings->wrapper);
    free(settings);
}

const StopSettings *launch_stop_settings(const LaunchSettings *settings)
{
    return &settings->stop;
}

const AffinitySettings *launch_affinity_settings(const LaunchSettings *settings)
{
    return &settings->affinity;
}

bool launch_container_hides_devices(const LaunchSettings *settings, const Ad *job)
{
    return runtime_hides_devices(&settings->runtimes, job);
}

bool job_is_attached(const Ad *job)
{
    return text_equal(ad_string(job, ATTR_ALLOT_COMMAND, NULL), "run");
}

/* An interactive job is attached like an `allot run`, but is a submit file's in all else. */
static bool is_command(const Ad *job)
{
    return ad_get(job, ATTR_ALLOT_COMMAND) &&
           !(job_is_attached(job) && ad_bool(job, ATTR_INTERACTIVE_JOB, false));
}

typedef struct {
    const Launch *launch;
    const Ad *job; /* with $$() expanded */
    bool is_command;
    Plan *plan;
} Planner;

static bool container_hides_devices(const Planner *planner)
{
    return runtime_hides_devices(&planner->launch->settings->runtimes, planner->job);
}

static bool add_resource_variables(const Planner *planner, StrList *warnings, Error *error)
{
    const Launch *launch = planner->launch;
    IdsForm form = launch->settings->form;
    AUTO_FREE char *wanted_form = ad_eval_string(planner->job, ATTR_ALLOT_IDS);
    if (wanted_form && !visibility_parse_form(wanted_form, &form, error))
        return false;
    StrList *changes = &planner->plan->variables;
    for (size_t i = launch->machine->resource_count; i-- > RESOURCE_GPUS;) {
        const VisibilityRules *rules = launch->settings->rules[i];
        AUTO(StrList) ids = {0};
        claim_ids(launch->claim, launch->machine->resources[i].name, &ids);
        const Visibility visibility = {
            &launch->machine->devices, &ids, form,
            launch->isolation != ISOLATION_NONE || container_hides_devices(planner), rules};
        if (i == RESOURCE_GPUS && !visibility_changes(&visibility, changes, warnings, error))
            return false;
        if (i != RESOURCE_GPUS && rules)
            visibility_rules_apply(rules, &ids, changes);
    }
    return true;
}

static bool add_isolation(const Planner *planner, Error *error)
{
    const Launch *launch = planner->launch;
    if (launch->isolation == ISOLATION_NONE)
        return true;
    AUTO(StrList) ids = {0};
    claim_ids(launch->claim, "GPUs", &ids);
    if (!isolation_hidden_nodes(&launch->machine->devices, &ids, &planner->plan->hidden_nodes,
                                error))
        return isolation_failed(error);
    planner->plan->private_dev =
        launch->isolation == ISOLATION_NAMESPACE && !container_hides_devices(planner);
    return true;
}

/* In a user namespace CUDA cannot have it made by the setuid nvidia-modprobe. */
static void add_needed_node(const Planner *planner)
{
    Plan *plan = planner->plan;
    if (plan->needed_node || !(plan->private_dev || plan->code.snapshot))
        return;
    AUTO(StrList) ids = {0};
    claim_ids(planner->launch->claim, "GPUs", &ids);
    AUTO(JobDevices) devices = {0};
    if (job_devices_resolve(&devices, &planner->launch->machine->devices, &ids, NULL, NULL))
        plan->needed_node = isolation_needed_node(&devices.set);
}

static bool add_container(const Planner *planner, StrList *warnings, Error *error)
{
    const Launch *launch = planner->launch;
    AUTO(StrList) ids = {0};
    claim_ids(launch->claim, "GPUs", &ids);
    const ContainerLaunch container = {&launch->settings->runtimes, planner->job, launch->slot,
                                       &launch->machine->devices,   &ids,         launch->run_name,
                                       launch->user != NULL};
    return container_plan(&container, planner->plan, warnings, error);
}

char *launch_scratch_folder(const LaunchSettings *settings, const char *state_folder,
                            const char *user, const char *run_name)
{
    const char *execute = settings->execute;
    AUTO_FREE char *name = xstrndup(run_name, SCRATCH_NAME_LIMIT);
    if (!execute) {
        AUTO_FREE char *kept = state_user_folder(state_folder, user);
        return text_concat(kept, "/scratch/", name);
    }
    AUTO_FREE char *parent = user ? path_join(execute, user) : xstrdup(execute);
    return path_join(parent, name);
}

static bool add_command(const Planner *planner, const JobPlace *place, Error *error)
{
    Plan *plan = planner->plan;
    plan->program = xstrdup(place->executable);
    plan->working_folder = xstrdup(place->folder);
    strlist_add(&plan->arguments,
                ad_string(planner->job, ATTR_ALLOT_PROGRAM_NAME, place->executable));
    return words_job_arguments(planner->job, &plan->arguments, error) &&
           (plan_inherits_all(plan) ||
            words_job_environment(planner->job, &plan->own_variables, error));
}

/* logind removes that folder at the user's last logout. A container never has it, and its client
 * goes on needing the name. */
static void drop_runtime_folder(const Planner *planner)
{
    Plan *plan = planner->plan;
    const char *folder = environment_get(&plan->own_variables, "XDG_RUNTIME_DIR");
    if (folder && text_after(folder, "/run/user/") && plan->container.runtime == RUNTIME_NONE &&
        !user_lingers(ad_string(planner->job, ATTR_OWNER, "")))
        environment_unset(&plan->own_variables, "XDG_RUNTIME_DIR");
}

static void add_variables(const Planner *planner)
{
    const Launch *launch = planner->launch;
    variables_plan(&(VariableLaunch){&launch->settings->variables, launch->machine, launch->claim,
                                     planner->job, launch->slot, launch->run_name,
                                     launch->state_folder, launch->user},
                   planner->plan);
}

static char *stream_path(const Ad *job, const char *attribute)
{
    const char *name = ad_string(job, attribute, "");
    return *name ? path_join(ad_string(job, ATTR_IWD, "/"), name) : NULL;
}

static void add_streams(const Planner *planner)
{
    planner->plan->input = stream_path(planner->job, ATTR_IN);
    planner->plan->output = stream_path(planner->job, ATTR_OUT);
    planner->plan->errors = stream_path(planner->job, ATTR_ERR);
    /* A command's second try follows the output of its first, as does a job that goes on from a
     * checkpoint. For any other, HTCondor starts a file afresh. */
    const bool erases = ad_bool(planner->job, ATTR_ERASE_OUTPUT_AND_ERROR_ON_RESTART,
                                !planner->is_command && !job_checkpointed(planner->job));
    const int64_t attempt = ad_int(planner->job, ATTR_ALLOT_ATTEMPT, 1);
    const bool is_first_start = ad_int(planner->job, ATTR_NUM_JOB_STARTS, 0) <= 1;
    planner->plan->append = !erases && (attempt > 1 || !is_first_start);
    if (erases && attempt > 1 && is_first_start)
        planner->plan->set_aside_as = state_attempt_ending(attempt - 1);
}

static char *lines_of(AdPrinter *printer, const Ad *ad)
{
    Buf text = {0};
    ad_printer_print(printer, ad, &text);
    return buf_take(&text);
}

static void add_conduct(const Planner *planner)
{
    const Launch *launch = planner->launch;
    Plan *plan = planner->plan;
    plan->folder = xstrdup(launch->run_folder);
    plan->scratch = xstrdup(launch->scratch);
    plan->attached = job_is_attached(planner->job);
    plan->command = planner->is_command;
    /* A command keeps its submitter's TMPDIR. */
    if (launch->scratch_link && !plan->command)
        plan->scratch_link = xstrdup(launch->scratch_link);
    plan->umask = ad_int(planner->job, ATTR_ALLOT_UMASK, 022);
    plan->open_files = launch->open_files;
    const char *inherited = ad_string(planner->job, ATTR_ALLOT_PROCESS_SETTINGS, NULL);
    plan->process_settings = inherited ? xstrdup(inherited) : NULL;
    stop_plan(&launch->settings->stop, planner->job, plan);
}

/* As in HTCondor, a job in Docker has none. */
static void add_wrapper(const Planner *planner)
{
    const char *wrapper = planner->launch->settings->wrapper;
    if (wrapper && !container_hides_devices(planner))
        planner->plan->wrapper = xstrdup(wrapper);
}

bool plan_make(const Launch *launch, Plan *plan, Hold *hold)
{
    hold->code = HOLD_CANNOT_START;
    OWNED(Ad) *expanded =
        slot_macros_expand(launch->job, launch->slot, launch->claim->started, &hold->reason);
    if (!expanded)
        return false;
    OWNED(Ad) *job = ad_new_child(expanded);
    AUTO_FREE char *kept = state_user_folder(launch->state_folder, launch->user);
    state_name_output(job, kept);

    AUTO_FREE char *checkpoint = state_checkpoint_folder(kept, launch->claim->job);
    const Planner planner = {launch, job, is_command(job), plan};
    add_conduct(&planner);
    AUTO_FREE char *outputs = path_join(kept, "output");
    if (text_after(ad_string(job, ATTR_OUT, ""), outputs) ||
        text_after(ad_string(job, ATTR_ERR, ""), outputs))
        plan->output_folder = TAKE(outputs);

    AUTO(JobPlace) place = {0};
    if (!transfer_plan(job, (TransferFolders){launch->scratch, checkpoint}, &plan->transfer, &place,
                       hold) ||
        !add_command(&planner, &place, &hold->reason) || !add_isolation(&planner, &hold->reason) ||
        !add_resource_variables(&planner, &plan->warnings, &hold->reason) ||
        !add_container(&planner, &plan->warnings, &hold->reason) ||
        !code_plan(job, kept, plan, &hold->reason))
        return false;
    add_needed_node(&planner);
    affinity_plan(&launch->cpus, plan);
    add_variables(&planner);
    add_wrapper(&planner);
    drop_runtime_folder(&planner);
    add_streams(&planner);
    plan->job_ad = lines_of(&launch->settings->printers[JOB_PRINTER], job);
    plan->machine_ad = lines_of(&launch->settings->printers[SLOT_PRINTER], launch->slot);
    return true;
}
