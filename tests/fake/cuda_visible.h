/* Which devices CUDA shows a process, and in what order. README.md lists the rules. */
#pragma once

#include "machine.h"

typedef struct {
    const Record **items;
    size_t count;
} Visible;

/* Applies CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER. False if a device is named twice. */
bool visible_resolve(const Machine *machine, Visible *visible);
void visible_clear(Visible *visible);
DEFINE_AUTO(Visible, visible_clear)
