"""What a power cut would take, judged by the order of the daemon's own system calls."""

import re
import subprocess

import pytest

from support.allot import COMPLETED, eventually

JOBS = 40
SWEEP = "executable = /bin/true\nshould_transfer_files = no\nrequest_gpus = 1\nrequest_disk = 1M\n"
RECEIPT = r'sendmsg\(.*iov_base="\\\d+\\0\\0\\0settings'
LISTING = r"sendmsg\(.*cluster_ad"
WAIT = r"read\(.*request\\0wait"
END_OF_WAIT = r"sendmsg\(.*finished"
START = r"mknod(at)?\(.*/runs/"
CLEARING_UP = r"(rmdir|unlinkat)\(.*/runs/[^/]*\"(, AT_REMOVEDIR)?\)"


class Trace:
    def __init__(self, path):
        self._path = path

    def _calls(self):
        """Each with whether the write-ahead log then had writes that the disk lacked."""
        is_ahead = False
        for call in self._path.read_text().splitlines():
            if re.match(r"(pwrite64|fdatasync|fsync)\(\d+<[^>]*/queue.db-wal>", call):
                is_ahead = call.startswith("pwrite")
            yield call, is_ahead

    def ahead_at(self, pattern):
        return [is_ahead for call, is_ahead in self._calls() if re.match(pattern, call)]

    def is_in_step(self):
        return not self.ahead_at("")[-1]


@pytest.fixture
def trace(allot):
    path = allot.folder / "trace"
    # The leak checker cannot work in a process that is traced.
    options = allot.environment["ASAN_OPTIONS"] + ":detect_leaks=0"
    daemon = subprocess.Popen(
        ["strace", "-y", "-s", "100", "-o", path,
         "-e", "trace=/^(pwrite64|f(data)?sync|read|sendmsg|mknod(at)?|rmdir|unlinkat)$",
         "allot", "daemon"],
        env={**allot.environment, "ASAN_OPTIONS": options}, stdin=subprocess.DEVNULL)
    try:
        eventually(lambda: allot.daemon_pid, "the daemon")
        allot.ready()
        yield Trace(path)
    finally:
        allot("shutdown")
        daemon.wait()


def test_no_client_hears_of_a_change_that_the_disk_lacks(allot, trace):
    for _ in range(3):
        gate, waits = allot.gate(), len(trace.ahead_at(WAIT))
        allot.submit(*gate.words, options=["-queue", JOBS])
        waiter = allot.start("wait")
        eventually(lambda: len(trace.ahead_at(WAIT)) > waits, "the client to wait")
        gate.open()
        allot.submit_text(f"{SWEEP}queue {JOBS}")
        allot("q", "-af", "JobStatus")
        allot("history", "-af", "JobStatus")
        assert waiter.wait() == 0
        allot("wait")
    for reply in (RECEIPT, LISTING, END_OF_WAIT):
        assert set(trace.ahead_at(reply)) == {False}, reply


def test_ends_that_nobody_waits_for_reach_the_disk_by_themselves(allot, trace):
    allot.submit_text(f"{SWEEP}queue {JOBS}")
    eventually(lambda: len(trace.ahead_at(CLEARING_UP)) == JOBS and trace.is_in_step(),
               "every end to be on disk")
    allot.kill_daemon()
    assert [ad["JobStatus"] for ad in allot.ads("history")] == [COMPLETED] * JOBS


@pytest.mark.parametrize("lines", ["log = log", '+AllotAfter = "1"', "checkpoint_exit_code = 85"])
def test_no_change_lags_that_has_an_effect_beyond_its_job(allot, trace, lines):
    allot("wait", allot.submit("true"))
    allot("wait", allot.submit_text(f"{SWEEP}{lines}\nqueue {JOBS}").split(".")[0])
    for step in (START, CLEARING_UP):
        assert trace.ahead_at(step)[1:] == [False] * JOBS, step
