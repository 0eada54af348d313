/* Loading: defaults, the file, the files that it names, then the environment. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "config/detect.h"
#include "config/evaluate.h"
#include "config/knobs.h"
#include "config/loaded.h"
#include "config/local_files.h"
#include "config/templates.h"

#define SYSTEM_FILE "/etc/allot/config"
#define GPU_INVENTORY "MACHINE_RESOURCE_INVENTORY_GPUs"

static void define_defaults(Macros *macros, Quota quota)
{
    /* No knobs, but sites' files count on them. */
    static const char *const constants[][2] = {
        {"CONDOR_VERSION", HTCONDOR_VERSION},
        {"DAEMON_LIST", "MASTER"},
        {"HOUR", "3600"},
        {"IsStartd", "true"},
        {"IsWindows", "false"},
        {"MINUTE", "60"},
    };
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        macros_define(macros, constants[i][0], constants[i][1], ORIGIN_BUILT_IN, NULL);
    for (size_t i = 0; i < knob_count; i++)
        if (knobs[i].fallback)
            macros_define(macros, knobs[i].name, knobs[i].fallback, ORIGIN_BUILT_IN, NULL);
    detect_platform(macros);
    detect_machine(macros, (DetectOptions){.quota = quota});
}

static void note_ignored(Config *config, Origin origin, const char *what)
{
    AUTO_FREE char *place = origin_text(origin);
    strlist_addf(&config->ignored, "%s: %s", place, what);
}

/* Detects again under the knobs that steer it, and undoes any definition of what it finds. */
static bool detect_again(Config *config, Error *error)
{
    if (config->detected_at == macros_revision(config->macros))
        return true;
    config->detected_at = macros_revision(config->macros);
    AUTO_FREE char *hostname = NULL;
    AUTO_FREE char *domain = NULL;
    bool count_threads = true;
    if (!config_string(config, "NETWORK_HOSTNAME", &hostname, error) ||
        !config_string(config, "DEFAULT_DOMAIN_NAME", &domain, error) ||
        !config_bool(config, "COUNT_HYPERTHREAD_CPUS", &count_threads, error))
        return false;
    if (hostname && strpbrk(hostname, "\"@/" TEXT_BLANKS))
        return config_error(config, "NETWORK_HOSTNAME", error,
                            "\"%.80s\" is not a host name (try gpu1.example.org)", hostname);
    OWNED(Macros) *detected = macros_new();
    detect_machine(detected, (DetectOptions){hostname, domain, !count_threads, config->quota});
    for (const Macro *fact = NULL; (fact = macros_next(detected, fact));) {
        const Macro *present = macros_find(config_macros(config, NULL), fact->name);
        if (!origin_is_built_in(present->origin))
            note_ignored(config, present->origin, present->name);
        macros_set_literal(config->macros, fact->name, fact->value, fact->live);
    }
    return true;
}

static const char *find_template(void *config, const char *category, const char *name,
                                 Origin origin, Error *error)
{
    const char *statements = template_statements(category, name, error);
    if (statements && !*statements) {
        AUTO_FREE char *what = xasprintf("use %s : %s", category, name);
        note_ignored(config, origin, what);
    }
    return statements;
}

