"""What the benchmarks share: a temporary folder with a queue of its own, on simulated GPUs."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Dict, Iterator, List, Optional

REPOSITORY = Path(__file__).resolve().parent.parent
MACHINE = "use FEATURE : GPUs\nGPU_DISCOVERY_EXTRA = -simulate:3,4\nNUM_CPUS = 16\n"


class Runner:
    def __init__(self, folder: Path, environment: Dict[str, str]) -> None:
        self.folder = folder
        self.environment = environment

    def __call__(self, *words: str, text: Optional[str] = None) -> str:
        return subprocess.run(words, input=text or "", env=self.environment, cwd=self.folder,
                              stdout=subprocess.PIPE, text=True, check=True).stdout


@contextlib.contextmanager
def workplace(build: Path) -> Iterator[Runner]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = Path(name)
        (folder / "config").write_text(MACHINE)
        yield Runner(folder, {
            "PATH": f"{build}/bin:/usr/bin:/bin", "ALLOT_HOME": f"{name}/home",
            "ALLOT_CONFIG": f"{name}/config", "TS_SOCKET": f"{name}/tsp", "TMPDIR": name})


def put_on_fake_driver(run: Runner, build: Path) -> None:
    """Its cards, unlike simulated ones, are watched. It is told not to poll for events."""
    subprocess.run(
        [sys.executable, "-c", "import sys; from support.fake_driver import FakeDriver; "
         "FakeDriver(*sys.argv[1:])", build, run.folder / "driver", "four-cards",
         "driver nvidia event_poll_ms=2000"],
        cwd=REPOSITORY / "tests", check=True)
    (run.folder / "config").write_text("")
    run.environment.update(LD_LIBRARY_PATH=f"{run.folder}/driver",
                           ALLOT_SYSROOT=f"{run.folder}/driver/sysroot")


@contextlib.contextmanager
def allot(build: Path, watched: bool = False) -> Iterator[Runner]:
    with workplace(build) as run:
        if watched:
            put_on_fake_driver(run, build)
        run("allot", "gpus")
        try:
            yield run
        finally:
            run("allot", "shutdown")


@contextlib.contextmanager
def team(build: Path) -> Iterator[Runner]:
    """The system daemon, which puts each job in a cgroup beneath this process's own."""
    with workplace(build) as run, subprocess.Popen(
            ["allot", "daemon", "--system"], env=run.environment,
            stderr=subprocess.DEVNULL) as daemon:
        try:
            while daemon.poll() is None and not (run.folder / "home/daemon.pid").exists():
                time.sleep(0.05)
            run("allot", "gpus")
            yield run
        finally:
            daemon.terminate()


@contextlib.contextmanager
def spooler(build: Path) -> Iterator[Runner]:
    with workplace(build) as run:
        subprocess.run(["tsp", "-S", "4"], env=run.environment, check=True)
        try:
            yield run
        finally:
            run("tsp", "-K")


def daemon_files(run: Runner, name: str) -> List[str]:
    """That file in /proc, of the daemon and of each of its descendants."""
    pids = [(run.folder / "home/daemon.pid").read_text().strip()]
    for pid in pids:
        pids += subprocess.run(["pgrep", "-P", pid], stdout=subprocess.PIPE,
                               text=True).stdout.split()
    texts = [Path(f"/proc/{pids[0]}/{name}").read_text()]
    for pid in pids[1:]:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            texts.append(Path(f"/proc/{pid}/{name}").read_text())
    return texts


def daemon_megabytes(run: Runner, measure: str = "Rss") -> float:
    time.sleep(1)  # for the parent of the last shepherds to leave
    return sum(int(text.partition(f"\n{measure}:")[2].split()[0])
               for text in daemon_files(run, "smaps_rollup")) / 1024
