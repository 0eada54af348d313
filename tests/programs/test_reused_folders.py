"""A run may take over the folders of the one before it, and must find no trace of that."""

import os
import shutil
import signal

import pytest

from support.allot import HELD, eventually

LOOK = ('cd $_CONDOR_SCRATCH_DIR; ls -A; stat -c "%a %h" .job.ad .machine.ad; stat -c %a .; '
        "find . ! -user $(id -u); grep -e ^ClusterId -e Padding -e xxxx .job.ad")


def one_after_the_other(allot, script):
    """Both wait for the only card, so the second starts in the turn in which the first ends."""
    allot("offline", "all")
    allot("submit", "--batch-name", "Padding" + "x" * 5000, "--", "sh", "-c", script)
    allot.submit(allot.script("look", LOOK))
    allot("online", "all")
    allot("wait", "1", "2")


@pytest.mark.parametrize("first", [
    "true", "touch left", "mkdir left", "chmod 755 .", "chmod 400 .job.ad", "rm .machine.ad",
    "rm .job.ad; ln -s ../../../work/kept .job.ad", "ln -f .job.ad ../../../work/kept",
    "mv .job.ad other", "chown 1 .job.ad || true", "chown 1 . || true"])
def test_the_next_job_has_a_scratch_folder_as_new(allot_on, first):
    allot = allot_on("a")
    kept = allot.write("kept", "ClusterId = 1\n")
    one_after_the_other(allot, f"set -e; cd $_CONDOR_SCRATCH_DIR; {first}")
    assert allot("logs", "2").stdout == ".job.ad\n.machine.ad\n600 1\n600 1\n700\nClusterId = 2\n"
    assert "ClusterId = 1\n" in kept.read_text()
    assert not list(allot.home.glob("scratch/*"))
    eventually(lambda: not list(allot.home.glob("runs/*")), "the spare folders to go")


def test_an_earlier_runs_exit_record_is_not_believed(allot_on):
    """A power cut can save the folder's new name, and not the removal of what was in it."""
    allot = allot_on("a", "b")
    first_gate, second_gate = allot.gate(), allot.gate()
    first = allot.submit("sh", "-c", f"echo >first; {first_gate.command}")
    second = allot.submit("sh", "-c", f"echo $$ >second; {second_gate.command}")
    allot.read("first")
    job = int(allot.read("second"))
    shepherd = allot.shepherd_of(second)
    allot.kill_daemon()
    first_gate.open()
    [record] = eventually(lambda: list(allot.home.glob(f"runs/{first}-*/exit")), "the record")
    os.kill(shepherd, signal.SIGKILL)
    os.killpg(job, signal.SIGKILL)
    shutil.copy(record, next(allot.home.glob(f"runs/{second}-*")))
    allot("wait", first)
    assert "outcome unknown" in allot.reaches(second, HELD)["HoldReason"]
