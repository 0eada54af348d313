#include "scratch.h"

#include <sys/resource.h>
#include <sys/stat.h>

TEST(a_tree_deeper_than_the_limit_on_descriptors_is_removed)
{
    put_file("kept/file", "text");
    for (int depth = 0; depth < 300; depth++) {
        assert_true(mkdir("deep", 0700) == 0 && chdir("deep") == 0);
        assert_int_equal(symlink(*state, "link"), 0);
        assert_int_equal(chmod("..", depth ? 0500 : 0700), 0);
    }
    assert_int_equal(chdir(*state), 0);

    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){128, usual.rlim_max});
    const bool removed = tree_remove("deep", NULL);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_true(removed);
    assert_folder(".", "kept");
    assert_file("kept/file", "text");
}

TEST(a_leftover_draft_lends_a_new_file_neither_its_mode_nor_its_target)
{
    put_file("other", "old");
    AUTO_FREE char *draft = xasprintf("file.%d.new", (int)getpid());
    assert_int_equal(symlink("other", draft), 0);
    assert_true(file_replace("file", "new", 3, 0600, NULL));
    assert_file("other", "old");
    assert_file("file", "new");
    struct stat status;
    assert_int_equal(lstat("file", &status), 0);
    assert_int_equal(status.st_mode, S_IFREG | 0600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(a_tree_deeper_than_the_limit_on_descriptors_is_removed),
        in_scratch(a_leftover_draft_lends_a_new_file_neither_its_mode_nor_its_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
