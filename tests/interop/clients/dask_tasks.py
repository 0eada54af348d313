"""Runs a program on two dask workers, each an HTCondor job with one GPU, and prints as JSON what
it wrote on each. Everything stays on loopback."""

import json
import os
import subprocess
import sys

from dask_jobqueue import HTCondorCluster
from distributed import Client


def run(program):
    return os.environ["ALLOT_JOB_ID"], subprocess.check_output([program], text=True).split()


def main(program, folder):
    cluster = HTCondorCluster(
        cores=1, memory="512MiB", disk="10MiB", nanny=False, log_directory=folder,
        job_extra_directives={"request_gpus": 1, "getenv": "true"},
        scheduler_options={
            "host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"
        },
        worker_extra_args=[
            "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        ],
    )
    with cluster, Client(cluster) as client:
        cluster.scale(jobs=2)
        client.wait_for_workers(2)
        workers = client.scheduler_info()["workers"]
        tasks = [client.submit(run, program, workers=[name], pure=False) for name in workers]
        seen = dict(client.gather(tasks))
    print(json.dumps({"seen": seen}))


if __name__ == "__main__":
    main(*sys.argv[1:])
