#include "base/signals.h"

#include <signal.h>

#include "base/text.h"

#define NAMED(signal) [signal] = #signal

static const char *const names[] = {
    NAMED(SIGHUP),  NAMED(SIGINT),   NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),
    NAMED(SIGABRT), NAMED(SIGBUS),   NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1),
    NAMED(SIGSEGV), NAMED(SIGUSR2),  NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
    NAMED(SIGCHLD), NAMED(SIGCONT),  NAMED(SIGSTOP), NAMED(SIGTSTP), NAMED(SIGTTIN),
    NAMED(SIGTTOU), NAMED(SIGURG),   NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGVTALRM),
    NAMED(SIGPROF), NAMED(SIGWINCH), NAMED(SIGIO),
};

int signal_parse(const char *text)
{
    int64_t stated = 0;
    text_to_int(text, &stated);
    for (int number = 1; number < (int)COUNT_OF(names); number++)
        if (names[number] && (number == stated || text_equal_nocase(text, names[number])))
            return number;
    return 0;
}

const char *signal_name(int number)
{
    return number > 0 && number < (int)COUNT_OF(names) ? names[number] : NULL;
}
