#include "sched/signature.h"

#include <stdlib.h>

#include "base/text.h"
#include "classad/work.h"
#include "job/attributes.h"

/* Past this, following names would cost more than matching each job on its own. */
enum { NAME_LIMIT = 500 };

bool signature_name_steers(const char *name)
{
    return text_after_nocase(name, "CUDA") || text_after_nocase(name, "GPUs_");
}

static void add_name(ReferenceScope scope, const char *name, void *context)
{
    (void)scope;
    Signature *signature = context;
    work_add(signature->names.count);
    signature->steers |= signature_name_steers(name);
    signature->reads_all |= signature->names.count >= NAME_LIMIT;
    if (signature->names.count < NAME_LIMIT && !strlist_contains_nocase(&signature->names, name))
        strlist_add(&signature->names, name);
}

static void follow(Signature *signature, const Expr *expr)
{
    if (!expr)
        return;
    const ExprInputs inputs = expr_references(expr, add_name, signature);
    signature->reads_all |= inputs.unknown_attributes;
    signature->changes |= inputs.time || inputs.randomness;
}

/* These properties of a GPU follow its jobs and its readings. */
static bool asks_for_a_gpus_present_state(const Ad *job)
{
    static const char *const names[] = {"State",       "Reason",       "Jobs",
                                        "LoadPercent", "MemoryUsedMb", "DieTempC"};
    const Expr *required = ad_get(job, ATTR_REQUIRE_GPUS);
    for (size_t i = 0; required && i < COUNT_OF(names); i++)
        if (expr_mentions(required, names[i]))
            return true;
    return false;
}

Signature signature_of(const Machine *machine, const Ad *job)
{
    static const char *const roots[] = {ATTR_REQUIREMENTS,
                                        ATTR_REQUIRE_GPUS,
                                        ATTR_RANK,
                                        "Start",
                                        ATTR_ALLOT_SHARE_MB,
                                        ATTR_ALLOWED_EXECUTE_DURATION,
                                        ATTR_ALLOWED_JOB_DURATION,
                                        ATTR_ALLOT_MAX_TIME,
                                        ATTR_WANT_FT_ON_CHECKPOINT,
                                        ATTR_WANT_CHECKPOINT_SIGNAL,
                                        ATTR_JOB_MAX_VACATE_TIME,
                                        ATTR_KILL_SIG_TIMEOUT,
                                        ATTR_ALLOT_PREEMPTIBLE};
    Signature signature = {.changes = asks_for_a_gpus_present_state(job)};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        strlist_add(&signature.names, roots[i]);
    for (size_t i = 0; i < machine->resource_count; i++) {
        strlist_add(&signature.names, machine->resources[i].request);
        follow(&signature, machine->resources[i].rounding);
    }

    /* A name is followed on both sides, whatever its scope: too many only splits a group. */
    AUTO(Buf) text = {0};
    for (size_t i = 0; i < signature.names.count; i++) {
        const char *name = signature.names.items[i];
        const Expr *own = ad_get(job, name);
        follow(&signature, own);
        for (size_t slot = 0; slot < machine->slot_count; slot++)
            follow(&signature, ad_get(machine->slots[slot].shared, name));
        if (own) {
            buf_addf(&text, "%zu=", i);
            expr_print(own, SYNTAX_EXACT, &text);
            buf_add_char(&text, '\n');
        }
    }
    if (signature.reads_all) {
        signature.steers = signature.changes = true;
        buf_addf(&text, "%lld.%lld", (long long)ad_int(job, ATTR_CLUSTER_ID, 0),
                 (long long)ad_int(job, ATTR_PROC_ID, 0));
    }
    signature.text = buf_take(&text);
    return signature;
}

bool signature_covers(const Signature *of_cluster, const Ad *job)
{
    for (AdEntry entry = {0}; ad_next_own(job, &entry);)
        if (strlist_contains_nocase(&of_cluster->names, entry.name))
            return false;
    return !of_cluster->reads_all;
}

void signature_clear(Signature *signature)
{
    strlist_clear(&signature->names);
    free(signature->text);
    *signature = (Signature){0};
}
