"""Judges a soak by what its jobs and clients wrote down and by the event log, and nothing else.

All append to one record, so its lines are in the order of time:

    acked NAME JOB             a client was told that the job is queued
    ran NAME                   `allot run` gave status 0
    removing JOB               a client is about to ask for that
    start RUN NAME JOB CARDS   RUN is the process's own id, and NAME the client's for the submission
    alive RUN                  a run that is killed lasts until the last of these
    done RUN
"""

import re
from collections import defaultdict
from dataclasses import dataclass

LETTERS = {"000": "S", "001": "X", "004": "V", "005": "T", "009": "A", "012": "H", "013": "R"}

# What is left of a job's events when only the letters on the left are kept.
GRAMMAR = {"STA": "S[TA]", "XVT": "(XV)*(XT)?", "HR": "(HR)*H?", "SXVTAHR": "S.*[TA]"}


@dataclass
class Run:
    name: str
    job: str
    cards: list
    first: int
    last: int
    done: bool = False


def runs_in(lines):
    runs, latest = [], {}
    for number, (kind, key, *rest) in enumerate(lines):
        if kind == "start":
            latest[key] = Run(rest[0], rest[1], rest[2].split(","), number, number)
            runs.append(latest[key])
        elif kind in ("alive", "done"):
            latest[key].last, latest[key].done = number, kind == "done"
    return runs


def stories_in(log):
    """Each job's events, as letters."""
    stories = defaultdict(str)
    for number, cluster, proc in re.findall(r"^(\d{3}) \((\d+)\.(\d+)\.", log, re.MULTILINE):
        stories[f"{int(cluster)}.{int(proc)}"] += LETTERS.get(number, "")
    return stories


def overlaps(runs, keys_of):
    busy_until = {}
    for run in runs:
        for key in keys_of(run):
            if run.first < busy_until.get(key, -1):
                yield key
            busy_until[key] = max(run.last, busy_until.get(key, -1))


def lost(lines, runs, stories):
    finished = {(run.name, run.job) for run in runs if run.done}
    names = {name for name, _ in finished}
    removed = {rest[0] for kind, *rest in lines if kind == "removing"}
    for kind, name, *job in lines:
        if kind == "ran" and name not in names:
            yield name
        elif kind == "acked":
            story = stories.get(job[0], "")
            completed = (name, job[0]) in finished and story.endswith("T")
            if not completed and not (job[0] in removed and story.endswith("A")):
                yield job[0]


def confused(lines, runs):
    """Submissions that were queued twice, and ids that were given twice."""
    pairs = {(run.name, run.job) for run in runs}
    pairs |= {tuple(rest) for kind, *rest in lines if kind == "acked"}
    partners = defaultdict(set)
    for name, job in pairs:
        cluster = job.partition(".")[0]
        partners[name].add(cluster)
        partners[cluster].add(name)
    return [key for key, others in partners.items() if len(others) > 1]


def misreported(runs, stories):
    starts = defaultdict(int)
    for run in runs:
        starts[run.job] += 1
    for job, story in stories.items():
        if starts[job] > story.count("X") or not all(
                re.fullmatch(pattern, re.sub(f"[^{kept}]", "", story))
                for kept, pattern in GRAMMAR.items()):
            yield f"{job} {story}"


def faults_in(record, log):
    lines = [line.split() for line in record.splitlines()]
    runs, stories = runs_in(lines), stories_in(log)
    found = {
        "lost": lost(lines, runs, stories),
        "queued twice": confused(lines, runs),
        "run twice at once": overlaps(runs, lambda run: [run.job]),
        "overbooked": overlaps(runs, lambda run: run.cards),
        "wrong events": misreported(runs, stories),
    }
    return sorted({f"{fault}: {what}" for fault, cases in found.items() for what in cases})
