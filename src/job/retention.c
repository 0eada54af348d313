#include "job/retention.h"

#include "base/quantity.h"
#include "base/text.h"

/* The age has no form without a unit, since 30 could mean days as well as seconds. */
bool retention_read(Retention *retention, const Config *config, Error *error)
{
    *retention = (Retention){0};
    AUTO_FREE char *age = NULL;
    if (!config_int(config, "ALLOT_HISTORY_LIMIT", 0, INT64_MAX, &retention->history_limit,
                    error) ||
        !config_string(config, "ALLOT_MAX_OUTPUT_AGE", &age, error))
        return false;
    if (age && !text_equal(age, "0") &&
        (!quantity_duration(age, &retention->output_seconds) ||
         retention->output_seconds > INT32_MAX))
        return config_error(config, "ALLOT_MAX_OUTPUT_AGE", error,
                            "\"%s\" is not a duration (try 30d)", age);
    return config_int(config, "ALLOT_MAX_OUTPUT_MB", 0, INT32_MAX, &retention->output_mb, error);
}

OutputBudget output_budget_of(const Retention *retention, int64_t now)
{
    return (OutputBudget){retention->output_mb ? retention->output_mb << 20 : INT64_MAX,
                          retention->output_seconds ? now - retention->output_seconds : 0};
}

bool output_budget_keeps(OutputBudget *budget, int64_t bytes, int64_t changed)
{
    if (bytes > budget->most_bytes)
        return false;
    budget->bytes += (double)bytes;
    return budget->bytes <= (double)budget->most_bytes && changed >= budget->oldest;
}
