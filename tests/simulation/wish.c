#include "simulation/wish.h"

#include <stdlib.h>

static void add_clause(Ad *ad, const char *attribute, const char *text)
{
    Expr *clause = expr_parse(text, SYNTAX_OLD, NULL);
    if (!clause)
        abort();
    const Expr *earlier = ad_get(ad, attribute);
    ad_set(ad, attribute, expr_and(earlier ? expr_ref(earlier) : NULL, clause));
}

static void add_bound(Ad *ad, Naming naming, const char *property, int64_t least)
{
    static const char *const prefixes[] = {"", "GPUs_", "CUDA"};
    AUTO_FREE char *text = xasprintf("%s%s >= %lld", prefixes[naming], property, (long long)least);
    if (least)
        add_clause(ad, naming == NAMING_REQUIRE_GPUS ? "RequireGPUs" : "Requirements", text);
}

Ad *wish_ad(const Wish *wish)
{
    const struct {
        const char *name;
        int64_t value;
    } numbers[] = {{"RequestGPUs", wish->gpus},
                   {"RequestCpus", wish->cpus},
                   {"RequestMemory", wish->memory_mb},
                   {"RequestTokens", wish->tokens},
                   {"RequestPorts", wish->ports},
                   {"AllotShareMb", wish->share_mb},
                   {"AllowedExecuteDuration", wish->time_limit}};
    Ad *ad = ad_new();
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].value)
            ad_set_int(ad, numbers[i].name, numbers[i].value);
    ad_set_bool(ad, "Trusted", wish->trusted);
    add_bound(ad, wish->naming, "GlobalMemoryMb", wish->least_memory_mb);
    add_bound(ad, wish->naming, "Capability", wish->least_capability);
    if (wish->wants_slices)
        add_clause(ad, "RequireGPUs", "regexp(\"MIG\", DeviceName)");
    if (wish->memory_mb)
        add_clause(ad, "Requirements", "TARGET.Memory >= RequestMemory");
    if (wish->gpus)
        add_clause(ad, "Requirements",
                   ad_get(ad, "RequireGPUs")
                       ? "countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= RequestGPUs"
                       : "TARGET.GPUs >= RequestGPUs");
    return ad;
}