/* HTCondor and allot use the same prefix to tell a job about itself. */
static bool describes_a_job(const char *name)
{
    static const char *const prefixes[] = {"Assigned", "ANCESTOR_"};
    static const char *const names[] = {
        "BIN",
        "CHIRP_CONFIG",
        "CREDS",
        "INHERIT",
        "JOB_AD",
        "JOB_IWD",
        "JOB_PIDS",
        "MACHINE_AD",
        "SLOT",
        "SLOT_NAME",
        "SCRATCH_DIR",
        "WRAPPER_ERROR_FILE",
        "PRIVATE_INHERIT",
        "REMOTE_SPOOL_DIR",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_after_nocase(name, prefixes[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal_nocase(name, names[i]))
            return true;
    return false;
}

/* Those that say which further files to read come before them, and the rest after. */
static bool apply_overrides(Config *config, const StrList *environment, bool before_local_files,
                            Error *error)
{
    for (size_t i = 0; i < environment->count; i++) {
        const char *variable = environment->items[i];
        const char *start = text_after_nocase(variable, "_CONDOR_");
        const char *equals = start ? strchr(start, '=') : NULL;
        if (!equals || equals == start || !span_is_name((Span){start, equals}))
            continue;
        AUTO_FREE char *name = span_copy((Span){start, equals});
        if (describes_a_job(name) ||
            (strcasestr(name, "LOCAL_CONFIG_") != NULL) != before_local_files)
            continue;
        AUTO_FREE char *value = text_trimmed(equals + 1, strlen(equals + 1));
        AUTO_FREE char *place = xasprintf("$%.*s", (int)(equals - variable), variable);
        if (!macros_define(config_macros(config, "STARTD"), name, value, (Origin){place, 0}, error))
            return false;
    }
    return true;
}

/* STARTD_DETECT_GPUS speaks only where no inventory is configured. */
static bool apply_gpu_detection(Config *config, Error *error)
{
    const Macro *flags = config_lookup(config, "STARTD_DETECT_GPUS");
    if (!flags || !origin_is_built_in(config_lookup(config, GPU_INVENTORY)->origin))
        return true;
    AUTO_FREE char *text = NULL;
    if (!config_string(config, flags->name, &text, error))
        return false;
    bool wanted = text != NULL;
    if (text && evaluate_plain_bool(text, &wanted) && wanted)
        return true;
    return macros_define(config->macros, GPU_INVENTORY,
                         wanted ? "$(LIBEXEC)/condor_gpu_discovery $(STARTD_DETECT_GPUS)" : "",
                         flags->origin, error);
}

static const char *nonempty_variable(const StrList *environment, const char *name)
{
    const char *value = environment_get(environment, name);
    return value && *value ? value : NULL;
}

static char *personal_file(const StrList *environment)
{
    const char *folder = nonempty_variable(environment, "XDG_CONFIG_HOME");
    const char *home = nonempty_variable(environment, "HOME");
    if (folder && *folder == '/')
        return path_join(folder, "allot/config");
    return home ? path_join(home, ".config/allot/config") : NULL;
}

/* Leaves *path NULL if there is no file. */
static bool find_file(const ConfigSource *source, const StrList *environment, char **path,
                      Error *error)
{
    const char *named =
        source->path ? source->path : nonempty_variable(environment, "ALLOT_CONFIG");
    if (named) {
        AUTO_FREE char *here = *named == '/' ? NULL : get_current_dir_name();
        *path = here ? path_join(here, named) : xstrdup(named);
        return source->path || access(*path, R_OK) == 0 ||
               error_system(error, "ALLOT_CONFIG: cannot read %s", named);
    }
    AUTO_FREE char *personal = source->system ? NULL : personal_file(environment);
    if (personal && access(personal, F_OK) == 0)
        *path = TAKE(personal);
    else if (access(SYSTEM_FILE, F_OK) == 0 || errno == EACCES)
        *path = xstrdup(SYSTEM_FILE);
    return true;
}

static bool read_files(Config *config, const ConfigSource *source, const StrList *environment,
                       Error *error)
{
    const StatementReader reader = {.macros = config_macros(config, "STARTD"),
                                    .template = find_template,
                                    .context = config,
                                    .warnings = &config->warnings,
                                    .files = &config->files,
                                    .roots_only = source->system};
    AUTO_FREE char *path = NULL;
    if (source->text ? !statements_read_text(&reader, source->text, "config", error)
                     : !find_file(source, environment, &path, error))
        return false;
    AUTO_FREE char *root = path ? path_parent(path) : xstrdup(".");
    if (path)
        macros_set_literal(config->macros, "CONFIG_ROOT", root, 0);
    return (!path || (statements_read_file(&reader, path, error) && detect_again(config, error))) &&
           apply_overrides(config, environment, true, error) &&
           local_files_read(config, &reader, root, error);
}

static Config *load_under(Quota quota, const ConfigSource *source, Error *error)
{
    static const StrList no_variables = {0};
    const StrList *environment = source->environment ? source->environment : &no_variables;
    OWNED(Config) *config = NEW(Config);
    config->macros = macros_new();
    config->quota = quota;
    define_defaults(config->macros, config->quota);
    const uint64_t with_defaults = macros_revision(config->macros);
    if (!read_files(config, source, environment, error) ||
        !apply_overrides(config, environment, false, error))
        return NULL;
    if (macros_revision(config->macros) != with_defaults &&
        !(detect_again(config, error) && apply_gpu_detection(config, error) &&
          (source->foreign || config_audit(config, error))))
        return NULL;
    return TAKE(config);
}

Config *config_load(const ConfigSource *source, Error *error)
{
    return load_under(quota_read(source->system), source, error);
}

static bool depends_on_quota(const Config *config)
{
    return macros_find(config->macros, "DETECTED_CPUS_LIMIT")->used ||
           macros_find(config->macros, "DETECTED_MEMORY")->used;
}

/* Reading the cgroups' limits takes as long as all the rest, and few files use them. */
static Config *load_for_client(Error *error)
{
    AUTO(StrList) environment = {0};
    environment_capture(&environment);
    const ConfigSource source = {.environment = &environment};
    OWNED(Config) *config = load_under((Quota){0}, &source, NULL);
    return config && !depends_on_quota(config) ? TAKE(config) : config_load(&source, error);
}

const Config *config_of_client(Error *error)
{
    static const Config *config;
    if (!config)
        config = load_for_client(error);
    return config;
}

Config *config_load_hidden(void)
{
    AUTO(StrList) environment = {0};
    environment_capture(&environment);
    AUTO_FREE char *personal = personal_file(&environment);
    if (nonempty_variable(&environment, "ALLOT_CONFIG") || !personal ||
        access(personal, F_OK) != 0 || access(SYSTEM_FILE, R_OK) != 0)
        return NULL;
    return config_load(&(ConfigSource){.environment = &environment, .path = SYSTEM_FILE}, NULL);
}
