#include "scratch.h"

#include <errno.h>

#include "base/files.h"
#include "shepherd/run_folder.h"

TEST(a_revoked_run_cannot_start_and_a_started_one_cannot_be_revoked)
{
    AUTO_CLOSE int revoked = run_folder_make("revoked", NULL);
    AUTO_CLOSE int started = run_folder_make("started", NULL);
    assert_true(run_folder_revoke("revoked"));
    assert_false(run_folder_write_start("revoked", (ProcessId){7, 8}, NULL));

    ProcessId job, shepherd;
    assert_false(run_folder_read_start("started", &job, &shepherd));
    assert_true(run_folder_write_start("started", (ProcessId){7, 8}, NULL));
    assert_false(run_folder_revoke("started"));
    assert_true(run_folder_read_start("started", &job, &shepherd));
    assert_int_equal(job.pid, getpid());
    assert_int_equal(shepherd.born, 8);
}

TEST(an_exit_record_that_was_cut_short_is_none_and_is_written_again)
{
    AUTO_CLOSE int control = run_folder_make("run", NULL);
    RunEnd end = {.ran = true, .wait_status = 256};
    assert_true(run_folder_write_end("run", &end));
    assert_int_equal(truncate("run/exit", 20), 0);
    assert_false(run_folder_read_end("run", &(RunEnd){0}));

    assert_true(run_folder_write_end("run", &end));
    end = (RunEnd){0};
    assert_true(run_folder_read_end("run", &end));
    assert_int_equal(end.wait_status, 256);
}

TEST(the_exit_record_takes_the_place_of_the_start_record_but_follows_no_link)
{
    AUTO_CLOSE int plain = run_folder_make("plain", NULL);
    AUTO_CLOSE int linked = run_folder_make("linked", NULL);
    assert_true(run_folder_write_start("plain", (ProcessId){7, 8}, NULL));
    assert_true(file_write("precious", "", 0, 0600, NULL));
    assert_int_equal(symlink("../precious", "linked/started"), 0);

    static const char *const folders[] = {"plain", "linked"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        RunEnd end = {0};
        assert_true(run_folder_write_end(folders[i], &(RunEnd){.ran = true, .wait_status = 256}));
        assert_true(run_folder_read_end(folders[i], &end));
        assert_int_equal(end.wait_status, 256);
    }
    AUTO(Buf) kept = {0};
    assert_true(file_read("precious", &kept, 1000, NULL));
    assert_int_equal(kept.length, 0);
    assert_int_equal(access("plain/started", F_OK), -1);

    assert_int_equal(truncate("plain/exit", 20), 0);
    assert_true(run_folder_read_start("plain", &(ProcessId){0}, &(ProcessId){0}));
    assert_false(run_folder_revoke("plain"));
}

TEST(the_fifo_opens_only_while_its_shepherd_lives)
{
    int control = run_folder_make("run", NULL);
    AUTO_CLOSE int writer = run_folder_open_control("run");
    assert_true(writer >= 0);
    fd_close(&control);
    assert_int_equal(run_folder_open_control("run"), -1);
    assert_int_equal(errno, ENXIO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(a_revoked_run_cannot_start_and_a_started_one_cannot_be_revoked),
        in_scratch(an_exit_record_that_was_cut_short_is_none_and_is_written_again),
        in_scratch(the_exit_record_takes_the_place_of_the_start_record_but_follows_no_link),
        in_scratch(the_fifo_opens_only_while_its_shepherd_lives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
