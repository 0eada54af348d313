#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

#include "config/expand.h"
#include "config/statements.h"

static Macros *macros_from(const char *text)
{
    Macros *macros = macros_new();
    Error error;
    if (!statements_read_text(&(StatementReader){.macros = macros}, text, "f", &error))
        fail_msg("%s", error.message);
    return macros;
}

static unsigned assert_expands(Macros *macros, const char *text, const char *expected)
{
    AUTO(Buf) output = {0};
    Error error;
    unsigned live = 0;
    if (!expand_text(macros, text, &output, &live, &error))
        fail_msg("%s: %s", text, error.message);
    assert_string_equal(buf_text(&output), expected);
    return live;
}

static void assert_refused(Macros *macros, const char *text, const char *cause)
{
    AUTO(Buf) output = {0};
    Error error;
    assert_false(expand_text(macros, text, &output, NULL, &error));
    assert_contains(error.message, cause);
}

static const char samples[] = "N = 7\nSUM = 3*4+$(n)\nNAME = N\nEMPTY =\nWORDS = hello world\n"
                              "LIST = a, b ,c\nP = /a/b/file.tar.gz\nQUOTED = \"/a b/c d.txt\"\n"
                              "JOINED = strcat(\"a\",\"b\")\n";

TEST(references_and_functions_expand)
{
    static const char *const cases[][2] = {
        {"$(sum) $($(NAME)) [$(NOPE)]", "3*4+7 7 []"},
        {"$(N:1) $(EMPTY:2) $(NOPE:$(N)) $(NOPE:1e-3) $(NOPE:f(a:b))", "7 2 7 1e-3 f(a:b)"},
        {"$(DOLLAR)(N) $$(N) $$([N+$(N)]) $$$(N)", "$(N) $$(N) $$([N+7]) $$7"},
        {"$ ${N} $(date +%s) $((1+$(N))) $FOO($(N)) $(N",
         "$ ${N} $(date +%s) $((1+7)) $FOO(7) $(N"},
        {"$INT(SUM) $INT(N,%03d) $INT($(N)/2.0) $INT(max({1,2}),%lx%%)", "19 007 3 2%"},
        {"$REAL(N) $REAL(1/4.0) $REAL(N,%.2f) $REAL(N,%g)", "7 0.25 7.00 7.0"},
        {"$STRING(JOINED,%3s) $STRING(WORDS) $EVAL(JOINED) $EVAL(1<2)", " ab hello world ab true"},
        {"$SUBSTR(WORDS,2,3) $SUBSTR(WORDS,-3) $SUBSTR(WORDS,7,-1) [$SUBSTR(NOPE,0)]",
         "llo rld orl []"},
        {"[$SUBSTR(WORDS,99)] $SUBSTR(WORDS,-9223372036854775807,2)", "[] he"},
        {"$CHOICE(1,LIST) $CHOICE(2,$(LIST)) $CHOICE(N,0,1,2,3,4,5,6,$(NAME))", "b c N"},
        {"$Fp(P) $Fd(P) $Fdb(P) $Fn(P) $Fx(P) $Fxb(P)", "/a/b/ b/ b file.tar .gz gz"},
        {"$Fdddddd(P) $Fqn(QUOTED) $Fqa(QUOTED) $Fw(P)",
         "/a/b/ \"c d\" '/a b/c d.txt' \\a\\b\\file.tar.gz"},
        {"$BASENAME(P) $BASENAME(P,.tar.gz) $DIRNAME(P)", "file.tar.gz file /a/b/"},
    };
    OWNED(Macros) *macros = macros_from(samples);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(assert_expands(macros, cases[i][0], cases[i][1]), 0);
}

TEST(a_bad_call_is_named)
{
    static const char *const cases[][2] = {
        {"$INT(WORDS)", "$INT(WORDS): \"hello world\" is not a whole number"},
        {"$INT(1e30)", "not a whole number"},
        {"$INT(N,%s)", "not a format"},
        {"$INT(N,%d%n)", "not a format"},
        {"$INT(N,%99999999d)", "not a format"},
        {"$STRING(N,%*s)", "not a format"},
        {"$REAL(N,%)", "not a format"},
        {"$CHOICE(3,LIST)", "from 0 to 2"},
        {"$CHOICE(-1,a,b)", "no choice -1"},
        {"$CHOICE(0,NOPE)", "needs choices"},
        {"$CHOICE(0)", "needs choices"},
        {"$SUBSTR(WORDS)", "argument is missing"},
        {"$RANDOM_INTEGER(3,1)", "least value"},
        {"$RANDOM_INTEGER(1,3,0)", "step above 0"},
        {"$EVAL(1 +)", "$EVAL(1 +): "},
    };
    OWNED(Macros) *macros = macros_from(samples);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(macros, cases[i][0], cases[i][1]);
}

TEST(a_full_path_starts_at_the_initial_folder)
{
    assert_int_equal(chdir("/usr"), 0);
    OWNED(Macros) *plain = macros_from("x = a/b");
    assert_expands(plain, "$Ff(x)", "/usr/a/b");
    OWNED(Macros) *moved = macros_from("x = a/b\ny = run\ninitialdir = $Ff(y)");
    assert_expands(moved, "$Ff(x) $Ff(/c)", "/usr/run/a/b /c");
}

