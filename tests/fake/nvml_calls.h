/* How each function of the fake NVML begins. */
#pragma once

#include "card.h"
#include "nvml_abi.h"

#define NO_INSTANCE 0xFFFFFFFFU

/* Whether the library is started and the driver answers. */
nvmlReturn_t nvml_enter(const char *function);
/* Finds the handle's record in the present description, and meets its faults. */
nvmlReturn_t nvml_enter_device(const char *function, nvmlDevice_t handle, bool slices_too,
                               const Record **device);
/* The same for a label every time, whatever changes in the description. */
nvmlDevice_t nvml_handle(const Record *device);
nvmlReturn_t nvml_copy_text(const char *text, char *buffer, unsigned size);
void nvml_fill_pci(const Record *card, nvmlPciInfo_t *pci);

#define OR_RETURN(call)                                                                            \
    do {                                                                                           \
        nvmlReturn_t result_ = (call);                                                             \
        if (result_ != NVML_SUCCESS)                                                               \
            return result_;                                                                        \
    } while (0)

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared. */
#define WITH_DEVICE(name, handle)                                                                  \
    const Record *name;                                                                            \
    OR_RETURN(nvml_enter_device(__func__, handle, true, &name))
/* As WITH_DEVICE, for the calls that refuse a MIG handle. */
#define WITH_CARD(name, handle)                                                                    \
    const Record *name;                                                                            \
    OR_RETURN(nvml_enter_device(__func__, handle, false, &name))
/* NOLINTEND(bugprone-macro-parentheses) */
