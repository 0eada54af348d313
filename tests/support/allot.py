"""The installed programs, with a daemon of their own on a fake machine.

    job = allot.submit("sh", "-c", "echo hello")    # "1.0"
    allot("wait", job)                              # fails the test unless it exits with 0
    assert allot("logs", job).stdout == "hello\\n"
    assert allot.ad(job)["ExitCode"] == 0
"""

import contextlib
import ctypes
import fcntl
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

from support.message import fields_of

IDLE, RUNNING, REMOVED, COMPLETED, HELD = 1, 2, 3, 4, 5
# Seconds. This only ends a test that hangs: a loaded machine needs over a minute to start PyTorch.
PATIENCE = int(os.environ.get("ALLOT_TEST_PATIENCE", 240))
NEVER_RUNS = "executable = /bin/true\nrequest_gpus = 9\n"


def eventually(condition, what="the condition", patience=PATIENCE):
    """The first true value that the function gives."""
    deadline = time.monotonic() + patience
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


def stat_of(pid):
    """The fields of /proc/PID/stat from the third on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def process_state(pid):
    """The letter that ps shows, or None once it is gone."""
    try:
        state = stat_of(pid)[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state in "ZX" else state


def parent_of(pid):
    return int(stat_of(pid)[1])


def children_of(pid, thread=None):
    listed = Path(f"/proc/{pid}/task/{thread or pid}/children").read_text()
    return [int(word) for word in listed.split()]


def all_processes():
    """Their ids. Path.glob() would fail on one that ends meanwhile."""
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def command_line_of(pid):
    """Empty once it has ended."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    return b""


def processes_with(variable):
    """The living processes whose environment holds that text."""
    found = []
    for pid in all_processes():
        with contextlib.suppress(OSError):
            if variable.encode() in Path(f"/proc/{pid}/environ").read_bytes():
                found.append(pid)
    return [pid for pid in found if process_state(pid)]


def open_files(pid):
    """What its descriptors lead to, less those that it closes meanwhile."""
    names = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            names.append(os.readlink(link))
    return names


def has_socket(pid):
    return any(name.startswith("socket:") for name in open_files(pid))


@contextlib.contextmanager
def outlasting_sigkill(pid):
    """As if asleep in a driver: while it is traced, a killed process stops short of its end."""
    seize, detach, trace_exit = 0x4206, 17, 0x40
    ptrace = ctypes.CDLL(None, use_errno=True).ptrace
    ptrace.argtypes = [ctypes.c_long] * 4
    assert ptrace(seize, pid, 0, trace_exit) == 0, os.strerror(ctypes.get_errno())
    try:
        yield
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        ptrace(detach, pid, 0, 0)


@contextlib.contextmanager
def stalled(pid):
    """As in a debugger: the process does nothing, but no signal has suspended it."""
    seize, interrupt, detach = 0x4206, 0x4207, 17
    ptrace = ctypes.CDLL(None, use_errno=True).ptrace
    ptrace.argtypes = [ctypes.c_long] * 4
    assert ptrace(seize, pid, 0, 0) == 0, os.strerror(ctypes.get_errno())
    ptrace(interrupt, pid, 0, 0)
    os.waitpid(pid, 0)
    try:
        yield
    finally:
        ptrace(detach, pid, 0, 0)


def variables_in(text):
    """An environment, as `env -0` prints it."""
    return dict(entry.split("=", 1) for entry in text.split("\0") if entry)


def copy_tree(prefix, target):
    """A second installation."""
    for part in ("bin", "libexec"):
        shutil.copytree(prefix / part, target / part, symlinks=True)
    return target


