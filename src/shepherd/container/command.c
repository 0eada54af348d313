#include "shepherd/container/command.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "shepherd/container/container.h"
#include "shepherd/scratch.h"

void container_client_words(const Plan *plan, const char *words, StrList *argv)
{
    strlist_add_all(argv, &plan->container.client);
    strlist_split(argv, words, " ");
}

static const char *folder_inside(const Plan *plan)
{
    const char *target = plan->container.folder;
    return target ? target : plan->working_folder;
}

/* The program's path from the working folder, if it is a file of this machine that lies there. */
static const char *program_in_folder(const Plan *plan)
{
    const char *rest = text_after(plan->program, plan->working_folder);
    return rest && *rest == '/' && !strstr(rest, "/../") ? rest + 1 : NULL;
}

static char *program_inside(const Plan *plan)
{
    const char *path = plan->program, *name = plan->container.program;
    if (!name)
        return program_in_folder(plan) ? path_join(folder_inside(plan), program_in_folder(plan))
                                       : xstrdup(path);
    /* A submit file's bare name may be one of its inputs. If not, the image's PATH is searched. */
    const bool is_input = *name && !strchr(name, '/') && !plan->command && access(path, X_OK) == 0;
    return is_input ? path_join(folder_inside(plan), name) : xstrdup(name);
}

bool container_names_program(const Plan *plan)
{
    const char *named = plan->container.program;
    return !named || *named;
}

void container_job_words(const Plan *plan, StrList *words)
{
    AUTO_FREE char *program = program_inside(plan);
    AUTO(StrList) arguments = {0};
    strlist_add_all(&arguments, &plan->arguments);
    if (*program)
        strlist_add(words, program);
    for (size_t i = 1; i < arguments.count; i++)
        strlist_add(words, arguments.items[i]);
}

/* All three read the value as CSV. */
static void add_mount_field(Buf *option, const char *key, const char *path)
{
    const char *quote = strpbrk(path, ",\"\r\n") ? "\"" : "";
    buf_addf(option, ",%s%s=", quote, key);
    for (; *path; path++) {
        if (*path == '"')
            buf_add_char(option, '"');
        buf_add_char(option, *path);
    }
    buf_add(option, quote);
}

static void add_mount(const Plan *plan, const char *source, const char *target, StrList *argv)
{
    /* Nothing would be left of the image. */
    if (text_equal(target, "/"))
        return;
    /* Singularity before 3.9 has only this form. */
    if (plan->container.runtime == RUNTIME_APPTAINER && !strpbrk(source, ":,\\\"") &&
        !strpbrk(target, ":,\\\"")) {
        strlist_addf(argv, "--bind=%s:%s", source, target);
        return;
    }
    Buf option = {0};
    buf_add(&option, "--mount=type=bind");
    add_mount_field(&option, "source", source);
    add_mount_field(&option, "destination", target);
    strlist_adopt(argv, buf_take(&option));
}

static void add_mounts(const Plan *plan, StrList *argv)
{
    const char *scratch = plan->scratch, *program = plan->program;
    add_mount(plan, plan->working_folder, folder_inside(plan), argv);
    if (!text_equal(scratch, folder_inside(plan)))
        add_mount(plan, scratch, scratch, argv);
    AUTO_FREE char *short_name = scratch_short_name(plan);
    if (short_name)
        add_mount(plan, scratch, short_name, argv);
    if (!plan->container.program && !program_in_folder(plan))
        add_mount(plan, program, program, argv);
}

void container_apptainer_command(const Plan *plan, const char *verb, const StrList *job_words,
                                 StrList *argv)
{
    container_client_words(plan, plan->attached ? "" : "--quiet", argv);
    strlist_add(argv, verb);
    strlist_add(argv, "--cleanenv");
    strlist_addf(argv, "--pwd=%s", folder_inside(plan));
    add_mounts(plan, argv);
    strlist_add_all(argv, &plan->container.options);
    strlist_add(argv, plan->container.image);
    strlist_add_all(argv, job_words);
}

static bool has_input(const Plan *plan)
{
    const char *input = plan->input;
    return plan->attached || (input && !text_equal(input, "/dev/null"));
}

static void add_identity(const Plan *plan, const ContainerCaller *caller, StrList *argv)
{
    const bool is_podman = plan->container.runtime == RUNTIME_PODMAN;
    strlist_addf(argv, "--user=%u:%u", (unsigned)caller->user, (unsigned)caller->group);
    /* SELinux would otherwise keep the container from both the user's folder and the cards. */
    if (is_podman)
        strlist_add(argv, "--security-opt=label=disable");
    if (is_podman && caller->user != 0) {
        strlist_split(argv, "--userns=keep-id --group-add=keep-groups", " ");
        return;
    }
    for (size_t i = 0; i < caller->other_group_count; i++)
        if (caller->other_groups[i] != caller->group)
            strlist_addf(argv, "--group-add=%u", (unsigned)caller->other_groups[i]);
}

void container_create_command(const Plan *plan, const ContainerCaller *caller, StrList *argv)
{
    /* Without --init the job would be process 1, which ignores a signal that it has no handler for.
     * Its output is kept by allot, so a log would only fill the engine's disk. */
    container_client_words(plan, "create --init --log-driver=none", argv);
    strlist_addf(argv, "--name=%s", plan->container.name);
    strlist_add(argv, "--security-opt=no-new-privileges");
    add_identity(plan, caller, argv);
    /* Without root Podman may have no cpusets, and its container inherits the client's mask. */
    if (plan->cpus && (plan->container.runtime == RUNTIME_DOCKER || caller->user == 0))
        strlist_addf(argv, "--cpuset-cpus=%s", plan->cpus);
    if (has_input(plan))
        strlist_add(argv, "--interactive");
    if (caller->has_terminal)
        strlist_add(argv, "--tty");
    strlist_addf(argv, "--workdir=%s", folder_inside(plan));
    add_mounts(plan, argv);
    strlist_add_all(argv, caller->takes_cdi ? &plan->container.by_cdi : &plan->container.by_hook);
    strlist_add_all(argv, &plan->container.options);
    strlist_addf(argv, "--env-file=%s", caller->variable_file);
    for (size_t i = 0; i < caller->variable_names->count; i++)
        strlist_addf(argv, "--env=%s", caller->variable_names->items[i]);
    strlist_add(argv, plan->container.image);
    container_job_words(plan, argv);
}

void container_start_command(const Plan *plan, StrList *argv)
{
    container_client_words(plan, "start --attach", argv);
    if (has_input(plan))
        strlist_add(argv, "--interactive");
    strlist_add(argv, plan->container.name);
}
