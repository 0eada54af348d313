#include "unit.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"

enum { FEW_DESCRIPTORS = 32 };

static char program[] = "/bin/echo";
static char *const command[] = {program, NULL};

TEST(a_child_that_has_ended_is_in_time_however_late_the_wait)
{
    Spawn spawn = spawn_of(command);
    spawn.fds[STDOUT_FILENO] = -1;
    const pid_t child = process_spawn(&spawn, NULL);
    siginfo_t ended;
    assert_int_equal(waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT), 0);
    int status = -1;
    assert_true(process_wait_until(child, clock_ms() - 1, &status, NULL));
    assert_int_equal(status, 0);
}

/* Whether the check holds in a process that can open just `spare` more descriptors. */
static bool holds_with_spare(int spare, bool (*check)(void))
{
    const pid_t child = fork();
    if (child != 0)
        return process_wait(child) == 0;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){FEW_DESCRIPTORS, FEW_DESCRIPTORS});
    while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0)
        continue;
    for (int fd = FEW_DESCRIPTORS - spare; fd < FEW_DESCRIPTORS; fd++)
        close(fd);
    _exit(!check());
}

static bool captures_all_or_says_why(void)
{
    AUTO(Buf) output = {0};
    Error error;
    if (process_capture(command, &output, 10, NO_DEADLINE, &error))
        return output.length == 1;
    return strstr(error.message, "Too many open files");
}

TEST(want_of_descriptors_never_sends_output_nowhere)
{
    for (int spare = 0; spare < 8; spare++)
        assert_true(holds_with_spare(spare, captures_all_or_says_why));
}

static bool closes_from_ten(void)
{
    process_close_from(10);
    return fcntl(9, F_GETFD) >= 0 && fcntl(10, F_GETFD) < 0 &&
           fcntl(FEW_DESCRIPTORS - 2, F_GETFD) < 0;
}

TEST(descriptors_are_closed_even_if_they_cannot_be_listed)
{
    assert_true(holds_with_spare(1, closes_from_ten));
    assert_true(holds_with_spare(0, closes_from_ten));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_that_has_ended_is_in_time_however_late_the_wait),
        cmocka_unit_test(want_of_descriptors_never_sends_output_nowhere),
        cmocka_unit_test(descriptors_are_closed_even_if_they_cannot_be_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