def write_program(path, text):
    """As a new file, since one that a job is just executing cannot be written to."""
    path.unlink(missing_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@contextlib.contextmanager
def socket_address(home):
    """An address holds 107 bytes, so the folder is named by a descriptor."""
    folder = os.open(home, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/socket"
    finally:
        os.close(folder)


class Gate:
    """Jobs that run `gate.command` wait there until the test opens it."""

    def __init__(self, path):
        self._file = open(path, "w")
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self.words = ["/usr/bin/flock", "--shared", str(path), "/bin/true"]
        self.command = " ".join(self.words)

    def open(self):
        self._file.close()


class Allot:
    def __init__(self, prefix, folder, driver, config=""):
        self.prefix = prefix
        self.driver = driver
        self.home = folder / "home"
        self.folder = folder / "work"
        self.config = folder / "config"
        self.folder.mkdir(parents=True)
        self._reports = folder / "sanitizer"
        self._gates = []
        self._clients = []
        self.environment = {
            "PATH": f"{prefix}/bin:{prefix}/libexec/allot/condor:/usr/bin:/bin",
            "HOME": str(folder),
            "ALLOT_HOME": str(self.home),
            "ALLOT_CONFIG": str(self.config),
            "ASAN_OPTIONS": f"log_path={self._reports}",
            "UBSAN_OPTIONS": f"log_path={self._reports}",
            **driver.environment,
        }
        self.configure(config)

    def use_deep_home(self):
        """A state folder whose path is too long for a socket or a short TMPDIR."""
        self.home = self.folder / ("deep" * 20)
        self.environment["ALLOT_HOME"] = str(self.home)

    def configure(self, text):
        """Replaces the configuration; a running daemon needs `reconfig`."""
        self.config.write_text(f"NUM_CPUS = 16\nMEMORY = 65536\n{text}\n")

    def _options(self, words, env, options):
        program = [] if str(words[0] if words else "").startswith("condor_") else ["allot"]
        merged = {**self.environment, **(env or {})}
        return {
            "args": [*program, *(w if isinstance(w, bytes) else str(w) for w in words)],
            "env": {name: value for name, value in merged.items() if value is not None},
            "cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
            "encoding": "utf-8", "errors": "surrogateescape",
            **({} if "input" in options else {"stdin": subprocess.DEVNULL}), **options,
        }

    def __call__(self, *words, status=0, env=None, **options):
        """Runs `allot WORDS`, or a condor_* program. A status of None accepts any."""
        result = subprocess.run(timeout=PATIENCE, **self._options(words, env, options))
        assert status in (None, result.returncode), result
        return result

    def start(self, *words, env=None, **options):
        """The same in the background."""
        self._clients.append(subprocess.Popen(**self._options(words, env, options)))
        return self._clients[-1]

    def submit(self, *command, options=(), **more):
        """Queues a command, and gives its job's id."""
        printed = self("submit", *options, "--", *command, **more).stdout.strip()
        return printed if "." in printed else f"{printed}.0"

    def submit_text(self, text):
        """Queues a submit file, and gives its first job's id."""
        return self("condor_submit", "-terse", self.write("job.sub", text)).stdout.split()[0]

    def submit_held(self, count=1, lines=""):
        return self.submit_text(f"executable = /bin/true\nhold = true\n{lines}\nqueue {count}")

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        return path

    def script(self, name, body):
        return write_program(self.folder / name, f"#!/bin/sh\n{body}\n")

    def gate(self):
        self._gates.append(Gate(self.folder / f"gate{len(self._gates)}"))
        return self._gates[-1]

    def gated_job(self, gate, ending):
        """A job with one card and the log "log". Gives its id and its process's, once it runs."""
        self.script("job", f"echo $$ >> ran; {gate.command}; {ending}")
        job = self.submit_text("executable = job\nshould_transfer_files = no\nrequest_gpus = 1\n"
                               "request_disk = 1M\nlog = log\nqueue")
        return job, int(self.read("ran"))

    @property
    def cuda_sees(self):
        """A shell command that prints the full ids that CUDA shows, from any environment."""
        return f"LD_LIBRARY_PATH={self.driver.folder} {self.driver.cuda_sees}"

    def ready(self):
        """Waits until the daemon has found the cards, and each free one has answered. Until then,
        a submission gets no warnings, and jobs wait for a reason of their own."""
        eventually(lambda: not any(gpu["State"] == "Free" and gpu["Reason"]
                                   for gpu in self.ads("gpus")), "the cards to answer")
        return self

    def commands(self):
        """The names that `allot --help` lists."""
        names = re.findall(r"^  ([a-z-]+)  +[A-Z]", self("--help").stdout, re.MULTILINE)
        assert {"run", "pool-config", "shutdown"} <= set(names)
        return names

    def ads(self, *words):
        return json.loads(self(*words, "-json").stdout or "[]")

    def ad(self, job):
        """From the queue, or else from the history."""
        for command in ("q", "history"):
            printed = self(command, job, "-json", status=None).stdout
            if ads := json.loads(printed or "[]"):
                return ads[0]
        raise AssertionError(f"there is no job {job}")

    def why(self, job):
        """On one line."""
        return " ".join(self("why", job).stdout.split())

    def reaches(self, job, status):
        """Waits for the job to have that JobStatus, and gives its ad."""
        return eventually(lambda: (ad := self.ad(job))["JobStatus"] == status and ad,
                          f"job {job} to have status {status}")

    def read(self, name):
        """Waits until a job has written a whole line to the file, and gives its text."""
        path = self.folder / name
        return eventually(lambda: path.exists() and (text := path.read_text()).endswith("\n")
                          and text, name)

    @property
    def daemon_pid(self):
        """None if no daemon is running."""
        with contextlib.suppress(FileNotFoundError):
            pid = int((self.home / "daemon.pid").read_text())
            if b"/allot-daemon\0" in command_line_of(pid):
                return pid
        return None

    def shepherd_of(self, job):
        record = next(self.home.glob(f"runs/{job}-*/started")).read_bytes()
        return int(dict(fields_of(record))["shepherd_pid"])

    def connect(self):
        """A socket to the running daemon."""
        link = socket.socket(socket.AF_UNIX)
        with socket_address(self.home) as address:
            link.connect(address)
        return link

    def kill_daemon(self):
        pid = self.daemon_pid
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: not process_state(pid), "the daemon to die")

    def has_runs(self):
        """Whether some job's processes may still be there, though it is held or removed."""
        return bool(self("q", "-all", "-constraint", "RemoteHost isnt undefined", "-af", "ProcId",
                         status=None).stdout)

    def end_jobs(self):
        self("rm", "-all", status=None)
        eventually(lambda: not self.has_runs(), "the jobs to end")

    def _stop_daemon(self):
        self.configure("")
        if not (self.home / "queue.db").exists():
            return
        try:
            self.end_jobs()
            self("shutdown")
        finally:
            if self.daemon_pid:
                self.kill_daemon()

    def close(self):
        """Ends every client, job and daemon, and fails if a sanitizer found anything."""
        for client in self._clients:
            client.kill()
            client.wait()
            for stream in (client.stdin, client.stdout, client.stderr):
                if stream:
                    stream.close()
        for gate in self._gates:
            gate.open()
        self._stop_daemon()
        reports = self._reports.parent.glob(f"{self._reports.name}.*")
        assert not "".join(path.read_text() for path in reports)
