/* The stages for commands that the table describes in full, and for the job's policy. */
#include <ctype.h>
#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/quantity.h"
#include "base/signals.h"
#include "base/text.h"
#include "job/slot_macros.h"
#include "job/submit_settings.h"

enum { DEFAULT_RETRIES = 2, SHORTEST_LEASE_SECONDS = 20 };

static Expr *list_of(const char *text, bool as_limits)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *letter = copy; as_limits && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    AUTO(StrList) items = {0};
    strlist_split(&items, copy, ", \t\n");
    if (as_limits)
        strlist_sort(&items);
    AUTO_FREE char *joined = strlist_join(&items, ",");
    return expr_string(joined);
}

static Expr *signal_of(Draft *draft, size_t key, const char *text)
{
    const char *name = signal_name(signal_parse(text));
    if (!name)
        setting_fail(draft, key, "\"%.80s\" is not a signal (try SIGINT)", text);
    return name ? expr_string(name) : NULL;
}

static Expr *expr_of(Draft *draft, size_t key)
{
    const Expr *expr = setting_expr(draft, key);
    return expr ? expr_ref(expr) : NULL;
}

static Expr *value_of(Draft *draft, size_t key, const char *text)
{
    int64_t number;
    switch (submit_commands[key].kind) {
    case KIND_SECONDS:
        if (quantity_duration(text, &number))
            setting_fail(draft, key, "it is in seconds, with no unit (try %" PRId64 ")", number);
        return expr_of(draft, key);
    case KIND_EXPR:
        return expr_of(draft, key);
    case KIND_TEXT:
        return expr_string(text);
    case KIND_LIST:
    case KIND_LIMITS:
        return list_of(text, submit_commands[key].kind == KIND_LIMITS);
    case KIND_BOOL:
        return expr_bool(setting_bool(draft, key, false));
    case KIND_INT:
        return setting_int(draft, key, &number) ? expr_int(number) : NULL;
    case KIND_SIGNAL:
        return signal_of(draft, key, text);
    case KIND_STAGED:
        break;
    }
    return NULL;
}

static void report_support(Draft *draft, size_t key, const char *text)
{
    const SubmitCommand *command = &submit_commands[key];
    bool truth;
    const bool turned_off =
        (setting_is_truth(text, &truth) && !truth) || text_equal_nocase(text, "never");
    if (command->refused && !(turned_off && command->kind != KIND_TEXT))
        setting_refuse(draft, key, "%s", command->refused);
    else if (command->ignored && !turned_off)
        setting_warn(draft, key, "it has no effect: %s", command->ignored);
}

void stage_table(Draft *draft)
{
    for (size_t key = 0; key < submit_command_count; key++) {
        const SubmitCommand *command = &submit_commands[key];
        const bool concerns_table =
            command->kind != KIND_STAGED || command->ignored || command->refused;
        const char *text = concerns_table ? setting_text(draft, key) : NULL;
        if (!text)
            continue;
        OWNED(Expr) *value = value_of(draft, key, text);
        if (value && command->attribute)
            ad_set(draft->ad, command->attribute, TAKE(value));
        report_support(draft, key, text);
    }
}

static void add_alternative(Buf *text, const Expr *alternative)
{
    AUTO_FREE char *printed = expr_text(alternative, SYNTAX_EXACT);
    /* Only ?: binds less tightly than ||. */
    const bool needs_parentheses = strstr(printed, " ? ") || strstr(printed, "?:");
    buf_addf(text, needs_parentheses ? " || (%s)" : " || %s", printed);
}

static void set_retries(Draft *draft)
{
    int64_t retries = DEFAULT_RETRIES;
    const bool has_limit = setting_int(draft, KEY_MAX_RETRIES, &retries);
    const Expr *until = setting_expr(draft, KEY_RETRY_UNTIL);
    const bool has_code = setting_text(draft, KEY_SUCCESS_EXIT_CODE);
    if (!has_limit && !until && !has_code)
        return;
    if (retries < 0)
        setting_fail(draft, KEY_MAX_RETRIES, "it cannot be negative");

    AUTO(Buf) text = {0};
    buf_addf(&text, "NumJobCompletions > JobMaxRetries || ExitCode =?= %s",
             has_code ? "JobSuccessExitCode" : "0");
    int64_t final_code;
    if (until && text_to_int(draft->settings[KEY_RETRY_UNTIL].text, &final_code))
        buf_addf(&text, " || ExitCode =?= %" PRId64, final_code);
    else if (until)
        add_alternative(&text, until);
    const Expr *own_rule = setting_expr(draft, KEY_ON_EXIT_REMOVE);
    if (own_rule)
        add_alternative(&text, own_rule);

    Error error;
    Expr *rule = expr_parse(buf_text(&text), SYNTAX_NEW, &error);
    if (rule)
        ad_set(draft->ad, "OnExitRemove", rule);
    else
        setting_fail(draft, until ? KEY_RETRY_UNTIL : KEY_ON_EXIT_REMOVE, "%s", error.message);
    ad_set_int(draft->ad, "JobMaxRetries", retries);
    if (!ad_get(draft->ad, "OnExitHold"))
        ad_set_bool(draft->ad, "OnExitHold", false);
}

static void set_accounting(Draft *draft)
{
    const char *group = setting_text(draft, KEY_ACCOUNTING_GROUP);
    const char *user = setting_text(draft, KEY_ACCOUNTING_GROUP_USER);
    if (setting_bool(draft, KEY_NICE_USER, false)) {
        group = group ? group : "nice-user";
        if (!ad_get(draft->ad, "MaxJobRetirementTime"))
            ad_set_int(draft->ad, "MaxJobRetirementTime", 0);
    }
    if (!group && !user)
        return;
    if (!user) {
        const struct passwd *account = getpwuid(getuid());
        user = account ? account->pw_name : "";
    }
    if (group)
        ad_set_string(draft->ad, "AcctGroup", group);
    ad_set_string(draft->ad, "AcctGroupUser", user);
    AUTO_FREE char *both = group ? xasprintf("%s.%s", group, user) : xstrdup(user);
    ad_set_string(draft->ad, "AccountingGroup", both);
}

void stage_policy(Draft *draft)
{
    static const char *const notifications[] = {"Never", "Always", "Complete",
                                                "Error", "Start",  NULL};
    Ad *ad = draft->ad;
    draft->held = setting_bool(draft, KEY_HOLD, false);
    ad_set_int(ad, "JobNotification", setting_choice(draft, KEY_NOTIFICATION, notifications, 0));
    const char *given = draft->options->batch_name;
    AUTO_FREE char *batch_name = setting_unquoted(draft, KEY_BATCH_NAME);
    AUTO_FREE char *override = given ? slot_macros_escape(given) : NULL;
    if (override || batch_name)
        ad_set_string(ad, "JobBatchName", override ? override : batch_name);
    if (setting_text(draft, KEY_CHECKPOINT_EXIT_CODE))
        ad_set_bool(ad, "WantFTOnCheckpoint", true);
    const int64_t lease =
        setting_text(draft, KEY_JOB_LEASE_DURATION) ? ad_int(ad, "JobLeaseDuration", 0) : 0;
    if (lease > 0 && lease < SHORTEST_LEASE_SECONDS)
        ad_set_int(ad, "JobLeaseDuration", SHORTEST_LEASE_SECONDS);
    set_retries(draft);
    set_accounting(draft);
}
