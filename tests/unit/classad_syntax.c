#include "unit.h"

#include <float.h>
#include <math.h>

#include "classad/eval.h"

static void assert_reprinted(const char *text, Syntax from, Syntax to, const char *expected)
{
    Error error = {0};
    OWNED(Expr) *expr = expr_parse(text, from, &error);
    assert_string_equal(error.message, "");
    AUTO_FREE char *printed = expr_text(expr, to);
    assert_string_equal(printed, expected);
}

static void assert_refused(const char *text, const char *part)
{
    Error error = {0};
    assert_null(expr_parse(text, SYNTAX_OLD, &error));
    assert_contains(error.message, part);
}

TEST(expressions_print_with_htcondors_spacing)
{
    const char *text = "!a&&(b is 1.5||f(x,{1,-2})[0]>=[Long=TRUE;z=c?d:e].z?:'x y')";
    assert_reprinted(text, SYNTAX_NEW, SYNTAX_OLD,
                     " !a && (b =?= 1.5 || f(x,{ 1,-2 })[0] >= "
                     "[ z = c ? d : e; Long = true ].z ?: 'x y')");
    assert_reprinted("b =!= 1.5", SYNTAX_OLD, SYNTAX_NEW, "b isnt 1.500000000000000E+00");
    assert_reprinted("{0,9223372036854775807,-9223372036854775807,999999999999999.0,-3.0}",
                     SYNTAX_OLD, SYNTAX_OLD,
                     "{ 0,9223372036854775807,-9223372036854775807,999999999999999.0,-3.0 }");
    assert_reprinted("{2.0,1e20,0.1,-0.0}", SYNTAX_OLD, SYNTAX_OLD, "{ 2.0,1E+20,0.1,-0.0 }");
}

TEST(only_the_new_syntax_has_escapes)
{
    assert_reprinted("\"a\\n\\\\b\\\"c\"", SYNTAX_OLD, SYNTAX_NEW, "\"a\\\\n\\\\\\\\b\\\"c\"");
    assert_reprinted("\"C:\\\"", SYNTAX_OLD, SYNTAX_NEW, "\"C:\\\\\"");
    assert_reprinted("\"a\\t\\\\\\101\\\"\" \"b\"", SYNTAX_NEW, SYNTAX_OLD, "\"a\t\\A\\\"b\"");
    assert_null(expr_parse("\"a\\0\"", SYNTAX_NEW, NULL));
}

TEST(mistakes_are_named_with_their_place_and_fix)
{
    assert_refused("Arch = \"X\"", "at character 6, `= \"X\"`: = does not compare (try ==)");
    assert_refused("(a => 1)", "try >=");
    assert_refused("a > 1 # why", "a line of its own");
    assert_refused("a AND b", "try &&");
    assert_refused("Memory > 8GB", "takes no unit");
    assert_refused("Driver > 12.4.1", "put a version in quotes");
    assert_refused("Name == \"A100", "never closed (add \")");
    assert_refused("Name == \xe2\x80\x9c"
                   "A100",
                   "typographic");
    assert_refused("$(x) > 1", "macro");
    assert_refused("(a && b", "at the end: expected an operator or )");
    assert_refused("a &&", "at the end: expected a value");
    assert_refused("", "expected a value");
    assert_refused("two words", "put text in double quotes");
    assert_refused("[1, 2]", "a list is written {1, 2}");
    assert_refused("010", "cannot begin with 0");
    assert_refused("1.", "a digit must follow");
    assert_refused("9223372036854775808", "64 bits");
    assert_refused("a /* b", "never closed");
    assert_refused("relTime(\"soon\")", "not a time");
    assert_refused("a \x1b[2J", "`\\x1b[2J`");
}

static char *repeated(const char *before, const char *middle, const char *after, size_t count)
{
    Buf text = {0};
    for (size_t i = 0; i < count; i++)
        buf_add(&text, before);
    buf_add(&text, middle);
    for (size_t i = 0; i < count; i++)
        buf_add(&text, after);
    return buf_take(&text);
}

static void assert_survives_storage(Expr *expr)
{
    assert_non_null(expr);
    OWNED(Ad) *ad = ad_new();
    ad_set(ad, "odd 'name'\n", expr);
    AUTO_FREE char *stored = ad_encode(ad);
    assert_null(strchr(stored, '\n'));
    OWNED(Ad) *restored = ad_parse(stored, NULL);
    assert_non_null(restored);
    assert_true(ad_equal(ad, restored));
}

TEST(depth_has_a_limit_and_what_is_within_it_can_be_stored)
{
    static const struct {
        const char *before, *after;
        size_t most;
    } shapes[] = {
        {"(", ")", 500},   {"{", "}", 500},  {"[a=", "]", 500}, {"f(", ")", 500}, {"!", "", 500},
        {"a?b:", "", 500}, {"a?:", "", 500}, {"a||", "", 4000}, {"", ".a", 4000}, {"", "[0]", 4000},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        AUTO_FREE char *most = repeated(shapes[i].before, "x", shapes[i].after, shapes[i].most);
        AUTO_FREE char *more = repeated(shapes[i].before, "x", shapes[i].after, shapes[i].most + 1);
        Expr *expr = expr_parse(most, SYNTAX_OLD, NULL);
        assert_non_null(expr);
        assert_survives_storage(expr_and(expr, expr_bool(true)));
        assert_refused(more, "more than");
    }
}

