#include "shepherd/plan.h"

#include <stdlib.h>

#include "base/text.h"

typedef enum { TEXT, LIST, FLAG, NUMBER } Type;

typedef struct {
    const char *name;
    Type type;
    size_t offset;
    int64_t if_absent; /* for a number */
} Member;

/* The names never change, since a daemon and its shepherds may be of different releases. */
static const Member members[] = {
    {"folder", TEXT, offsetof(Plan, folder)},
    {"scratch", TEXT, offsetof(Plan, scratch)},
    {"scratch_link", TEXT, offsetof(Plan, scratch_link)},
    {"process_settings", TEXT, offsetof(Plan, process_settings)},
    {"cpus", TEXT, offsetof(Plan, cpus)},
    {"output_folder", TEXT, offsetof(Plan, output_folder)},
    {"job_ad", TEXT, offsetof(Plan, job_ad)},
    {"machine_ad", TEXT, offsetof(Plan, machine_ad)},
    {"wrapper", TEXT, offsetof(Plan, wrapper)},
    {"program", TEXT, offsetof(Plan, program)},
    {"working_folder", TEXT, offsetof(Plan, working_folder)},
    {"input", TEXT, offsetof(Plan, input)},
    {"output", TEXT, offsetof(Plan, output)},
    {"errors", TEXT, offsetof(Plan, errors)},
    {"argument", LIST, offsetof(Plan, arguments)},
    {"own_variable", LIST, offsetof(Plan, own_variables)},
    {"default_variable", LIST, offsetof(Plan, default_variables)},
    {"variable", LIST, offsetof(Plan, variables)},
    {"hidden_node", LIST, offsetof(Plan, hidden_nodes)},
    {"warning", LIST, offsetof(Plan, warnings)},
    {"command", FLAG, offsetof(Plan, command)},
    {"guest", TEXT, offsetof(Plan, guest)},
    {"attached", FLAG, offsetof(Plan, attached)},
    {"set_aside_as", TEXT, offsetof(Plan, set_aside_as)},
    {"append", FLAG, offsetof(Plan, append)},
    {"private_dev", FLAG, offsetof(Plan, private_dev)},
    {"confined", FLAG, offsetof(Plan, confined)},
    {"umask", NUMBER, offsetof(Plan, umask), 022},
    {"open_files", NUMBER, offsetof(Plan, open_files), 1024},
    {"grace_ms", NUMBER, offsetof(Plan, terms.grace_ms)},
    {"job_limit_ms", NUMBER, offsetof(Plan, terms.job_limit_ms)},
    {"execute_limit_ms", NUMBER, offsetof(Plan, terms.execute_limit_ms)},
    {"limit_signal", NUMBER, offsetof(Plan, terms.limit_signal)},
    {"shutdown_signal", NUMBER, offsetof(Plan, terms.shutdown_signal)},
    {"restarts", FLAG, offsetof(Plan, restarts)},
    {"owner_cgroup", LIST, offsetof(Plan, owner.cgroup)},
    {"owner_uid", NUMBER, offsetof(Plan, owner.uid), -1},
    {"owner_gid", NUMBER, offsetof(Plan, owner.gid), -1},
    {"owner_group", LIST, offsetof(Plan, owner.groups)},
    {"transfer_scratch", TEXT, offsetof(Plan, transfer.scratch)},
    {"transfer_checkpoint", TEXT, offsetof(Plan, transfer.checkpoint)},
    {"transfer_executable", TEXT, offsetof(Plan, transfer.executable)},
    {"transfer_destination", TEXT, offsetof(Plan, transfer.destination)},
    {"transfer_all_changed", FLAG, offsetof(Plan, transfer.all_changed)},
    {"transfer_on_evict", FLAG, offsetof(Plan, transfer.on_evict)},
    {"transfer_success_code", NUMBER, offsetof(Plan, transfer.success_code), -1},
    {"transfer_checkpoint_code", NUMBER, offsetof(Plan, transfer.checkpoint_code), -1},
    {"transfer_checkpoint_signal", NUMBER, offsetof(Plan, transfer.checkpoint_signal), -1},
    {"transfer_checkpoint_file", LIST, offsetof(Plan, transfer.checkpoint_files)},
    {"transfer_input", LIST, offsetof(Plan, transfer.inputs)},
    {"transfer_input_as", LIST, offsetof(Plan, transfer.input_names)},
    {"transfer_output", LIST, offsetof(Plan, transfer.outputs)},
    {"transfer_output_as", LIST, offsetof(Plan, transfer.output_names)},
    {"transfer_remap", LIST, offsetof(Plan, transfer.remaps)},
    {"transfer_remap_to", LIST, offsetof(Plan, transfer.remap_targets)},
    {"container_runtime", NUMBER, offsetof(Plan, container.runtime)},
    {"container_image", TEXT, offsetof(Plan, container.image)},
    {"container_name", TEXT, offsetof(Plan, container.name)},
    {"container_folder", TEXT, offsetof(Plan, container.folder)},
    {"container_program", TEXT, offsetof(Plan, container.program)},
    {"container_engine_file", TEXT, offsetof(Plan, container.engine_file)},
    {"container_needs", TEXT, offsetof(Plan, needed_node)},
    {"container_client", LIST, offsetof(Plan, container.client)},
    {"container_client_variable", LIST, offsetof(Plan, container.client_variables)},
    {"container_option", LIST, offsetof(Plan, container.options)},
    {"container_by_cdi", LIST, offsetof(Plan, container.by_cdi)},
    {"container_by_hook", LIST, offsetof(Plan, container.by_hook)},
    {"code_root", TEXT, offsetof(Plan, code.root)},
    {"code_snapshot", TEXT, offsetof(Plan, code.snapshot)},
    {"code_commit", TEXT, offsetof(Plan, code.commit)},
    {"code_edits", TEXT, offsetof(Plan, code.edits)},
    {"code_user_folder", TEXT, offsetof(Plan, code.user_folder)},
};

