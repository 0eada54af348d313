/* pool_inventory [--distinct-shares] PROGRAM [ARGUMENT...]
 *
 * Stands before a node's MACHINE_RESOURCE_INVENTORY_GPUs. If PROGRAM is a condor_gpu_discovery,
 * allot's runs in its place; any other runs as it is. HTCondor's configuration language cannot
 * replace one word of a knob, and the words after it fix the ids that the site's lists rely on. */
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "gpu/report.h"

int main(int argc, char **argv)
{
    const bool distinct = argc > 1 && text_equal(argv[1], DISCOVERY_DISTINCT_SHARES);
    const int first = 1 + distinct;
    if (argc <= first) {
        fputs("Usage: pool_inventory [" DISCOVERY_DISTINCT_SHARES "] PROGRAM [ARGUMENT...]\n",
              stderr);
        return 2;
    }
    const bool replace = text_equal(path_base(argv[first]), path_base(DISCOVERY_PROGRAM));
    AUTO(StrList) command = {0};
    strlist_adopt(&command, replace ? path_installed(DISCOVERY_PROGRAM) : xstrdup(argv[first]));
    if (replace && distinct)
        strlist_add(&command, DISCOVERY_DISTINCT_SHARES);
    for (int i = first + 1; i < argc; i++)
        strlist_add(&command, argv[i]);
    execvp(command.items[0], command.items);
    perror(command.items[0]);
    return 127;
}
