"""allot's ClassAds against HTCondor's classad2, for values and for every printed form.

ALLOT_TEST_EXPRESSIONS sets how many expressions are generated, and ALLOT_TEST_SEED which ones.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support import classad_generator

COUNT = int(os.environ.get("ALLOT_TEST_EXPRESSIONS", "20000"))
SEED = int(os.environ.get("ALLOT_TEST_SEED", "1"))
ORACLE = Path(classad_generator.__file__).with_name("classad_oracle.py")
# A zone with summer time, spelled so that it needs no zone files.
ZONE = "CST6CDT,M3.2.0,M11.1.0"


def answers(command, cases):
    lines = "".join("\t".join(case) + "\n" for case in cases)
    output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, encoding="utf-8",
                            env={**os.environ, "CONDOR_CONFIG": "ONLY_ENV", "TZ": ZONE},
                            check=True).stdout
    results = [json.loads(line) for line in output.splitlines()]
    assert len(results) == len(cases)
    return results


@pytest.fixture
def both(build, conda):
    """For each (MY, TARGET, expression): it, allot's answer and HTCondor's."""
    return lambda cases: list(zip(cases, answers([build / "tests/classad_driver"], cases),
                                  answers([conda / "bin/python", ORACLE], cases)))


def assert_agreement(results):
    wrong = sorted((r for r in results if r[1] != r[2]), key=lambda result: len(result[0][2]))
    report = "\n".join(f"{case}\n  allot:    {ours}\n  HTCondor: {theirs}"
                       for case, ours, theirs in wrong[:10])
    assert not wrong, f"{len(wrong)} of {len(results)} differ; the shortest:\n{report}"


def test_generated_expressions_evaluate_and_print_as_in_htcondor(both):
    generator = classad_generator.Generator(SEED)
    results = both([generator.case() for _ in range(COUNT)])
    assert_agreement(results)
    telling = [ours for _, ours, _ in results
               if ours["value"] not in ("error", "undefined", "refused")]
    assert len(telling) > COUNT / 2


def test_the_same_token_jumbles_are_expressions(both):
    generator = classad_generator.Generator(SEED)
    results = both([("[a = 3]", "", generator.jumble()) for _ in range(COUNT // 4)])
    assert_agreement(results)
    accepted = sum(ours["value"] != "refused" for _, ours, _ in results)
    assert len(results) / 10 < accepted < len(results) * 9 / 10


# The rows of docs/htcondor/classads.md: an expression, HTCondor's value, and allot's.
DIFFERENCES = [
    ("sum(TARGET.Items)", "1", "2"),
    ("evalInEachContext(v, TARGET.Cards)", "undefined", "{ 3 }"),
    ("countMatches(v, TARGET.Cards)", "0", "1"),
    ("..Count", "undefined", "refused"),
    ("9223372036854775808", "0", "refused"),
    ("floor(1e30)", "-9223372036854775808", "error"),
    ("pow(2, 64)", "-9223372036854775808", "error"),
    ("pow(-2, 3)", "-7", "-8"),
    ("-8 >>> 0", "0", "-8"),
    ("{1, 2}[4294967296]", "1", "error"),
    ("relTime(3e9)", 'relTime("--24855+-3:-14:-8")', 'relTime("34722+05:20:00")'),
    ('relTime("1:30")', "9.000000000000000E+01", 'relTime("01:30")'),
    ('relTime(strcat("1:", 30))', 'relTime("00")', 'relTime("01:30")'),
    ('absTime(strcat("2026-03-01", "Z"))', '"2026-03-01Z"', 'absTime("2026-03-01T00:00:00-00:00")'),
    ('formatTime(1782366400, "%Z")', '"CST"', '"CDT"'),
    ('stringListAvg("1,2")', "1", "1.500000000000000E+00"),
    ('stringListMax("-1,-2")', "0", "-1"),
    ('regexp("A", "a", "I")', "false", "true"),
    ('replaceAll("b*", "ab", "-")', "error", '"-a--"'),
    ('versioncmp("5", "2026")', "-3", "-1"),
    ('split("a") =?= {"a"}', "false", "error"),
    ('versionLT("a", "é")', "false", "true"),
    ("string({a.'b c'})", '"{ a.b c }"', "\"{ a.'b c' }\""),
    ("isError(random(0))", "error", "true"),
    ("size(unparse(Items))", "22", "9"),
    ('userHome("root")', '"/root"', "undefined"),
    ('listToArgs({"a"})', '"a"', "error"),
]


def test_each_documented_difference_is_as_documented(both):
    my = "[Count = 1; Items = {Count}]"
    target = "[Count = 2; Items = {Count}; Cards = {Card}; Card = [v = 3]]"
    results = both([(my, target, source) for source, _, _ in DIFFERENCES])
    assert [(case[2], theirs["value"], ours["value"])
            for case, ours, theirs in results] == DIFFERENCES
