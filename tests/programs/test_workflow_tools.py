"""What Galaxy, Pulsar and Nextflow write, type and parse, replayed step by step."""

import re
import subprocess
import sys

from support.allot import COMPLETED, RUNNING, eventually


class Galaxy:
    """Its runner reads only the job's log, and keeps only the cluster's number."""

    def __init__(self, allot, name, body, parameters):
        self.log = allot.folder / f"{name}.condor.log"
        self.output = allot.folder / f"{name}.o"
        lines = {
            "universe": "vanilla", "getenv": "true", "notification": "NEVER", **parameters,
            "executable": allot.script(f"{name}.sh", body), "output": self.output,
            "error": allot.folder / f"{name}.e", "log": self.log,
        }
        text = "".join(f"{key} = {value}\n" for key, value in lines.items()) + "queue"
        description = allot.write(f"{name}.condor.desc", text)
        printed = allot("condor_submit", description, stderr=subprocess.STDOUT).stdout
        description.unlink()
        self.cluster = re.search(r"submitted to cluster (\d+)\.", printed)[1]
        assert self.log.exists()

    def seen(self, event):
        return f"{event:03} ({self.cluster.zfill(3)}." in self.log.read_text()

    def is_running(self):
        return self.seen(1) and not (self.seen(4) or self.seen(7))


DESTINATION = {
    "request_cpus": 1, "request_memory": "3.8G", "requirements": "", "tmp_dir": "True",
    "docker_volumes": "$job_directory:rw,$tool_directory:ro", "submit_request_cpus": 1,
    "container_override": "[{'type': 'docker', 'identifier': 'tool:1'}]",
}


def test_galaxy_runs_a_gpu_tool_and_one_without(allot):
    gate = allot.gate()
    body = (f'{gate.command}; test -d "$_CONDOR_SCRATCH_DIR" || exit\n'
            f"CUDA_VISIBLE_DEVICES=$_CONDOR_AssignedGPUs {allot.cuda_sees}; echo done")
    with_gpu = Galaxy(allot, "gpu", body, {
        **DESTINATION, "request_gpus": 1, "requirements": 'GPUs_DeviceName == "Tesla T4"'
    })
    without = Galaxy(allot, "cpu", body, {**DESTINATION, "request_gpus": 0})
    for tool in (with_gpu, without):
        eventually(tool.is_running)
        assert not tool.seen(5)
    assert allot("condor_q", "-autoformat", "ClusterId", "RequestMemory").stdout == (
        "1 3892\n2 3892\n"
    )
    card = allot.ad("1.0")["AssignedGPUs"]

    gate.open()
    eventually(lambda: with_gpu.seen(5))
    seen, done = with_gpu.output.read_text().split()
    assert seen.startswith(card) and done == "done"
    eventually(lambda: without.seen(5))
    assert without.output.read_text() == "done\n"


def test_galaxy_stops_a_tool(allot):
    tool = Galaxy(allot, "tool", allot.gate().command, {"request_gpus": 1})
    eventually(tool.is_running)
    allot("condor_rm", tool.cluster)
    eventually(lambda: tool.seen(9))
    assert not tool.seen(5)


def nextflow_submit(allot, name, body, cluster_options="request_gpus = 1"):
    folder = allot.folder / name
    folder.mkdir()
    allot.script(f"{name}/.command.run", f"{body}\necho $? > .exitcode")
    allot.write(f"{name}/.command.condor", f"""\
universe = vanilla
executable = .command.run
log = .command.log
getenv = true
request_cpus = 2
machine_count = 1
request_memory = 2 GB
request_disk = 10 MB
periodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > 3600
{cluster_options}
queue
""")
    printed = allot("condor_submit", "--terse", ".command.condor", cwd=folder,
                    stderr=subprocess.STDOUT).stdout
    return re.split("[ -]", printed.strip())[0]


def nextflow_states(allot):
    lines = allot("condor_q", "-nobatch", stderr=subprocess.STDOUT).stdout.splitlines()
    rows = lines[[line.startswith(" ID ") for line in lines].index(True) + 1:]
    return {row.split()[0]: row.split()[5] for row in rows[:rows.index("")]}


def test_nextflow_follows_its_tasks(allot):
    assert nextflow_states(allot) == {}
    gate = allot.gate()
    body = f"{gate.command}; {allot.cuda_sees} > seen"
    tasks = [
        nextflow_submit(allot, "running", body, "request_gpus = 4"),
        nextflow_submit(allot, "waiting", body),
        nextflow_submit(allot, "held", body, "hold = true\npriority = -1000"),
    ]
    assert tasks == ["1.0", "2.0", "3.0"]
    allot.reaches("1.0", RUNNING)
    assert nextflow_states(allot) == {"1.0": "R", "2.0": "I", "3.0": "H"}

    allot("condor_rm", "2.0", "3.0")
    gate.open()
    allot.reaches("1.0", COMPLETED)
    assert nextflow_states(allot) == {}
    assert allot.read("running/.exitcode") == "0\n"
    assert len(allot.read("running/seen").split()) == 4


def test_python_s_multiprocessing_works_however_deep_the_state_folder_is(allot):
    """It puts a socket below TMPDIR, and a socket's path is short. Parsl's workers need it."""
    allot.use_deep_home()
    job = allot.submit_text(
        f"executable = {sys.executable}\ntransfer_executable = false\nerror = errors\n"
        "arguments = \"-c 'import multiprocessing; multiprocessing.Manager().shutdown()'\"\nqueue"
    )
    assert allot("wait", job, status=None).returncode == 0, allot.read("errors")
