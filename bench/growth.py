#!/usr/bin/python3
"""Does each kind of work at two sizes, and prints how much more the larger one costs.

    bench/growth.py [--build FOLDER] [--size JOBS] [--team] [WORD...]

With words, it does only the rows whose names have one of them. With --team, root runs the timed
rows under the team's daemon. The cost is the user and system time of the commands, the daemon, its
shepherds and their jobs. The GPUs are simulated, the jobs do nothing, and every command has an
environment of 9 KB, of which two variables keep changing.
"""

import argparse
import contextlib
import hashlib
import os
import resource
import subprocess
import time
from pathlib import Path
from typing import Callable, Dict, Iterator, List, Tuple

from workplace import REPOSITORY, Runner, allot, daemon_megabytes, team

STORED_JOBS = 15000
SWEEP_JOBS = 100000
SMALL_ROUNDS = 3

Step = Tuple[str, Callable[[], object]]
Work = Callable[[Runner, int], List[Step]]


@contextlib.contextmanager
def shell(build: Path, is_team: bool = False) -> Iterator[Runner]:
    with team(build) if is_team else allot(build) as run:
        run.environment.update({f"SETTING_{i:03}": hashlib.sha384(bytes([i])).hexdigest()[:78]
                                for i in range(100)})
        yield run


def submit(run: Runner, number: int, options: str) -> None:
    run.environment.update(OLDPWD=f"/data/run{number % 50}", _=f"/usr/bin/tool{number % 3}")
    run("allot", "submit", *options.split(), "--", "/bin/true")


def processor_seconds(run: Runner) -> float:
    """So far, of the daemon, and of the ended children of both it and this program."""
    time.sleep(0.5)  # for the parent of the last shepherds to leave
    run("allot", "gpus")  # for the daemon to collect it
    pid = (run.folder / "home/daemon.pid").read_text().strip()
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime + ticks / os.sysconf("SC_CLK_TCK")


def submit_behind_one(run: Runner, jobs: int, options: Callable[[int], str]) -> None:
    """Job 1 fills the machine, so that those from 2 on all wait."""
    run("allot", "submit", "-g", "4", "--cpus", "16", "--", "sleep", "infinity")
    for number in range(2, jobs + 2):
        submit(run, number, options(number))


def let_run(run: Runner, jobs: int) -> None:
    run("sh", "-c", "allot rm 1 2>&1")
    run("allot", "wait", f"2-{jobs + 1}")


def separate(options: Callable[[int], str]) -> Work:
    return lambda run, jobs: [("submit", lambda: submit_behind_one(run, jobs, options)),
                              ("run", lambda: let_run(run, jobs))]


def fan_in(run: Runner, jobs: int) -> List[Step]:
    everyone = " ".join(f"--after {number}" for number in range(2, jobs + 1))
    return separate(lambda number: everyone if number == jobs + 1 else "")(run, jobs)


def submit_files(run: Runner, jobs: int) -> List[Step]:
    """All want one card, by a name of HTCondor's, while the others are free."""
    card = run("allot", "gpus", "-af", "DeviceUuid").split()[0]
    wish = f'request_gpus = 1\nrequirements = GPUs_DeviceUuid == "{card}"\ngetenv = true\n'

    def submit_all() -> None:
        run("allot", "submit", "-", text=f"{wish}executable = /bin/sleep\narguments = inf\nqueue")
        for number in range(jobs):
            run("allot", "submit", "-",
                text=f"{wish}executable = /bin/true\nrequest_memory = {100 + number}\nqueue")

    return [("submit", submit_all), ("run", lambda: let_run(run, jobs))]


def amend(run: Runner, jobs: int) -> List[Step]:
    submit_behind_one(run, jobs, lambda number: f"--memory {100 + number}M")
    chosen = f"2-{jobs + 1}"

    def work() -> None:
        run("allot", "edit", chosen, "--time", "1h")
        run("allot", "rm", chosen)
        run("allot", "retry", chosen)
        run("allot", "rm", chosen)

    return [("edit, rm, retry, rm", work)]


WORKS: Dict[str, Work] = {
    "each with its own `--memory`": separate(lambda n: f"--memory {100 + n}M"),
    "an `--after` chain": separate(lambda n: f"--after {n - 1}" if n > 2 else ""),
    "each with its own `--time`": separate(lambda n: f"--time {3600 + n}s"),
    "each with its own `--priority`": separate(lambda n: f"--priority {n}"),
    "each with its own `--share`": separate(lambda n: f"--share {1000 + n}M"),
    "each with its own `--require`": separate(lambda n: f"--require GlobalMemoryMb>{n}"),
    "unlike, and without GPUs": separate(lambda n: f"-g 0 --cpus 4 --memory {100 + n}M"),
    "unlike, for 1 to 3 GPUs": separate(lambda n: f"-g {1 + n % 3} --memory {100 + n}M"),
    "unlike, and `--preemptible`": separate(lambda n: f"--preemptible --memory {100 + n}M"),
    "unlike, and all for one card": separate(lambda n: f"--require Index==0 --memory {100 + n}M"),
    "the same, by a submit file's `requirements`": submit_files,
    "all `--after` one": separate(lambda n: "--after 2" if n > 2 else ""),
    "one `--after` all": fan_in,
    "unlike, all at once": amend,
}


