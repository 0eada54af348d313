/* allot-exec COMMAND [ARGUMENT...]: `allot exec` as one word, which is all that USER_JOB_WRAPPER
 * takes. It has no options, since every word is the job's. */
#include <stdio.h>

#include "pool/wrapper.h"

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("Usage: allot-exec COMMAND [ARGUMENT...]\n", stderr);
        return WRAPPER_FAILED;
    }
    return wrapper_exec(argv + 1);
}
