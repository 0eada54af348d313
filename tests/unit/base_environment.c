#include "unit.h"

#include "base/buf.h"
#include "base/environment.h"
#include "base/words.h"

TEST(changes_apply_in_order)
{
    static const char *const cases[][3] = {
        {"A=1 B=2", "", "A=1 B=2"},
        {"", "A=1 B=2 A=3", "B=2 A=3"},
        {"A=1 AB=2 A=3 C=4", "A=5=6", "AB=2 C=4 A=5=6"},
        {"A=1 B=2", "A A=3 B=4 B Z", "A=3"},
        {"A=1", "A", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(StrList) environment = {0};
        AUTO(StrList) changes = {0};
        strlist_split(&environment, cases[i][0], " ");
        strlist_split(&changes, cases[i][1], " ");
        environment_apply(&environment, &changes);
        AUTO_FREE char *result = strlist_join(&environment, " ");
        assert_string_equal(result, cases[i][2]);
    }
}

/* The daemon reads a job's environment, and comparing each pair would stop it for minutes. */
TEST(a_huge_environment_is_read)
{
    enum { NAMES = 200000 };
    AUTO(Buf) text = {0};
    for (int i = 0; i <= NAMES; i++)
        buf_addf(&text, "V%d=%d ", i % NAMES, i);
    AUTO(StrList) environment = {0};
    assert_true(words_split_environment(buf_text(&text), WORDS_NEW, &environment, NULL));
    assert_int_equal(environment.count, NAMES);
    assert_string_equal(environment_get(&environment, "V0"), "200000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_apply_in_order),
        cmocka_unit_test(a_huge_environment_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
