"""Job event logs, written by hand or read back."""

import re

HEADINGS = {
    0: "Job submitted from host: <127.0.0.1:0>",
    1: "Job executing on host: <127.0.0.1:0?alias=gpu>",
    9: "Job was aborted.\n\tvia condor_rm",
    12: "Job was held.\n\tby hand\n\tCode 1 Subcode 0",
}


def event(number, cluster, proc=0):
    return f"{number:03} ({cluster:03}.{proc:03}.000) 2026-01-02 03:04:05 {HEADINGS[number]}\n...\n"


def event_numbers(log):
    return [int(number) for number in re.findall(r"^(\d{3}) \(", log.read_text(), re.MULTILINE)]


# Cluster 1 has ended, 2.0 too, and 2.1 is held.
UNFINISHED = "".join(
    event(*each)
    for each in [(0, 1), (1, 1), (9, 1), (0, 2), (0, 2, 1), (1, 2, 1), (12, 2, 1), (9, 2)]
)
