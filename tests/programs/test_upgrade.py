"""This release meets a later one, which tests/later makes of it."""

import shutil

import pytest

from support.allot import COMPLETED, IDLE, RUNNING, copy_tree, process_state
from support.event_log import event_numbers

LATER = "99.0.0"


@pytest.fixture
def install_later(prefix, build):
    def install(folder):
        shutil.copytree(build / "later", copy_tree(prefix, folder), dirs_exist_ok=True)
        return folder

    return install


def daemon_is_later(allot, **more):
    return LATER in allot("status", "-af", "CondorVersion", **more).stdout


@pytest.mark.parametrize("later_one", ["client", "daemon"])
def test_either_side_may_be_the_later(allot, install_later, later_one):
    later = {"PATH": f"{install_later(allot.folder / 'later')}/bin:/usr/bin:/bin"}
    allot("q", env=later if later_one == "daemon" else None)
    if later_one == "client":
        allot.environment.update(later)
    assert (LATER in allot("--version").stdout) == (later_one == "client")
    assert daemon_is_later(allot) == (later_one == "daemon")

    result = allot("run", "sh", "-c", "echo ran; exit 3", status=3)
    assert (result.stdout, result.stderr) == ("ran\n", "")
    job = allot.submit("echo", "queued")
    allot("wait", job)
    assert allot("logs", job).stdout == "queued\n"
    allot("rm", allot.submit(*allot.gate().words))
    assert allot.ad("1.0")["ExitCode"] == 3


def test_a_client_of_the_next_protocol_is_told_the_way_out(allot_on, install_later):
    allot = allot_on("a")
    gate = allot.gate()
    job, _ = allot.gated_job(gate, "exit 7")
    release = allot("--version").stdout.strip()
    allot.environment.update(PATH=f"{install_later(allot.folder / 'later')}/bin:/usr/bin:/bin",
                             LATER_PROTOCOL="1")
    refusal = allot("submit", "--", "true", status=1).stderr
    assert f"the daemon, of {release}," in refusal and "`allot shutdown`" in refusal
    allot("shutdown")
    assert daemon_is_later(allot) and [ad["JobStatus"] for ad in allot.ads("q")] == [RUNNING]
    gate.open()
    assert allot.reaches(job, COMPLETED)["ExitCode"] == 7


@pytest.mark.parametrize("old_tree", ["removed", "moved aside"])
def test_an_upgrade_disturbs_neither_running_nor_waiting_jobs(
        allot_on, prefix, install_later, old_tree):
    allot = allot_on("a", own_tree=True)
    gate = allot.gate()
    job, _ = allot.gated_job(gate, "exit 7")
    follower = allot.submit("sh", "-c", "exit 8")
    if old_tree == "moved aside":
        shutil.rmtree(allot.prefix.rename(allot.folder / "old"))
    else:
        shutil.rmtree(allot.prefix)
    allot.environment["PATH"] += f":{prefix}/bin"
    gate.open()
    assert allot.reaches(job, COMPLETED)["ExitCode"] == 7
    assert allot.ad(follower)["JobStatus"] == IDLE
    assert "no longer installed" in allot.why(follower)

    install_later(allot.folder / "new").rename(allot.prefix)
    assert allot.reaches(follower, COMPLETED)["ExitCode"] == 8
    assert LATER in allot("--version").stdout and not daemon_is_later(allot)


def test_a_later_daemon_takes_over_the_shepherds_of_a_tree_that_is_gone(allot_on, install_later):
    allot = allot_on("a", "b", own_tree=True)
    gate = allot.gate()
    job, _ = allot.gated_job(gate, "exit 7")
    other = allot.submit("sh", "-c", "echo $$ > pid; exec sleep 600")
    pid = int(allot.read("pid"))
    shutil.rmtree(allot.prefix)
    install_later(allot.prefix)
    allot("shutdown")
    assert daemon_is_later(allot) and [ad["JobStatus"] for ad in allot.ads("q")] == [RUNNING] * 2
    allot("rm", other)
    gate.open()
    allot("wait", job, other, status=1)
    assert allot.ad(job)["ExitCode"] == 7 and not process_state(pid)
    assert event_numbers(allot.folder / "log") == [0, 1, 5]
