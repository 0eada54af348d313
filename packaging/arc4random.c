/* Debian's libevent archive calls these two, which glibc has had only since 2.36. */

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

void arc4random_buf(void *buf, size_t size)
{
    for (size_t filled = 0; filled < size;) {
        const ssize_t count = getrandom((char *)buf + filled, size - filled, 0);
        if (count >= 0)
            filled += (size_t)count;
        else if (errno != EINTR)
            abort();
    }
}

uint32_t arc4random(void)
{
    uint32_t value = 0;
    arc4random_buf(&value, sizeof value);
    return value;
}