TEST(a_definition_builds_on_the_one_before)
{
    OWNED(Macros) *macros = macros_from("A = $(A:first) $(B)\nA = $(a) last $$(A)\nB = late\n"
                                        "F = /x/$(B).txt\nF = $Fn(F)\nC = 1\nC = $(Z:$(C))$INT(C)");
    assert_string_equal(macros_find(macros, "a")->value, "first $(B) last $$(A)");
    assert_expands(macros, "$(A)|$(F)|$(C)", "first late last $$(A)|late|11");
    AUTO(Buf) names = {0};
    for (const Macro *macro = NULL; (macro = macros_next(macros, macro));)
        buf_addf(&names, "%s:%d ", macro->name, macro->origin.line);
    assert_string_equal(buf_text(&names), "A:2 B:3 F:5 C:7 ");
}

TEST(literals_and_the_environment_stay_text)
{
    OWNED(Macros) *macros = macros_from("N = 7\nvia = <$(item)>");
    macros_set_literal(macros, "item", "$(N), $ENV(HOME)", 0);
    assert_expands(macros, "$(via) $CHOICE(0,$(item),x) $Fq(item)",
                   "<$(N), $ENV(HOME)> $(N), $ENV(HOME) \"$(N), $ENV(HOME)\"");
    assert_true(macros_define(macros, "item", "$(item) $(N)", (Origin){"f", 3}, NULL));
    assert_expands(macros, "$(item)", "$(N), $ENV(HOME) 7");

    setenv("SAMPLE", "$(N)", 1);
    unsetenv("ABSENT");
    assert_expands(macros, "$ENV(SAMPLE) $ENV(ABSENT) $ENV(ABSENT:$(N))", "$(N) UNDEFINED 7");
}

TEST(an_expansion_reports_what_may_change)
{
    OWNED(Macros) *macros = macros_from("out = $(name).$INT(step)\nname = job\nidle = 1");
    const uint64_t revision = macros_revision(macros);
    macros_set_literal(macros, "step", "3", 2);
    macros_set_literal(macros, "item", "", 4);
    assert_int_equal(macros_revision(macros), revision);
    assert_int_equal(assert_expands(macros, "$(name)", "job"), 0);
    assert_int_equal(assert_expands(macros, "$(out)", "job.3"), 2);
    assert_int_equal(assert_expands(macros, "$(item:none)$(step)", "none3"), 6);
    assert_int_equal(assert_expands(macros, "$RANDOM_INTEGER(5,6,2)", "5"), LIVE_RANDOM);
    assert_int_equal(assert_expands(macros, "$INT(random(1))", "0"), LIVE_RANDOM);
    assert_true(macros_find(macros, "name")->used);
    assert_false(macros_find(macros, "idle")->used);
}

TEST(a_random_choice_reaches_every_item)
{
    OWNED(Macros) *macros = macros_new();
    AUTO(Buf) drawn = {0};
    for (int i = 0; i < 200; i++)
        assert_true(
            expand_text(macros, "$RANDOM_CHOICE(a,b)$RANDOM_INTEGER(1,6,2)", &drawn, NULL, NULL));
    assert_int_equal(strspn(buf_text(&drawn), "ab135"), 400);
    for (const char *item = "ab135"; *item; item++)
        assert_non_null(strchr(buf_text(&drawn), *item));
}

TEST(a_circle_is_named)
{
    OWNED(Macros) *macros = macros_from("TOP = $(A)\nA = $(B)\nB = $INT(A)");
    assert_refused(macros, "$(TOP)", "circle: A (f:2) -> B (f:3) -> A");
}

static Macros *chain_of(int links, const char *first, int references)
{
    AUTO(Buf) text = {0};
    buf_addf(&text, "M0 = %s\n", first);
    for (int i = 1; i <= links; i++) {
        buf_addf(&text, "M%d = ", i);
        for (int j = 0; j < references; j++)
            buf_addf(&text, "$(M%d)", i - 1);
        buf_add(&text, "\n");
    }
    return macros_from(buf_text(&text));
}

TEST(expansion_has_limits)
{
    OWNED(Macros) *deep = chain_of(300, "x", 1);
    assert_expands(deep, "$(M150)", "x");
    assert_refused(deep, "$(M300)", "nested more than 200 deep");
    OWNED(Macros) *large = chain_of(40, "a value that is long enough to fill the memory first", 2);
    assert_refused(large, "$(M40)", "limit of 16 MB");
    OWNED(Macros) *empty = chain_of(40, "", 2);
    assert_refused(empty, "$(M40)", "steps");

    AUTO(Buf) unclosed = {0};
    for (int i = 0; i < 200000; i++)
        buf_add(&unclosed, "$(");
    assert_refused(empty, buf_text(&unclosed), "steps");
    Error error;
    assert_false(macros_define(empty, "X", buf_text(&unclosed), (Origin){"f", 1}, &error));
    assert_contains(error.message, "too much work");
}

TEST(a_value_cannot_double_for_ever)
{
    OWNED(Macros) *macros = macros_from("A = x");
    Error error;
    int doublings = 0;
    while (doublings < 40 && macros_define(macros, "A", "$(A)$(A)", (Origin){"f", 2}, &error))
        doublings++;
    assert_int_equal(doublings, 24);
    assert_string_equal(error.message, "A: the value passes the limit of 16 MB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(references_and_functions_expand),
        cmocka_unit_test(a_bad_call_is_named),
        cmocka_unit_test(a_full_path_starts_at_the_initial_folder),
        cmocka_unit_test(a_definition_builds_on_the_one_before),
        cmocka_unit_test(literals_and_the_environment_stay_text),
        cmocka_unit_test(an_expansion_reports_what_may_change),
        cmocka_unit_test(a_random_choice_reaches_every_item),
        cmocka_unit_test(a_circle_is_named),
        cmocka_unit_test(expansion_has_limits),
        cmocka_unit_test(a_value_cannot_double_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
