"""`allot top`, in tmux."""

import os
import re
import signal

import pytest

from support.allot import HELD, REMOVED, RUNNING, eventually, process_state
from support.tmux import Screen

QUICK = "ALLOT_HEALTH_INTERVAL = 0.2"
TOP = ("stty -g >before; sh -c 'echo $$ >pid; exec allot top'; status=$?; stty -g >after; "
       "echo status $status")


@pytest.fixture
def top():
    """Shows `allot top` to that user, once it has drawn its first screen."""
    screens = []

    def start(allot, command=TOP, first="^q quit", **options):
        screens.append(Screen(allot, command, **options))
        screens[-1].shows(first)
        return screens[-1]

    yield start
    for screen in screens:
        screen.close()


def selects(screen, job):
    screen.shows(rf"^(\x1b\[[\d;]+m)*\x1b\[(\d+;)*7m(\x1b\[[\d;]+m)*{re.escape(job)} ", "-e")


def never_runs(allot, *options):
    return allot.submit("true", options=["-g", "9", *options])


def assert_restored(screen, allot, status):
    screen.shows(f"^status {status}$")
    assert allot.read("before") == allot.read("after")
    flags = ("alternate_on", "keypad_cursor_flag", "cursor_flag")
    assert [screen.property(flag) for flag in flags] == ["0", "0", "1"]


def test_it_is_the_overview_kept_up_to_date_with_graphs(allot_on, top):
    allot = allot_on("a", "b", config=QUICK)
    screen = top(allot)
    screen.shows(r"^0 GPU-\w+ [▁ ]+▁ {0,9}▁$")
    job = allot.submit("sh", "-c", f"{allot.cuda_sees} --hold 24000 --load 100")
    shown = screen.shows(rf"^0 .* 23\.4/23\.4G  █+ 100% .*busy +\S+ {job}\n(.*\n)*"
                         r"0 GPU-\w+ [▁-█ ]+█$")
    assert shown.splitlines()[1:6] == allot(env={"LANG": "C.UTF-8"}).stdout.splitlines()[:5]

    screen.resize(100, 12)
    screen.shows(r"^0 .*23\.4G .*▁.*█ 100%.*\n1 .*G [▁ ]+▁ +0%.*\n\nRUNNING")
    screen.press("q")
    assert_restored(screen, allot, 0)


def test_why_and_removal_act_on_the_selected_row(allot, top):
    running = allot.submit(*allot.gate().words)
    allot.reaches(running, RUNNING)
    waiting = never_runs(allot)
    allot.submit_text("executable = /bin/true\nhold = true\nqueue 30")
    screen = top(allot)
    selects(screen, running)
    screen.press("Down", "w")
    assert "`allot rm 2.0`" in screen.shows("^Job 2.0 is waiting: needs 9 GPUs")
    screen.press("q", "x")
    screen.shows(r"^Remove job 2\.0\? \(y/n\)")
    screen.press("Enter")
    screen.shows("^Nothing was removed")
    assert len(allot.ads("q")) == 32

    screen.press("x", "y")
    screen.shows("^Removed job 2.0")
    assert "via allot top" in allot.reaches(waiting, REMOVED)["RemoveReason"]
    selects(screen, "3.0-29")
    screen.press("x")
    screen.shows(r"^Remove 30 jobs, 3\.0-29\?")
    allot("release", "3.7")
    allot("wait", "3.7")
    screen.press("y")
    screen.shows("^Removed 29 jobs of 3.0-29")
    assert allot("q", "-af:j", "JobStatus").stdout.split() == [running, str(RUNNING)]


def test_a_question_is_about_its_job_though_that_leaves_meanwhile(allot, top):
    first, second = never_runs(allot), never_runs(allot)
    screen = top(allot)
    screen.press("x")
    screen.shows("^Remove job 1.0")
    allot("rm", first)
    selects(screen, second)
    screen.press("y")
    screen.shows("^Nothing of 1.0 was left to remove")
    assert len(allot.ads("q")) == 1