TEST(storage_loses_nothing)
{
    char bytes[256] = {0};
    for (size_t i = 0; i < 255; i++)
        bytes[i] = (char)(i + 1);
    assert_survives_storage(expr_string(bytes));
    assert_survives_storage(expr_reference("true", bytes));
    assert_survives_storage(expr_int(INT64_MIN));
    const double reals[] = {0.1 + 0.2, -0.0, 1e15, DBL_MAX, 5e-324, INFINITY, -INFINITY, -NAN};
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        assert_survives_storage(expr_real(reals[i]));
    const char *texts[] = {"- 1",
                           "-1",
                           "1 - -1",
                           "1 .a",
                           "a || b ? : c",
                           "a || b ?: c",
                           "relTime(\"-0.001\")",
                           "absTime(\"0999-12-31Z\")",
                           "absTime(\"9999-99-99+99:99\")",
                           "absTime(\"2026-03-01T12:00:00+05:30\")"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_survives_storage(expr_parse(texts[i], SYNTAX_NEW, NULL));
}

TEST(equality_ignores_the_case_of_names_alone)
{
    static const struct {
        const char *a, *b;
        bool equal;
    } pairs[] = {
        {"My.a+F(1)", "MY.A + f(1)", true},
        {"[a=1;b=2]", "[B=2;a=1]", true},
        {"\"a\"", "\"A\"", false},
        {"1", "1.0", false},
        {"a+b", "a-b", false},
        {"[a=1]", "[a=1;b=2]", false},
        {"{1}", "{1,2}", false},
        {"f(1)", "g(1)", false},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        OWNED(Expr) *a = expr_parse(pairs[i].a, SYNTAX_NEW, NULL);
        OWNED(Expr) *b = expr_parse(pairs[i].b, SYNTAX_NEW, NULL);
        assert_int_equal(expr_equal(a, b), pairs[i].equal);
    }
}

TEST(clauses_join_and_split)
{
    OWNED(Expr) *whole = expr_and(expr_parse("(a && (b > 1)) && c", SYNTAX_OLD, NULL),
                                  expr_and(NULL, expr_parse("d || e && f", SYNTAX_OLD, NULL)));
    AUTO(Buf) text = {0};
    expr_print(whole, SYNTAX_OLD, &text);
    size_t count;
    AUTO_FREE const Expr **clauses = expr_clauses(whole, &count);
    for (size_t i = 0; i < count; i++) {
        buf_add(&text, "; ");
        expr_print(clauses[i], SYNTAX_OLD, &text);
    }
    assert_string_equal(buf_text(&text),
                        "(a && (b > 1)) && c && (d || e && f); a; b > 1; c; d || e && f");
}

static void note(ReferenceScope scope, const char *name, void *text)
{
    static const char *const prefixes[] = {"", "my:", "target:"};
    buf_addf(text, "%s%s ", prefixes[scope], name);
}

static void assert_reads(const char *source, const char *expected)
{
    OWNED(Expr) *expr = expr_parse(source, SYNTAX_OLD, NULL);
    AUTO(Buf) text = {0};
    const ExprInputs inputs = expr_references(expr, note, &text);
    buf_addf(&text, "%s%s%s", inputs.unknown_attributes ? "unknown" : "", inputs.time ? "time" : "",
             inputs.randomness ? "random" : "");
    assert_string_equal(buf_text(&text), expected);
}

TEST(references_cover_all_that_evaluation_can_read)
{
    assert_reads("a + MY.b + other.c + f({d.e})", "a my:b target:c d e ");
    assert_reads("countMatches(MY.Needs, TARGET.Cards)", "my:Needs target:Cards ");
    assert_reads("countMatches(TARGET.a > 1, Cards)", "a Cards ");
    assert_reads("eval(a)", "a unknown");
    assert_reads("TARGET[a]", "TARGET a unknown");
    assert_reads("CurrentTime", "CurrentTime time");
    assert_reads("time() + random(3)", "timerandom");
    assert_reads("formatTime(5)", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_print_with_htcondors_spacing),
        cmocka_unit_test(only_the_new_syntax_has_escapes),
        cmocka_unit_test(mistakes_are_named_with_their_place_and_fix),
        cmocka_unit_test(depth_has_a_limit_and_what_is_within_it_can_be_stored),
        cmocka_unit_test(storage_loses_nothing),
        cmocka_unit_test(equality_ignores_the_case_of_names_alone),
        cmocka_unit_test(clauses_join_and_split),
        cmocka_unit_test(references_cover_all_that_evaluation_can_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
