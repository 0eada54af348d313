"""Runs a program on two Parsl workers, each an HTCondor job with one GPU, and prints as JSON what
it wrote on each. Everything stays on loopback."""

import json
import sys

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.providers import CondorProvider


@parsl.python_app
def run_once_both_have_begun(program, folder):
    import os
    import subprocess
    import time

    open(os.path.join(folder, os.environ["ALLOT_JOB_ID"]), "w").close()
    while len(os.listdir(folder)) < 2:
        time.sleep(0.05)
    return os.environ["ALLOT_JOB_ID"], subprocess.check_output([program], text=True).split()


def main(program, folder):
    provider = CondorProvider(
        init_blocks=2, min_blocks=2, max_blocks=2, cores_per_slot=1, mem_per_slot=0.5,
        scheduler_options="request_gpus = 1\ngetenv = true",
    )
    executor = HighThroughputExecutor(
        provider=provider, address="127.0.0.1", max_workers_per_node=1
    )
    with parsl.load(parsl.Config(executors=[executor], usage_tracking=0, strategy_period=0.1)):
        tasks = [run_once_both_have_begun(program, folder) for _ in range(2)]
        seen = dict(task.result() for task in tasks)
        states = [status.state.name for status in provider.status(list(seen))]
    print(json.dumps({"seen": seen, "states": states}))


if __name__ == "__main__":
    main(*sys.argv[1:])
