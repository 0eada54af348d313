/* Who uses a device: the processes that the description lists, and those that hold a context of
 * the fake CUDA. A context is a locked file under state/, so it ends with its process. */
#pragma once

#include <sys/types.h>

#include "machine.h"

typedef enum { USE_COMPUTE = 1, USE_GRAPHICS = 2, USE_MPS = 4 } Use;

typedef struct {
    pid_t pid;
    unsigned uses;
    unsigned load;
    long long bytes; /* -1 where the driver cannot tell */
    const Record *device;
} User;

typedef struct {
    User *items;
    size_t count;
} Users;

/* Those of a slice, or of a card and all its slices. */
Users users_of(const Record *device);
void users_clear(Users *users);
DEFINE_AUTO(Users, users_clear)

/* The device's own `used` or `load`, plus its users'. */
unsigned long long users_bytes(const Record *device);
unsigned users_load(const Record *device);

typedef struct {
    int fd;
    char *path;
    pid_t owner;
    char label[64];
    unsigned load;
    long long bytes;
} Context;

/* Lists this process on the device, with the load in $FAKE_GPU_LOAD. */
bool context_open(Context *context, const Record *device);
bool context_add_bytes(Context *context, long long bytes);
void context_close(Context *context);
