#include "base/stack.h"

#include <sys/auxv.h>
#include <sys/resource.h>

/* Also stands for no limit. */
enum { LARGEST_STACK = 1 << 30 };

static size_t reserve;
static uintptr_t reserve_start;

size_t stack_reserve(void)
{
    if (reserve)
        return reserve;
    struct rlimit limit = {RLIM_INFINITY};
    getrlimit(RLIMIT_STACK, &limit);
    const size_t size = limit.rlim_cur < LARGEST_STACK ? limit.rlim_cur : LARGEST_STACK;
    reserve = size / 4;
    /* The kernel puts the program's name at the very top, though an emulator may not. */
    const uintptr_t name = getauxval(AT_EXECFN), here = (uintptr_t)__builtin_frame_address(0);
    reserve_start = (name - here < size ? name : here) - size + reserve;
    return reserve;
}

bool stack_is_low(void)
{
    stack_reserve();
    return (uintptr_t)__builtin_frame_address(0) < reserve_start;
}
