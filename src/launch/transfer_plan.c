#include "launch/transfer_plan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "launch/transfer.h"

bool transfer_is_wanted(const Ad *job)
{
    return text_equal_nocase(ad_string(job, "ShouldTransferFiles", ""), "YES");
}

void job_place_clear(JobPlace *place)
{
    free(place->executable);
    free(place->folder);
    *place = (JobPlace){0};
}

static bool is_url(const char *name)
{
    const size_t scheme = strcspn(name, ":/");
    return scheme && text_after(name + scheme, "://");
}

/* The full path for a name or a file:// URL. */
static char *local_path(const Ad *job, const char *name, Error *error)
{
    const char *in_url = text_after_nocase(name, "file://");
    if (in_url && text_after_nocase(in_url, "localhost/"))
        in_url += strlen("localhost");
    if (in_url && *in_url == '/')
        return xstrdup(in_url);
    if (!is_url(name))
        return path_join(ad_string(job, "Iwd", "/"), name);
    error_set(error, "%s is not on this machine: only paths and file:/// URLs can be transferred",
              name);
    return NULL;
}

/* The name's steps, without ".". False if one is "..". */
static bool split_steps(const char *name, StrList *steps)
{
    bool descends = true;
    while (*(name += strspn(name, "/"))) {
        AUTO_FREE char *step = xstrndup(name, strcspn(name, "/"));
        name += strlen(step);
        descends = descends && !text_equal(step, "..");
        if (!text_equal(step, "."))
            strlist_adopt(steps, TAKE(step));
    }
    return descends;
}

/* What a listed file is called on the other side, where "" is the receiving folder itself:
 * a/b is b, and a/b/ is only the contents, unless relative paths are preserved. */
static char *arrival_name(const Ad *job, const char *name, Error *error)
{
    AUTO(StrList) steps = {0};
    const bool descends = split_steps(name, &steps);
    if (ad_bool(job, "PreserveRelativePaths", false) && *name != '/' && !is_url(name)) {
        if (descends)
            return strlist_join(&steps, "/");
        error_set(error,
                  "preserve_relative_paths cannot keep the \"..\" in %s (give its full path)",
                  name);
        return NULL;
    }
    const char *base = path_base(name);
    return xstrdup(text_equal(base, ".") || text_equal(base, "..") ? "" : base);
}

static bool plan_inputs(const Ad *job, Message *plan, Error *error)
{
    AUTO_FREE char *listed = ad_eval_string(job, "TransferInput");
    AUTO(StrList) names = {0};
    strlist_split(&names, listed ? listed : "", ",");
    for (size_t i = 0; i < names.count; i++) {
        /* An image is large and is not changed, so it is used where it lies. */
        if (text_equal(names.items[i], ad_string(job, "ContainerImageFullPath", "")))
            continue;
        AUTO_FREE char *path = local_path(job, names.items[i], error);
        AUTO_FREE char *arrival = path ? arrival_name(job, names.items[i], error) : NULL;
        if (!arrival)
            return false;
        message_add(plan, "transfer_input", path);
        message_add(plan, "transfer_input_as", arrival);
    }
    return true;
}

/* Up to the first unescaped stop, trimmed. A backslash escapes only = and ; and itself. */
static char *read_remap_part(const char **text, const char *stops)
{
    AUTO(Buf) part = {0};
    for (; **text && !strchr(stops, **text); ++*text) {
        if (**text == '\\' && (*text)[1] && strchr("=;\\", (*text)[1]))
            ++*text;
        buf_add_char(&part, **text);
    }
    return text_trimmed(buf_text(&part), part.length);
}

/* Under output_destination a relative target is relative to that. */
static bool plan_remaps(const Ad *job, Message *plan, Error *error)
{
    AUTO_FREE char *remaps = ad_eval_string(job, "TransferOutputRemaps");
    for (const char *text = remaps ? remaps : ""; *(text += strspn(text, ";" TEXT_BLANKS));) {
        AUTO_FREE char *name = read_remap_part(&text, "=;");
        const bool has_target = *text == '=';
        text += has_target;
        AUTO_FREE char *target = read_remap_part(&text, ";");
        if (!*name || !*target)
            return error_set(error, "transfer_output_remaps: \"%s%s%s\" is not NAME = NEW_NAME",
                             name, has_target ? "=" : "", target);
        AUTO_FREE char *path = is_url(target) ? local_path(job, target, error) : TAKE(target);
        if (!path)
            return false;
        AUTO(StrList) steps = {0};
        split_steps(name, &steps);
        AUTO_FREE char *plain_name = strlist_join(&steps, "/");
        message_add(plan, "transfer_remap", plain_name);
        message_add(plan, "transfer_remap_to", path);
    }
    return true;
}

static bool plan_outputs(const Ad *job, Message *plan, Error *error)
{
    AUTO_FREE char *destination = local_path(job, ad_string(job, "OutputDestination", ""), error);
    if (!destination)
        return false;
    message_add(plan, "transfer_destination", destination);

    AUTO_FREE char *listed = ad_eval_string(job, "TransferOutput");
    AUTO(StrList) names = {0};
    strlist_split(&names, listed ? listed : "", ",");
    message_add_int(plan, "transfer_all_changed", !listed);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *arrival = arrival_name(job, names.items[i], error);
        if (!arrival)
            return false;
        message_add(plan, "transfer_output", names.items[i]);
        message_add(plan, "transfer_output_as", arrival);
    }
    return plan_remaps(job, plan, error);
}

static void plan_occasions(const Ad *job, Message *plan)
{
    const char *when = ad_string(job, "WhenToTransferOutput", "");
    message_add_int(plan, "transfer_on_evict", text_equal_nocase(when, "ON_EXIT_OR_EVICT"));
    if (text_equal_nocase(when, "ON_SUCCESS"))
        message_add_int(plan, "transfer_success_code", ad_int(job, "JobSuccessExitCode", 0));
    message_add_int(plan, "transfer_checkpoint_code", ad_int(job, "SuccessCheckpointExitCode", -1));
}

bool transfer_plan(const Ad *job, TransferFolders folders, Message *plan, JobPlace *place,
                   Hold *hold)
{
    const char *command = ad_string(job, "Cmd", "");
    const bool wanted = transfer_is_wanted(job);
    place->folder = xstrdup(wanted ? folders.scratch : ad_string(job, "Iwd", "/"));
    if (!wanted) {
        place->executable = path_join(place->folder, command);
        return true;
    }

    message_add(plan, "transfer_scratch", folders.scratch);
    message_add(plan, "transfer_checkpoint", folders.checkpoint);
    if (ad_bool(job, "TransferExecutable", true)) {
        AUTO_FREE char *path = local_path(job, command, &hold->reason);
        if (!path)
            return transfer_failure(hold, HOLD_TRANSFER_INPUT, EINVAL);
        message_add(plan, "transfer_executable", path);
        command = path_base(command);
    }
    place->executable = path_join(place->folder, command);
    plan_occasions(job, plan);
    if (!plan_inputs(job, plan, &hold->reason))
        return transfer_failure(hold, HOLD_TRANSFER_INPUT, EINVAL);
    return plan_outputs(job, plan, &hold->reason) ||
           transfer_failure(hold, HOLD_TRANSFER_OUTPUT, EINVAL);
}
