/* Runs a test in a new, empty folder, with shorthands for the files in it. */
#pragma once

#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

static inline int enter_scratch(void **state)
{
    const char *parent = getenv("TMPDIR");
    *state = path_join(parent ? parent : "/tmp", "allot-unit-XXXXXX");
    return mkdtemp(*state) ? chdir(*state) : -1;
}

static inline int leave_scratch(void **state)
{
    AUTO_FREE char *folder = *state;
    return chdir("/") == 0 && tree_remove(folder, NULL) ? 0 : -1;
}

#define in_scratch(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

static inline void put_file(const char *path, const char *text)
{
    AUTO_FREE char *folder = path_parent(path);
    assert_true(folder_make(folder, 0755, NULL) &&
                file_write(path, text, strlen(text), 0644, NULL));
}

static inline void assert_file(const char *path, const char *expected)
{
    AUTO(Buf) content = {0};
    Error error;
    if (!file_read(path, &content, 1 << 24, &error))
        fail_msg("%s", error.message);
    assert_string_equal(buf_text(&content), expected);
}

/* The names in the folder, sorted, with blanks between them. */
static inline void assert_folder(const char *path, const char *expected)
{
    AUTO(StrList) names = {0};
    assert_true(folder_list(path, &names, NULL));
    AUTO_FREE char *joined = strlist_join(&names, " ");
    assert_string_equal(joined, expected);
}
