#include "daemon/gpus/host.h"

#include <stdio.h>
#include <sys/statvfs.h>

#include "base/text.h"
#include "config/statements.h"
#include "launch/container_runtime.h"

static const struct {
    const char *attribute;
    const char *knob;
    bool is_number;
} from_config[] = {
    {"Machine", "FULL_HOSTNAME"},
    {"UidDomain", "UID_DOMAIN"},
    {"FileSystemDomain", "FILESYSTEM_DOMAIN"},
    {"Arch", "ARCH"},
    {"OpSys", "OPSYS"},
    {"OpSysAndVer", "OPSYSANDVER"},
    {"OpSysLegacy", "OPSYSLEGACY"},
    {"OpSysLongName", "OPSYSLONGNAME"},
    {"OpSysName", "OPSYSNAME"},
    {"OpSysShortName", "OPSYSSHORTNAME"},
    {"OpSysMajorVer", "OPSYSMAJORVER", true},
    {"OpSysVer", "OPSYSVER", true},
    {"DetectedCpus", "DETECTED_CPUS", true},
    {"DetectedMemory", "DETECTED_MEMORY", true},
};

static bool add_from_config(Ad *ad, const Config *config, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(from_config); i++) {
        AUTO_FREE char *text = NULL;
        int64_t number;
        if (!config_string(config, from_config[i].knob, &text, error))
            return false;
        if (text && !from_config[i].is_number)
            ad_set_string(ad, from_config[i].attribute, text);
        else if (text && text_to_int(text, &number))
            ad_set_int(ad, from_config[i].attribute, number);
    }
    return true;
}

/* Those of the first x86 processor. Not by the compiler's own test, which every command would run
 * as it loads, and which is slow in a virtual machine. */
static void read_processor_flags(StrList *flags)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; file && !flags->count && getline(&line, &room, file) > 0;)
        if (text_after(line, "flags"))
            strlist_split(flags, line, TEXT_BLANKS);
    if (file)
        fclose(file);
}

static void add_processor(Ad *ad)
{
    static const char *const features[] = {"ssse3", "sse4_1",  "sse4_2",  "avx",
                                           "avx2",  "avx512f", "avx512dq"};
    AUTO(StrList) flags = {0};
    read_processor_flags(&flags);
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        AUTO_FREE char *attribute = text_concat("has_", features[i], "");
        if (strlist_contains(&flags, features[i]))
            ad_set_bool(ad, attribute, true);
    }
    if (flags.count)
        ad_set_string(ad, "Microarch",
                      ad_get(ad, "has_avx512dq") ? "x86_64-v4"
                      : ad_get(ad, "has_avx2")   ? "x86_64-v3"
                      : ad_get(ad, "has_sse4_2") ? "x86_64-v2"
                                                 : "x86_64-v1");
}

int64_t host_free_disk_kb(const Config *config, const char *state_folder, Error *error)
{
    AUTO_FREE char *execute = NULL;
    if (!config_string(config, "EXECUTE", &execute, error))
        return -1;
    /* A site's file may name a folder that is made only when a job needs it. */
    struct statvfs disk = {0};
    if (!execute || statvfs(execute, &disk) < 0)
        statvfs(state_folder, &disk);
    return (int64_t)(disk.f_bavail * disk.f_frsize / 1024);
}

static bool add_disk(Ad *ad, const Config *config, const char *state_folder, Error *error)
{
    const int64_t free_kb = host_free_disk_kb(config, state_folder, error);
    ad_set_int(ad, "DetectedDisk", free_kb);
    return free_kb >= 0;
}

Ad *host_describe(const Config *config, const char *state_folder, Error *error)
{
    static const char *const abilities[] = {"HasFileTransfer", "HasSelfCheckpointTransfers",
                                            "HasPerFileEncryption"};
    OWNED(Ad) *ad = ad_new();
    ad_set_string(ad, "MyType", "Machine");
    ad_set_string(ad, "TargetType", "Job");
    ad_set_string(ad, "CondorVersion",
                  "$CondorVersion: " HTCONDOR_VERSION " allot " ALLOT_VERSION " $");
    ad_set_string(ad, "HasFileTransferPluginMethods", "file,http,https");
    for (size_t i = 0; i < COUNT_OF(abilities); i++)
        ad_set_bool(ad, abilities[i], true);
    add_processor(ad);
    return add_from_config(ad, config, error) && add_disk(ad, config, state_folder, error) &&
                   runtimes_advertise(config, ad, error)
               ? TAKE(ad)
               : NULL;
}
