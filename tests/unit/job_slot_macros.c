#include "job_ads.h"

#include "job/slot_macros.h"
#include "job/words.h"

static Ad *expand(const char *name, const char *text, Error *error)
{
    OWNED(Ad) *job = job_with(""), *slot = gpu_slot();
    ad_set_string(job, name, text);
    Ad *expanded = slot_macros_expand(job, slot, 1000, error);
    assert_string_equal(ad_string(job, name, ""), text);
    return expanded;
}

TEST(each_form_expands)
{
    static const char *const cases[][2] = {
        {"a$$(AssignedGPUs)b$$(cpus)", "aGPU-b156e653b2"},
        {"$$(Nonesuch:a:b)$$(Nonesuch:)$$(Cpus:9)", "a:b2"},
        {"$$(ProcId:not the job's)", "not the job's"},
        {"$$([(Cpus + 1) * ProcId]).$$([TARGET.Memory]).$$([time()])", "9.2048.1000"},
        {"$$(DOLLARDOLLAR)(Cpus)", "$$(Cpus)"},
        {"$$([\"$$(Cpus\"]))", "$$(Cpus)"},
        {"$$ $(Cpus) $$(Cpus) $$(", "$$ $(Cpus) 2 $$("},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        OWNED(Ad) *expanded = expand("Out", cases[i][0], NULL);
        assert_string_equal(ad_string(expanded, "Out", "failed"), cases[i][1]);
    }
}

static void assert_words(const char *name, const char *text,
                         bool (*read)(const Ad *, StrList *, Error *), const char *expected)
{
    OWNED(Ad) *expanded = expand(name, text, NULL);
    AUTO(StrList) words = {0};
    assert_true(expanded && read(expanded, &words, NULL));
    AUTO_FREE char *joined = strlist_join(&words, "|");
    assert_string_equal(joined, expected);
}

TEST(a_value_stays_in_its_word)
{
    assert_words("Arguments", "'a b' -n=$$(GPUs_DeviceName) '' c", words_job_arguments,
                 "a b|-n=It's a \"card\" 2||c");
    assert_words("Args", "it's $$(GPUs_DeviceName)", words_job_arguments, "it's|It's a \"card\" 2");
    assert_words("Environment", "A=$$(GPUs_DeviceName) 'B=$$([Cpus + 1])'", words_job_environment,
                 "A=It's a \"card\" 2|B=3");
    assert_words("Env", "A=$$(Nonesuch:x y);B=2", words_job_environment, "A=x y|B=2");
}

TEST(an_argument_may_hold_blanks_or_vanish)
{
    assert_words("Args", "a $$([Cpus + 1])x$$([1 + 1]) b", words_job_arguments, "a|3x2|b");
    assert_words("Args", "$$(Nonesuch:)", words_job_arguments, "");
    assert_words("Args", "$$(Cpus) $$( never closed", words_job_arguments, "2|$$(|never|closed");
}

TEST(a_failure_names_the_macro)
{
    static const char *const cases[][2] = {
        {"$$(Nope)", "Cannot expand $$ expression (Nope): slot1_2@gpu.example.org has no Nope"},
        {"$$([Nope])", "([Nope]): its value is undefined"},
        {"$$([1 +])", "Cannot expand $$ expression ([1 +]): "},
        {"$$([])", "Cannot expand $$ expression ([]): "},
        {"$$()", "Cannot expand $$ expression (): "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error = {""};
        assert_null(expand("Args", cases[i][0], &error));
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(too_many_macros_are_refused)
{
    AUTO(Buf) text = {0};
    for (int i = 0; i < 10001; i++)
        buf_add(&text, "$$(Cpus)");
    Error error = {""};
    assert_null(expand("Out", buf_text(&text), &error));
    assert_contains(error.message, "may have 10000");
}

TEST(a_job_without_macros_is_itself)
{
    OWNED(Ad) *job = job_with("Out = \"$(x)\"\nLastHoldReason = \"try $$(Nope)\"");
    OWNED(Ad) *slot = gpu_slot(), *expanded = slot_macros_expand(job, slot, 0, NULL);
    assert_ptr_equal(expanded, job);
}

TEST(every_short_text_survives_escaping)
{
    static const char letters[] = "$()[]a";
    for (int number = 0; number < 6 * 6 * 6 * 6 * 6 * 6; number++) {
        char text[7] = "";
        for (int i = 0, rest = number; i < 6; i++, rest /= 6)
            text[i] = letters[rest % 6];
        AUTO_FREE char *escaped = slot_macros_escape(text);
        AUTO_FREE char *unescaped = slot_macros_unescape(escaped);
        assert_string_equal(unescaped, text);
        if (strstr(text, "$$"))
            assert_words("Arguments", escaped, words_job_arguments, text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_expands),
        cmocka_unit_test(a_value_stays_in_its_word),
        cmocka_unit_test(an_argument_may_hold_blanks_or_vanish),
        cmocka_unit_test(a_failure_names_the_macro),
        cmocka_unit_test(too_many_macros_are_refused),
        cmocka_unit_test(a_job_without_macros_is_itself),
        cmocka_unit_test(every_short_text_survives_escaping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
