#include "config/templates.h"

#include <ctype.h>

#include "base/strlist.h"
#include "base/text.h"
#include "config/knobs.h"

#define STARTS(daemons) "DAEMON_LIST = $(DAEMON_LIST) " daemons "\n"

/* clang-format off */
static const struct {
    const char *category;
    const char *name;
    const char *statements;
} templates[] = {
    {"FEATURE", "GPUs",
     "MACHINE_RESOURCE_INVENTORY_GPUs = " GPU_INVENTORY_WITH("$(1)") "\n"
     "ENVIRONMENT_FOR_AssignedGPUs = " DEFAULT_GPU_ENVIRONMENT "\n"
     "ENVIRONMENT_VALUE_FOR_UnAssignedGPUs = " DEFAULT_UNASSIGNED_GPU "\n"},
    {"FEATURE", "PartitionableSlot",
     "NUM_SLOTS_TYPE_$(1:1) = 1\n"
     "SLOT_TYPE_$(1:1)_PARTITIONABLE = true\n"
     "SLOT_TYPE_$(1:1) = $(2+:100%)\n"},
    {"FEATURE", "StaticSlots",
     "NUM_SLOTS_TYPE_$(1:1) = $(2:$(NUM_CPUS))\n"
     "SLOT_TYPE_$(1:1)_PARTITIONABLE = false\n"
     "SLOT_TYPE_$(1:1) = $(3+)\n"},
    {"POLICY", "Always_Run_Jobs", "START = True\n"},
    {"ROLE", "CentralManager", STARTS("COLLECTOR NEGOTIATOR")},
    {"ROLE", "Execute", STARTS("STARTD")},
    {"ROLE", "Submit", STARTS("SCHEDD")},
    {"ROLE", "get_htcondor_central_manager", STARTS("COLLECTOR NEGOTIATOR")},
    {"ROLE", "get_htcondor_execute", STARTS("STARTD")},
    {"ROLE", "get_htcondor_submit", STARTS("SCHEDD")},
    {"ROLE", "Personal", "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR STARTD SCHEDD\n"},
};

/* HTCondor's other templates, so that a site's file loads and a mistyped name does not. */
static const struct {
    const char *category;
    const char *const *names;
} without_effect[] = {
    {"FEATURE", (const char *const[]){
        "Adstash", "AssignAccountingGroup", "ChildCollector", "CommonCloudAttributesAWS",
        "CommonCloudAttributesGoogle", "ContinuousCronHook", "DefaultCheckpointDestination",
        "Ganglia", "GPUsMonitor", "HPC_Annex", "JobsHaveInstanceIDs", "KRB", "Monitor", "OAuth",
        "OneShotCronHook", "PelicanCache", "PelicanRetryPolicy", "PeriodicCronHook",
        "Policy_Expr_Fragments", "Policy_Hours_To_Start", "Remote_Config", "Remote_Runtime_Config",
        "ScheddCronContinuous", "ScheddCronOneShot", "ScheddCronPeriodic", "ScheddUserMapFile",
        "SetJobAttrFromUserMap", "StartdCronContinuous", "StartdCronOneShot", "StartdCronPeriodic",
        "TestingMode_Policy_Values", "UWCS_Desktop_Policy_Values", "VMware", NULL}},
    {"POLICY", (const char *const[]){
        "Desktop", "Desktop_Hours", "Desktop_Idle", "Hold_If_Cpus_Exceeded",
        "Hold_If_Disk_Exceeded", "Hold_If_Memory_Exceeded", "Hold_If_Runtime_Exceeds",
        "Limit_Job_Runtimes", "OnlyRegisteredCheckpointDestinations", "Preempt_If",
        "Preempt_If_Cpus_Exceeded", "Preempt_If_Disk_Exceeded", "Preempt_If_Memory_Exceeded",
        "Preempt_If_Runtime_Exceeds", "Startd_Publish_CpusUsage", "UWCS_Desktop", "Want_Hold_If",
        NULL}},
    {"ROLE", (const char *const[]){NULL}},
    {"SECURITY", (const char *const[]){
        "FIPS", "get_htcondor_idtokens", "Host_Based", "Recommended", "Recommended_v24_0",
        "Recommended_v9_0", "Strong", "User_Based", "With_Authentication", NULL}},
};
/* clang-format on */

static const char *const *names_without_effect(const char *category)
{
    for (size_t i = 0; i < COUNT_OF(without_effect); i++)
        if (text_equal_nocase(category, without_effect[i].category))
            return without_effect[i].names;
    return NULL;
}

const char *template_statements(const char *category, const char *name, Error *error)
{
    const char *const *others = names_without_effect(category);
    if (!others) {
        error_set(error, "\"%.80s\" is not a category (try FEATURE, ROLE, POLICY or SECURITY)",
                  category);
        return NULL;
    }
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(templates); i++) {
        if (!text_equal_nocase(category, templates[i].category))
            continue;
        if (text_equal_nocase(name, templates[i].name))
            return templates[i].statements;
        suggestion_offer(&suggestion, templates[i].name);
    }
    for (; *others; others++) {
        if (text_equal_nocase(name, *others))
            return "";
        suggestion_offer(&suggestion, *others);
    }
    if (suggestion.best)
        error_set(error, "%s has no template \"%s\" (did you mean %s?)", category, name,
                  suggestion.best);
    else
        error_set(error, "%s has no template \"%.80s\"", category, name);
    return NULL;
}

bool template_exists(const char *text)
{
    AUTO(StrList) parts = {0};
    strlist_split(&parts, text, ":");
    if (parts.count == 1)
        return names_without_effect(parts.items[0]) != NULL;
    return parts.count == 2 && template_statements(parts.items[0], parts.items[1], NULL);
}

/* `name` is a digit, perhaps followed by a plus. */
static Span argument_named(Span name, Span arguments)
{
    for (char number = '1'; number < *name.start && arguments.start; number++)
        span_take_argument(&arguments);
    if (!arguments.start)
        return span_of("");
    return name.end[-1] == '+' ? span_trimmed(arguments) : span_take_argument(&arguments);
}

void template_fill(const char *statements, Span arguments, Buf *output)
{
    for (Span text = span_of(statements); text.start < text.end;) {
        Reference reference;
        if (!text_after(text.start, "$(") || !isdigit((unsigned char)text.start[2]) ||
            !reference_read(text, &reference)) {
            buf_add_char(output, *text.start++);
            continue;
        }
        Span fallback;
        Span argument = argument_named(reference_name(reference.body, &fallback), arguments);
        if (!span_length(argument) && fallback.start)
            argument = fallback;
        buf_add_bytes(output, argument.start, span_length(argument));
        text.start = reference.end;
    }
}
