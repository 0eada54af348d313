#include "pool/apptainer.h"

#include "base/text.h"

/* The options of `exec` and `run` whose value is the next word. */
static const char *const value_options[] = {
    "-B",
    "--bind",
    "-H",
    "--home",
    "-o",
    "--overlay",
    "-S",
    "--scratch",
    "-W",
    "--workdir",
    "--add-caps",
    "--app",
    "--apply-cgroups",
    "--authfile",
    "--blkio-weight",
    "--blkio-weight-device",
    "--cdi-dirs",
    "--cpu-shares",
    "--cpus",
    "--cpuset-cpus",
    "--cpuset-mems",
    "--cwd",
    "--device",
    "--dns",
    "--docker-host",
    "--drop-caps",
    "--env",
    "--env-file",
    "--fusemount",
    "--hostname",
    "--memory",
    "--memory-reservation",
    "--memory-swap",
    "--mount",
    "--netns-path",
    "--network",
    "--network-args",
    "--no-mount",
    "--pem-path",
    "--pids-limit",
    "--pwd",
    "--runscript-timeout",
    "--security",
    "--tmpdir",
};

static bool takes_value(const char *option)
{
    for (size_t i = 0; i < COUNT_OF(value_options); i++)
        if (text_equal(option, value_options[i]))
            return true;
    return false;
}

void apptainer_use_rocm(StrList *command)
{
    AUTO(StrList) mended = {0};
    size_t next = 0;
    bool at_options = false;
    while (next < command->count && !at_options) {
        const char *word = command->items[next++];
        at_options = text_equal(word, "exec") || text_equal(word, "run");
        strlist_add(&mended, word);
    }
    if (!at_options)
        return;

    strlist_add(&mended, "--rocm");
    for (bool is_value = false; next < command->count; next++) {
        const char *word = command->items[next];
        at_options = at_options && (is_value || word[0] == '-');
        const bool is_option = at_options && !is_value;
        if (!is_option || !(text_equal(word, "--nv") || text_equal(word, "--rocm")))
            strlist_add(&mended, word);
        is_value = is_option && takes_value(word);
    }
    strlist_clear(command);
    strlist_add_all(command, &mended);
}
