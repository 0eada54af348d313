"""Help, suggestions and man pages, for every command that `allot --help` lists."""

import re
import subprocess

import pytest


def callers(allot):
    """Every way to call a command, as the words before its arguments."""
    links = (allot.prefix / "libexec/allot/condor").iterdir()
    return allot.commands() + [link.name for link in links if link.is_symlink()]


def options(help_text):
    return re.findall(r"^  (?:-\w, )?(--?[a-z][a-z-]*)", help_text, re.MULTILINE)


def test_each_help_has_an_example_and_fits_a_terminal(allot):
    for name in callers(allot):
        text = allot(name, "--help").stdout
        called = name if name.startswith("condor_") else f"allot {name}"
        explanation, examples = re.split(r"\nExamples?:\n", text)
        assert explanation.startswith(f"Usage: {called}")
        assert called in examples
        assert not [line for line in explanation.splitlines() if len(line) > 80]
        assert name.startswith("condor_") or allot("help", name).stdout == text
    text = allot("--help").stdout
    assert "\nExample" in text and max(map(len, text.splitlines())) <= 80
    assert allot("help", "--help").stdout == text
    assert not allot.daemon_pid


def test_each_mistyped_command_suggests_the_right_one(allot):
    for name in allot.commands():
        assert f"did you mean `allot {name}`?" in allot(name + name[-1], status=1).stderr


def test_each_mistyped_option_suggests_the_right_one(allot):
    for name in allot.commands() + ["condor_q", "condor_wait"]:
        for option in options(allot(name, "--help").stdout) + ["--help"]:
            result = allot(name, option + option[-1], status=None)
            meant = option.lstrip("-")
            assert result.returncode, result
            assert re.search(rf"(mean|try) --?{meant}\??\)", result.stderr), result
    assert not allot.daemon_pid


@pytest.mark.parametrize("typed, advice", [
    ("sumbit", "did you mean `allot submit`?"),
    ("hist", "did you mean `allot history`?"),
    ("cancel", "did you mean `allot rm`?"),
    ("condor_q", "did you mean `allot q`?"),
    ("--verison", "did you mean `allot --version`?"),
    ("sleep", "`allot run sleep` runs it on a GPU"),
    ("-g", "options follow a command"),
    ("zzz\x1b", '"zzz\\x1b" (see `allot --help`)'),
])
def test_a_wrong_first_word_gets_advice(allot, typed, advice):
    result = subprocess.run(["allot", typed], env=allot.environment, capture_output=True, text=True)
    assert result.returncode == 1 and advice in result.stderr


def render(prefix, *page):
    result = subprocess.run(
        ["man", "--warnings=w", "--no-hyphenation", "--no-justification", *page],
        env={"PATH": "/usr/bin:/bin", "MANPATH": prefix / "share/man", "MANWIDTH": "80",
             "LC_ALL": "C.UTF-8"},
        capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, ""), page
    return "".join(result.stdout.split())


def test_each_man_page_renders_and_says_all_that_help_does(allot):
    index = render(allot.prefix, "allot")
    for name in allot.commands() + ["condor_wait"]:
        assert f"allot-{name}(1)" in index
        page = render(allot.prefix, f"allot-{name}")
        for line in allot(name, "--help").stdout.replace("`", "").splitlines():
            assert "".join(re.sub(r"^(Usage|Options|Examples?):", "", line).split()) in page


def test_the_configurations_man_page_has_every_knob(allot):
    page = render(allot.prefix, "5", "allot-config")
    knobs = re.findall(r"^[A-Z]\S+", allot("config", "--all").stdout, re.MULTILINE)
    assert len(knobs) > 40 and all(knob in page for knob in knobs)