def test_output_is_followed_scrolled_and_kept_after_the_end(allot, top):
    gates = [allot.gate(), allot.gate()]
    allot.submit("sh", "-c", f"seq 100000; {gates[0].command}; echo later; echo oh >&2; "
                             f"{gates[1].command}; exit 3")
    screen = top(allot, first="^RUNNING")
    screen.press("Enter")
    screen.shows(r"^stdout of job 1\.0, which is running\n(.*\n)*100000\nq back")
    screen.press("Up")
    screen.shows(r"not following.*\n(.*\n)*99999\nq back")
    screen.press("Home")
    screen.shows(r"`allot logs 1\.0` has what came before\.\)\n\d{5}\n")
    gates[0].open()
    screen.press("f")
    screen.shows(r"Tab for stderr.*\n(.*\n)*100000\nlater\nq back")
    screen.press("Tab")
    gates[1].open()
    screen.shows(r"^stderr of job 1\.0.*exited with status 3\noh$")
    screen.press("Escape")
    screen.shows("No jobs")


def test_a_sweep_opens_with_its_queued_and_ended_jobs(allot, top):
    gate = allot.gate()
    allot.script("job", f'echo "step $1"; [ $1 != 1 ] || exit 3; [ $1 = 0 ] || {gate.command}')
    allot("submit", "-g", "4", "-queue", "n from seq 0 39 |", "--", "./job", "$(n)")
    allot.reaches("1.2", RUNNING)
    screen = top(allot)
    screen.press("Down", "Enter")
    screen.shows(r"^Sweep 1  40 jobs: 1 succeeded, 1 failed, 1 running, 37 waiting\njob \.\.\.\n"
                 r"JOB +n +STATE.*\n1\.0 +0 +succeeded .* step 0\n1\.1 +1 +failed .* step 1\n"
                 r"1\.2 +2 +running .* step 2\n(.*\n)*1\.3: waits for .*\n(.*\n)*.*more below")
    selects(screen, "1.3")
    screen.press("End", "x")
    screen.shows(r"^1\.39 +39 +waiting(.*\n)*Remove job 1\.39\?")
    screen.press("y", "f")
    screen.shows(r"only failures.*\n.*\nJOB.*\n1\.1 .*\n1\.39 +39 +removed.*\n\n")
    screen.press("Home", "Enter")
    screen.shows(r"^stdout of job 1\.1, which exited with status 3\nstep 1$")
    screen.press("q", "f")
    gate.open()
    screen.shows("^Sweep 1  40 jobs: 38 succeeded, 1 failed, 1 removed")
    selects(screen, "1.1")
    for columns, lines in ((1, 1), (30, 4), (80, 24)):
        screen.resize(columns, lines)
        screen.press("End", "PPage", "Home")
    screen.press("q")
    screen.shows("No jobs")


def test_ended_jobs_are_reached_from_an_empty_queue(allot, top):
    screen = top(allot)
    screen.press("e")
    screen.shows("^No job has ended")
    allot("submit", "-queue", "code in 0,5", "--", "sh", "-c", "echo left $(code); exit $(code)")
    allot("wait", "1", status=1)
    allot("wait", allot.submit("echo", "alone"))
    screen.shows(r"^Ended  3 jobs: 2 succeeded, 1 failed\n\nJOB +COMMAND.*\n2\.0 +echo alone ")
    screen.press("f", "x")
    screen.shows(r"^1\.1 +code=5 sh .* failed .* left 5\n(.*\n)*Job 1\.1 is over already")
    screen.press("w")
    screen.shows(r"^Settings +code=5 (.*\n)*  \| left 5$")
    screen.press("q", "s")
    screen.shows("^Sweep 1  2 jobs")
    selects(screen, "1.1")
    screen.press("Escape")
    screen.shows("^Ended")


