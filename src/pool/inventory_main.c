/* pool_inventory [--distinct-shares [OFFLINE_ID...] --] PROGRAM [ARGUMENT...]
 *
 * Stands before a node's MACHINE_RESOURCE_INVENTORY_GPUs. If PROGRAM is a condor_gpu_discovery,
 * allot's runs in its place; any other runs as it is. HTCondor's configuration language cannot
 * replace one word of a knob, and the words after it fix the ids that the site's lists rely on. */
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "gpu/report.h"

/* Makes discovery's flag from the words up to "--", and gives those after it. A new spelling of an
 * offline card would not be on the site's list, and would get jobs. */
static char **read_shares_flag(char **words, Buf *flag)
{
    if (!text_equal(*words, DISCOVERY_DISTINCT_SHARES))
        return words;
    buf_addf(flag, "%s:", *words++);
    for (; *words && !text_equal(*words, "--"); words++)
        buf_addf(flag, "%s,", *words);
    return *words ? words + 1 : words;
}

int main(int argc, char **argv)
{
    AUTO(Buf) shares_flag = {0};
    char **words = argc > 1 ? read_shares_flag(argv + 1, &shares_flag) : NULL;
    if (!words || !*words) {
        fputs("Usage: pool_inventory [" DISCOVERY_DISTINCT_SHARES " [OFFLINE_ID...] --] "
              "PROGRAM [ARGUMENT...]\n",
              stderr);
        return 2;
    }
    const bool replace = text_equal(path_base(*words), path_base(DISCOVERY_PROGRAM));
    AUTO(StrList) command = {0};
    strlist_adopt(&command, replace ? path_installed(DISCOVERY_PROGRAM) : xstrdup(*words));
    if (replace && shares_flag.length)
        strlist_add(&command, buf_text(&shares_flag));
    while (*++words)
        strlist_add(&command, *words);
    execvp(command.items[0], command.items);
    perror(command.items[0]);
    return 127;
}
