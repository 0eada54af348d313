/* A configuration gives a machine or an error. */
#include "config/textfile.h"
#include "fuzz.h"
#include "launch/plan.h"
#include "sched/layout.h"

void fuzz_one(const Buf *input)
{
    Error error = {""};
    AUTO(Buf) text = {0};
    OWNED(Config) *config = textfile_decode(input, "config", &text, &error)
                                ? config_load(&(ConfigSource){.text = buf_text(&text)}, &error)
                                : NULL;
    OWNED(Ad) *host = ad_parse("[Machine = \"m\"; DetectedDisk = 1000000]", NULL);
    OWNED(Machine) *machine = config ? layout_machine(config, &(Inventory){host}, &error) : NULL;
    OWNED(LaunchSettings) *launch =
        machine ? launch_settings_load(config, machine, IDS_UUID, &error) : NULL;
    fuzz_require(launch || *error.message);
}