bool plan_inherits_all(const Plan *plan)
{
    return plan->attached && plan->command && !plan->guest;
}

void plan_set_command(Plan *plan, char *const *argv)
{
    free(plan->program);
    free(plan->container.program);
    plan->program = xstrdup(argv[0]);
    plan->container.program = xstrdup(argv[0]);
    strlist_clear(&plan->arguments);
    for (; *argv; argv++)
        strlist_add(&plan->arguments, *argv);
}

static void *place_of(const Plan *plan, const Member *member)
{
    return (char *)plan + member->offset;
}

void plan_encode(const Plan *plan, Message *message)
{
    for (const Member *member = members; member < members + COUNT_OF(members); member++) {
        const void *place = place_of(plan, member);
        if (member->type == TEXT)
            message_add(message, member->name, *(char *const *)place);
        else if (member->type == LIST)
            message_add_list(message, member->name, place);
        else if (member->type == FLAG)
            message_add(message, member->name, *(const bool *)place ? "1" : NULL);
        else
            message_add_int(message, member->name, *(const int64_t *)place);
    }
}

static void decode_member(Plan *plan, const Member *member, const char *value)
{
    void *place = place_of(plan, member);
    if (member->type == TEXT && !*(char **)place)
        *(char **)place = xstrdup(value);
    else if (member->type == LIST)
        strlist_add(place, value);
    else if (member->type == FLAG)
        *(bool *)place = !text_equal(value, "0");
    else if (member->type == NUMBER)
        text_to_int(value, place);
}

/* Fields mostly come in the table's order, so the search goes on from the last one. */
static const Member *find_member(const char *name, size_t *last)
{
    for (size_t tried = 0; tried < COUNT_OF(members); tried++) {
        if (text_equal(members[*last].name, name))
            return &members[*last];
        *last = (*last + 1) % COUNT_OF(members);
    }
    return NULL;
}

bool plan_decode(Plan *plan, const Message *message)
{
    const Member *const end = members + COUNT_OF(members);
    for (const Member *member = members; member < end; member++)
        if (member->type == NUMBER)
            *(int64_t *)place_of(plan, member) = member->if_absent;
    size_t last = 0;
    for (Field field = {0}; message_next(message, &field);) {
        const Member *member = find_member(field.name, &last);
        if (member)
            decode_member(plan, member, field.value);
    }
    return plan->folder && plan->scratch && plan->program;
}

void plan_clear(Plan *plan)
{
    for (const Member *member = members; member < members + COUNT_OF(members); member++) {
        if (member->type == TEXT)
            free(*(char **)place_of(plan, member));
        else if (member->type == LIST)
            strlist_clear(place_of(plan, member));
    }
    *plan = (Plan){0};
}