@pytest.mark.parametrize("locale, wide", [("C.UTF-8", "日本"), ("C", "????")])
def test_users_text_cannot_drive_the_terminal(allot, top, locale, wide):
    allot.write("printed", "\x1b]2;taken\x07\x1b[31mred\x1b[0m\x1b[2J\ta\x15\n"
                           f"1%\r99% {'日本' * 30}\r\n")
    script = rf"cat printed; printf '\377\0\233end\n'; {allot.gate().command}"
    job = allot.submit("sh", "-c", script,
                       options=["--batch-name", "日本\x1b]2;taken\x07\n\x17"])
    allot.reaches(job, RUNNING)
    screen = top(allot, columns=100, env={"LANG": locale, "NO_COLOR": "1"})
    shown = screen.shows(re.escape(rf"[{wide}\x1b]2;taken\x07\n\x17]"), "-e")
    assert not re.search("\x1b\\[3[0-7]m", shown) and shown.isascii() == (locale == "C")
    screen.press("Enter")
    assert screen.shows("end$").splitlines()[1:5] == [
        r"red     a\x15", f"99% {wide * 24}", wide * 6, r"\xff\x00\x9bend"
    ]
    assert screen.property("pane_title") != "taken"


def test_a_large_machine_scrolls_and_any_size_of_screen_will_do(allot_on, top):
    allot = allot_on("a", config="GPU_DISCOVERY_EXTRA = -simulate:3,64")
    job = allot.submit("true", options=["-g", "99"])
    screen = top(allot)
    screen.shows("^64 simulated GPUs(.*\n)*.*more below")
    screen.press("NPage")
    screen.shows("^30 .*TITAN")
    screen.press("End")
    selects(screen, job)
    for columns, lines in ((1, 1), (3, 2), (300, 100), (20, 4)):
        screen.resize(columns, lines)
        screen.press("w", "Enter", "Down", "q", "End")
    screen.press("x")
    screen.shows(r"^1\.0 .*\n +needs.*\nRemove job 1\.0\?")
    screen.resize(80, 24)
    screen.press("n", "Home")
    screen.shows("^64 simulated GPUs")


def test_it_outlasts_the_daemon_and_starts_no_other(allot, top):
    never_runs(allot)
    screen = top(allot)
    allot("shutdown")
    screen.shows(r"^Not live since \d\d:\d\d:\d\d: the daemon is not running")
    screen.press("x")
    screen.shows("^Not now: the daemon is not running")
    assert not allot.daemon_pid
    never_runs(allot)
    assert "Not live" not in screen.shows("2 jobs: 2 waiting")


def test_a_daemon_that_hangs_does_not_hold_it(allot, top):
    screen = top(allot)
    daemon = allot.daemon_pid
    os.kill(daemon, signal.SIGSTOP)
    try:
        screen.shows("^Not live since .*: the daemon does not answer")
        screen.press("q")
        screen.shows("^status 0")
    finally:
        os.kill(daemon, signal.SIGCONT)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_terminal_as_it_was(allot, top, number):
    screen = top(allot)
    assert screen.property("alternate_on") == "1"
    os.kill(int(allot.read("pid")), number)
    assert_restored(screen, allot, 128 + number)


def test_it_ends_with_its_terminal_even_under_nohup(allot, top):
    screen = top(allot, "trap '' HUP; echo $$ >pid; exec allot top")
    screen.close()
    eventually(lambda: not process_state(int(allot.read("pid"))), "top to end")


def test_it_needs_a_terminal_that_it_can_draw_on(allot, top):
    assert "needs a terminal" in allot("top", status=1).stderr and not allot.daemon_pid
    for kind in ("dumb", "unheard-of"):
        screen = top(allot, f"export TERM={kind}; {TOP}", first="^status 1$", columns=200)
        assert f'allot: cannot draw on a terminal of type "{kind}"' in screen.text()


def test_another_user_s_job_can_be_seen_but_not_read_or_removed(team, top):
    job = team.bob.submit_text("executable = /bin/true\noutput = out\nhold = true\nqueue")
    screen = top(team.alice)
    selects(screen, job)
    screen.press("Enter")
    screen.shows("only bob and root may read its output")
    screen.press("q", "x")
    screen.shows("^Only bob and root may remove 1.0")
    screen.press("y", "q")
    screen.shows("^status 0")
    assert team.bob.ad(job)["JobStatus"] == HELD
