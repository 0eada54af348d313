#include "unit.h"

#include "base/quantity.h"

static int64_t megabytes(const char *text, SizeStyle style)
{
    int64_t size;
    return quantity_size(text, style, MIB, &size) ? size : -1;
}

static int64_t seconds(const char *text)
{
    int64_t duration;
    return quantity_duration(text, &duration) ? duration : -1;
}

TEST(sizes_round_up)
{
    assert_int_equal(megabytes("3.8G", SIZE_HTCONDOR), 3892);
    assert_int_equal(megabytes("8 gb", SIZE_HTCONDOR), 8192);
    assert_int_equal(megabytes("1k", SIZE_HTCONDOR), 1);
    assert_int_equal(megabytes("1.5", SIZE_HTCONDOR), 2);
    assert_int_equal(megabytes("2TiB", SIZE_WITH_UNIT), 2 << 20);
}

TEST(what_is_no_size)
{
    static const char *const texts[] = {"",     "G",    "-1G",  "8",
                                        "8GiG", "1e3M", "1..G", "99999999999999999999999T"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(megabytes(texts[i], SIZE_WITH_UNIT), -1);
    assert_int_equal(megabytes("8GiB", SIZE_HTCONDOR), -1);
}

TEST(durations_need_units)
{
    assert_int_equal(seconds("90s"), 90);
    assert_int_equal(seconds("1h 30min"), 5400);
    assert_int_equal(seconds("1.1h"), 3960);
    assert_int_equal(seconds("2 days"), 172800);
    assert_int_equal(seconds("90"), -1);
    assert_int_equal(seconds("1h30"), -1);
    assert_int_equal(seconds("5ms"), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_round_up),
        cmocka_unit_test(what_is_no_size),
        cmocka_unit_test(durations_need_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
