#include "gpu/cuda_api.h"

static const struct {
    CudaStatus status;
    LibraryState state;
    const char *meaning;
} failures[] = {
    {CUDA_E_NO_DEVICE, LIBRARY_ABSENT, "it sees no GPU"},
    {CUDA_E_STUB_LIBRARY, LIBRARY_BROKEN,
     "libcuda.so.1 is the toolkit's stub: take its folder out of LD_LIBRARY_PATH"},
    {CUDA_E_OPERATING_SYSTEM, LIBRARY_BROKEN, "the operating system blocks access to the devices"},
    {CUDA_E_DRIVER_MISMATCH, LIBRARY_BROKEN,
     "driver/library version mismatch, as after an upgrade: reload the driver or reboot"},
    {CUDA_E_COMPAT_NOT_SUPPORTED, LIBRARY_BROKEN,
     "libcuda.so.1 is a forward-compatibility library that these cards do not support"},
};

LibraryState cuda_open(Cuda *cuda, Error *error)
{
#define SYMBOL(member, symbol, ...) {#symbol, offsetof(Cuda, member)},
    static const LibrarySymbol symbols[] = {CUDA_FUNCTIONS(SYMBOL)};
    const LibraryState state =
        library_open("libcuda.so.1", symbols, COUNT_OF(symbols), cuda, error);
    if (state != LIBRARY_READY)
        return state;
    const CudaStatus status = CUDA_CALL(cuda, init, 0);
    if (status == CUDA_OK)
        return LIBRARY_READY;
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        if (failures[i].status == status) {
            error_set(error, "CUDA cannot start: %s (CUDA error %d)", failures[i].meaning, status);
            return failures[i].state;
        }
    }
    error_set(error, "CUDA cannot start (CUDA error %d)", status);
    return LIBRARY_BROKEN;
}
