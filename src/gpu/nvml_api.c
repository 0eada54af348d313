#include "gpu/nvml_api.h"

static const struct {
    NvmlStatus status;
    bool fatal;
    const char *meaning;
} meanings[] = {
    {NVML_E_NOT_SUPPORTED, false, "not supported"},
    {NVML_E_NO_PERMISSION, false, "no permission to use it: check the modes of /dev/nvidia*"},
    {NVML_E_INSUFFICIENT_POWER, true, "its power cables are not attached"},
    {NVML_E_DRIVER_NOT_LOADED, true, "the kernel driver is not loaded: try `modprobe nvidia`"},
    {NVML_E_TIMEOUT, false, "the driver timed out"},
    {NVML_E_IRQ_ISSUE, true, "the kernel found a fault with its interrupts"},
    {NVML_E_FUNCTION_NOT_FOUND, false, "this driver lacks the function"},
    {NVML_E_GPU_IS_LOST, true, "the GPU is lost (it fell off the bus): reset it or reboot"},
    {NVML_E_RESET_REQUIRED, true, "the GPU needs a reset: try `nvidia-smi --gpu-reset`"},
    {NVML_E_OPERATING_SYSTEM, false, "the operating system blocks access to the device"},
    {NVML_E_LIB_RM_VERSION_MISMATCH, true,
     "driver/library version mismatch, as after an upgrade: reload the driver or reboot"},
    {NVML_E_GPU_NOT_FOUND, false, "the driver found no GPU"},
};

char *nvml_explain(NvmlStatus status)
{
    const char *meaning = "the driver reports a failure";
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].status == status)
            meaning = meanings[i].meaning;
    return xasprintf("%s (NVML error %d)", meaning, (int)status);
}

bool nvml_is_fatal(NvmlStatus status)
{
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].status == status)
            return meanings[i].fatal;
    return false;
}

LibraryState nvml_open(Nvml *nvml, Error *error)
{
#define SYMBOL(member, symbol, ...) {#symbol, offsetof(Nvml, member)},
    static const LibrarySymbol symbols[] = {NVML_FUNCTIONS(SYMBOL)};
    const LibraryState state =
        library_open("libnvidia-ml.so.1", symbols, COUNT_OF(symbols), nvml, error);
    if (state != LIBRARY_READY)
        return state;
    const NvmlStatus status = nvml->init ? nvml->init() : NVML_E_FUNCTION_NOT_FOUND;
    if (status == NVML_OK)
        return LIBRARY_READY;
    AUTO_FREE char *cause = nvml_explain(status);
    error_set(error, "NVML cannot start: %s", cause);
    return status == NVML_E_GPU_NOT_FOUND ? LIBRARY_ABSENT : LIBRARY_BROKEN;
}