def measure(build: Path, work: Work, jobs: int, is_team: bool) -> Dict[str, float]:
    costs = {}
    with shell(build, is_team) as run:
        try:
            for name, step in work(run, jobs):
                before = processor_seconds(run)
                step()
                costs[name] = processor_seconds(run) - before
        finally:
            run("sh", "-c", "{ allot rm -all; allot wait; } 2>/dev/null || true")
    return costs


def row(work: str, small: str, large: str, ratio: float) -> None:
    print(f"| {work} | {small} | {large} | {ratio:.1f} |", flush=True)


def compare_times(build: Path, name: str, jobs: int, is_team: bool) -> None:
    rounds = [measure(build, WORKS[name], jobs, is_team) for _ in range(SMALL_ROUNDS)]
    for step, large in measure(build, WORKS[name], 10 * jobs, is_team).items():
        small = sorted(costs[step] for costs in rounds)[SMALL_ROUNDS // 2]
        row(f"{name}: {step}", f"{small:.2f} s", f"{large:.2f} s", large / small)


def stored_megabytes(build: Path, jobs: int) -> Dict[str, float]:
    """The database counts with its write-ahead log. All the jobs wait at first, and then run."""
    with shell(build) as run:
        submit_behind_one(run, jobs, lambda number: "")
        memory = daemon_megabytes(run)
        let_run(run, jobs)
        files = (run.folder / "home").glob("queue.db*")
        return {"the daemon's memory while they wait": memory,
                "the database once they have run": sum(f.stat().st_size for f in files) / 1e6}


def compare_storage(build: Path) -> None:
    small, large = (stored_megabytes(build, jobs) for jobs in (STORED_JOBS // 10, STORED_JOBS))
    for name in small:
        row(f"{STORED_JOBS // 10:,} and {STORED_JOBS:,} separate jobs: {name}",
            f"{small[name]:.1f} MB", f"{large[name]:.1f} MB", large[name] / small[name])


def peak_megabytes(run: Runner, command: str) -> float:
    """Of one client. Only `wait` is expected to fail, as none of its jobs has succeeded."""
    result = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command.split()], cwd=run.folder, env=run.environment,
        stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if result.returncode != (1 if " wait " in command else 0):
        raise RuntimeError(f"{command}: {result.stderr}")
    return int(result.stderr.split()[-1]) / 1000


def client_megabytes(build: Path, submissions: int, size: int) -> Dict[str, float]:
    """No job fits the machine, so all wait until they are removed. Neighbours differ in their
    batch names, so no two submissions share a row."""
    commands = ["allot", "allot q", "allot q -nobatch", "allot q -af:h Cmd", "condor_q",
                "allot why", "allot show -all", "allot metrics", "allot wait --timeout 1s",
                "allot edit -all --time 1h", "allot rm -all", "allot wait JOBS", "allot history",
                "allot history -forwards", "condor_history", "allot report"]
    if size == 1:  # Each job's whole ad would come to 10 GB for a million.
        commands += ["allot history -json", "allot retry -all"]
    with shell(build) as run:
        run.environment["PATH"] += f":{build}/libexec/allot/condor"
        for number in range(submissions):
            run("sh", "-c", f"allot submit -g 5 -queue {size} --batch-name b{number % 2} "
                "-- /bin/true 2>/dev/null")
        return {command: peak_megabytes(run, command.replace("JOBS", f"1-{submissions}"))
                for command in commands}


def compare_clients(build: Path, kind: str, submissions: int, size: int) -> None:
    small, large = (client_megabytes(build, count, size)
                    for count in (submissions // 10, submissions))
    jobs = submissions * size
    for name in small:
        row(f"{jobs // 10:,} and {jobs:,} {kind}: the memory of `{name}`",
            f"{small[name]:.1f} MB", f"{large[name]:.1f} MB", large[name] / small[name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=REPOSITORY / "build")
    parser.add_argument("--size", type=int, default=200, help="the smaller number of jobs")
    parser.add_argument("--team", action="store_true")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    build = options.build.resolve()

    def is_chosen(name: str) -> bool:
        return not options.words or any(word in name for word in options.words)

    print(f"| Work | {options.size:,} jobs | {10 * options.size:,} jobs | Times as much |")
    print("|---|---|---|---|", flush=True)
    for name in filter(is_chosen, WORKS):
        compare_times(build, name, options.size, options.team)
    if is_chosen("the database"):
        compare_storage(build)
    if is_chosen("clients of separate jobs"):
        compare_clients(build, "separate jobs", STORED_JOBS, 1)
    if is_chosen("clients of sweeps"):
        compare_clients(build, "jobs in sweeps", 10, SWEEP_JOBS)


if __name__ == "__main__":
    main()
