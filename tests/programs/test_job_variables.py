"""The variables that a job is given beside those for its GPUs, and its temporary folder."""

import os
import pwd
import signal
import socket
import stat
from pathlib import Path

import pytest

from support.allot import HELD, eventually, variables_in

ENV_FILE = "executable = /usr/bin/env\ntransfer_executable = false\narguments = -0\noutput = env\n"
TEMPORARY = ("TMPDIR", "TMP", "TEMP")


def of_run(allot, *options, words=(), **more):
    command = ["sh", "-c", "exec env -0", *words]
    return variables_in(allot("run", *options, *command, **more).stdout)


def of_command(allot, *options, **more):
    job = allot.submit("env", "-0", options=options, **more)
    allot("wait", job)
    return variables_in(allot("logs", job).stdout)


def of_file(allot, lines=""):
    allot("wait", allot.submit_text(f"{ENV_FILE}{lines}\nqueue"))
    return variables_in((allot.folder / "env").read_text())


def test_python_s_output_shows_while_it_runs(allot):
    job = allot.submit("/usr/bin/python3", "-c", "import signal; print('step'); signal.pause()")
    eventually(lambda: allot("logs", job).stdout == "step\n", "the first line")
    assert of_run(allot)["PYTHONUNBUFFERED"] == "1"
    assert of_command(allot, env={"PYTHONUNBUFFERED": ""})["PYTHONUNBUFFERED"] == ""
    assert "PYTHONUNBUFFERED" not in of_file(allot)


def test_no_job_gets_a_limit_on_its_threads(allot):
    for given in (of_command(allot, "--cpus", 2), of_file(allot, "request_cpus = 2")):
        assert given["OMP_NUM_THREADS"] == "2" and "OMP_THREAD_LIMIT" not in given


def test_ranks_divide_the_cpus_between_them(allot):
    for gpus, words, threads in [
        (1, "python train.py -n 4", 16),
        (4, "bash train.sh", 4),
        (4, "torchrun --nproc-per-node gpu train.py", 4),
        (4, "torchrun --nproc_per_node=2 train.py", 8),
        (0, "python -m torch.distributed.run --nproc-per-node 3 train.py", 5),
        (0, "torchrun --nproc-per-node 32 train.py", 1),
        (0, "torchrun --nproc-per-node cpu train.py", 1),
        (0, "/opt/bin/mpirun -n 8 train -n 2", 2),
        (1, "accelerate launch --num_processes 2 train.py", 8),
        (2, "torchrun --nproc-per-node 0", 8),
    ]:
        for split in (words.split(), [words]):
            given = of_run(allot, "-g", gpus, "--cpus", 16, words=split)
            assert given["OMP_NUM_THREADS"] == given["MKL_NUM_THREADS"] == str(threads), words
            assert given["PYTHON_CPU_COUNT"] == "16"


def test_the_user_s_thread_count_is_not_overruled_by_another_variable(allot):
    """PyTorch takes MKL's before OpenMP's."""
    given = of_command(allot, "--cpus", 8, env={"OMP_NUM_THREADS": "1"})
    assert not {"MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"} & set(given)


def test_frameworks_keep_within_a_share(allot):
    names = ("TF_FORCE_GPU_ALLOW_GROWTH", "XLA_PYTHON_CLIENT_PREALLOCATE",
             "XLA_PYTHON_CLIENT_MEM_FRACTION")
    assert not set(names) & set(of_run(allot))
    for given in (of_run(allot, "--share", "4G"),
                  of_file(allot, "request_gpus = 1\n+AllotShareMb = 4096")):
        card = next(gpu for gpu in allot.ads("gpus") if gpu["Id"] == given["_CONDOR_AssignedGPUs"])
        assert [given[name] for name in names[:2]] == ["true", "false"]
        assert 4080 < float(given[names[2]]) * card["GlobalMemoryMb"] <= 4096
    own = dict(zip(names, ("false", "true", ".5")))
    assert own.items() <= of_command(allot, "--share", "4G", env=own).items()
    # JAX refuses to start with both its names for the fraction.
    assert names[2] not in of_run(allot, "--share", "4G", env={"XLA_CLIENT_MEM_FRACTION": ".1"})


def start_telling_port(allot, name, gate):
    allot.submit("sh", "-c", f"echo $MASTER_PORT $PET_MASTER_PORT >{name}; {gate.command}",
                 options=["-g", 0])
    port, of_torchrun = allot.read(name).split()
    assert port == of_torchrun
    return int(port)


def is_locked(port):
    with socket.socket(socket.AF_UNIX) as lock:
        try:
            lock.bind(f"\0allot/port/{port}")
        except OSError:
            return True
    return False


def test_a_port_is_locked_for_all_daemons_for_as_long_as_its_job_runs(allot):
    gate = allot.gate()
    port = start_telling_port(allot, "first", gate)
    allot.kill_daemon()
    assert is_locked(port)
    with socket.create_server(("", port)):
        assert start_telling_port(allot, "second", gate) != port
    gate.open()
    eventually(lambda: not is_locked(port), "the port to be given up")


def test_a_port_that_is_locked_or_listened_on_is_passed_over(team_on):
    """In a network of its own, where all ports but two are locked, and one of those is in use."""
    script = """import resource, socket, subprocess
resource.setrlimit(resource.RLIMIT_NOFILE, (10000, 10000))
held = [socket.create_server(("", 21000))]
for port in set(range(20000, 29400)) - {21000, 22000}:
    held.append(socket.socket(socket.AF_UNIX))
    held[-1].bind(f"\\0allot/port/{port}")
inner = "echo $MASTER_PORT; allot run -g 0 sh -c 'echo ${MASTER_PORT:-none}'"
subprocess.run(["allot", "run", "-g", "0", "sh", "-c", inner], check=True)
"""
    alice = team_on("four-cards").member("alice", personal=True)
    alice.ready()
    alice.team.entry = ["unshare", "--net", *alice.team.entry]
    assert alice.python(script).communicate() == ("22000\nnone\n", "")


def test_a_job_s_own_port_is_kept(allot):
    def ports(**more):
        given = of_run(allot, **more)
        return given.get("MASTER_PORT"), given.get("PET_MASTER_PORT")

    assert ports(env={"MASTER_PORT": "1234"}) == ("1234", "1234")
    assert ports(env={"PET_MASTER_PORT": "1234"}) == ("1234", "1234")
    assert ports(env={"MASTER_PORT": "1", "PET_MASTER_PORT": "2"}) == ("1", "2")
    assert ports(env={"MASTER_PORT": "soon"}) == ("soon", None)
    assert ports(words=["torchrun", "--nnodes=2"]) == (None, None)
    assert None not in ports(words=["torchrun", "--nnodes", "1"])
    assert "MASTER_PORT" not in of_file(allot)


@pytest.mark.parametrize("child", [
    "allot submit -g 0 -o env -- env -0",
    "allot run -g 0 env -0 >env",
    "condor_submit child.sub",
])
@pytest.mark.parametrize("parent", ["file", "command"])
def test_a_job_that_a_job_submits_has_nothing_that_allot_gave_that_one(allot, parent, child):
    allot.write("child.sub", f"{ENV_FILE}getenv = true\nqueue")
    allot.script("parent", f"export GOMAXPROCS=9 MINE=1; env -0 >outer; {child}")
    if parent == "file":
        allot("wait", allot.submit_text(
            'executable = parent\ngetenv = true\nrequest_cpus = 3\nrequest_gpus = 1\n'
            '+AllotShareMb = 1024\n+AllotIds = "index"\nqueue'))
    else:
        allot("run", "--cpus", 3, "--share", "1G", "--ids", "index", "./parent")
    allot("wait", "2")
    outer, inner = (variables_in((allot.folder / name).read_text()) for name in ("outer", "env"))
    own = {"env": {"GOMAXPROCS": "9", "MINE": "1"}}
    if "allot" in child:
        fresh = of_command(allot, "-g", 0, **own)
    else:
        fresh = of_file(allot, 'getenv = true\nenvironment = "GOMAXPROCS=9 MINE=1"')
    assert set(inner) - {"PWD"} == set(fresh)
    assert (inner["GOMAXPROCS"], inner["MINE"]) == ("9", "1")
    for name in {"OMP_NUM_THREADS", "TMPDIR", "APPTAINER_CACHEDIR"} & set(inner):
        assert inner[name] != outer.get(name)


def test_nor_a_temporary_folder_that_goes_with_that_one(allot):
    allot.script("parent", "export TMPDIR=$TMPDIR/a TMP=$_CONDOR_SCRATCH_DIR/b TEMP=/var/tmp\n"
                           "allot submit -o env -- env -0")
    allot("wait", allot.submit_text("executable = parent\ngetenv = true\nqueue"))
    allot("wait", "2")
    inner = variables_in((allot.folder / "env").read_text())
    assert [inner.get(name) for name in TEMPORARY] == [None, None, "/var/tmp"]


def test_a_file_job_has_its_user_s_home_unless_it_names_one(allot):
    assert of_file(allot)["HOME"] == pwd.getpwuid(os.geteuid()).pw_dir
    assert of_file(allot, "environment = HOME=/mine")["HOME"] == "/mine"


def test_a_site_can_keep_home_from_file_jobs(allot):
    allot.configure("STARTER_SETS_HOME_ENV = false")
    assert "HOME" not in of_file(allot)
    assert of_file(allot, "environment = HOME=/mine")["HOME"] == "/mine"
    assert of_command(allot, env={"HOME": "/mine"})["HOME"] == "/mine"


def test_a_file_job_has_the_thread_counts_of_a_command(allot):
    def counts(given):
        return {name for name, value in given.items() if value == "13"}

    of_both = counts(of_file(allot, "request_cpus = 13"))
    assert len(of_both) == 11 and of_both == counts(of_command(allot, "--cpus", 13))


@pytest.mark.parametrize("names, expected", [
    ("$(STARTER_NUM_THREADS_ENV_VARS), RAYON_NUM_THREADS", ["3", "3", None]),
    ("RAYON_NUM_THREADS OMP_THREAD_LIMIT", [None, "3", None]),
    ("", [None, None, None]),
])
def test_a_site_chooses_a_file_job_s_thread_counts(allot, names, expected):
    allot.configure(f"STARTER_NUM_THREADS_ENV_VARS = {names}")
    given = of_file(allot, "request_cpus = 3")
    assert [given.get(name)
            for name in ("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "OMP_THREAD_LIMIT")] == expected
    assert of_file(allot, "environment = RAYON_NUM_THREADS=7")["RAYON_NUM_THREADS"] == "7"


def test_a_thread_count_s_name_takes_no_value(allot):
    allot.ready()
    allot.configure("STARTER_NUM_THREADS_ENV_VARS = OMP_NUM_THREADS=4")
    refused = allot("reconfig", status=1)
    assert '"OMP_NUM_THREADS=4" is not a variable\'s name' in refused.stderr


def test_a_site_s_variables_name_the_scratch_folder_and_yield_to_the_job_s(allot):
    allot.configure('STARTER_JOB_ENVIRONMENT = "AT=#CoNdOrScRaTcHdIr#/a GOMAXPROCS=5 WHOSE=site"')
    given = of_file(allot, "environment = WHOSE=job")
    assert (given["GOMAXPROCS"], given["WHOSE"]) == ("5", "job")
    for given in (given, of_command(allot)):
        assert given["AT"] == given["_CONDOR_SCRATCH_DIR"] + "/a"


def start_using_tmpdir(allot):
    gate = allot.gate()
    allot.script("job", 'touch $TMPDIR/mine; echo $TMPDIR $TMP $TEMP $_CONDOR_SCRATCH_DIR >told\n'
                        f"{gate.command}")
    job = allot.submit_text("executable = job\nenvironment = TMPDIR=/elsewhere\nqueue")
    short, *others, scratch = allot.read("told").split()
    assert others == [short, short] and len(short) <= 41
    assert (Path(scratch) / "mine").exists() and os.path.samefile(short, scratch)
    # Not a link, of which `cp -r $TMPDIR out` would copy nothing else.
    assert os.lstat(short).st_mode == stat.S_IFDIR | 0o700
    return job, gate, [short, scratch]


@pytest.mark.parametrize("ending", ["exits", "is killed"])
@pytest.mark.parametrize("daemon", ["personal", "team"])
def test_tmpdir_is_short_and_private_and_goes_with_the_job(request, daemon, ending):
    if daemon == "team":
        allot = request.getfixturevalue("team").alice
    else:
        allot = request.getfixturevalue("allot")
        allot.use_deep_home()
    job, gate, paths = start_using_tmpdir(allot)
    if ending == "exits":
        gate.open()
        allot("wait", job)
    else:
        shepherd = allot.shepherd_of(job)
        if daemon == "personal":
            allot.kill_daemon()
        os.kill(shepherd, signal.SIGKILL)
        allot.reaches(job, HELD)
    assert not any(map(os.path.lexists, paths))
    eventually(lambda: not os.path.lexists(Path(paths[0]).parent), "the link to go")


def test_tmpdir_outlasts_other_jobs_and_a_restart(allot):
    allot.use_deep_home()
    _, _, (short, scratch) = start_using_tmpdir(allot)
    link = Path(short).parent
    os.utime(link, (0, 0), follow_symlinks=False)
    allot("shutdown")
    other = of_file(allot)["TMPDIR"]
    assert Path(other).parent == link and other != short
    allot("q")
    assert os.path.samefile(short, scratch)
    assert link.lstat().st_mtime, "a cleaner of /tmp would take it"


def test_a_link_that_a_killed_daemon_left_goes_with_its_runs_folder(allot):
    allot.use_deep_home()
    link = Path(of_file(allot)["TMPDIR"]).parent
    allot("shutdown")
    (allot.home / "runs/1.0-0123456789abcdef").mkdir()
    link.symlink_to(allot.home / "scratch")
    allot("q")
    eventually(lambda: not os.path.lexists(link), "the link to go")


def test_tmpdir_is_short_whatever_the_jobs_id(allot):
    allot.use_deep_home()
    allot.script("job", "echo $TMPDIR >told")
    cluster = allot.submit_text("executable = job\nhold = true\nqueue 1001").split(".")[0]
    allot("release", f"{cluster}.1000")
    short = Path(allot.read("told").strip())
    assert len(str(short)) <= 41 and short.name.startswith(f"{cluster}.1000-")


@pytest.mark.parametrize("squatter", ["another's link", "a link elsewhere", "a folder"])
def test_a_name_that_is_taken_in_tmp_costs_a_job_only_the_short_name(team, squatter):
    first = of_file(team.alice)
    link, parent = Path(first["TMPDIR"]).parent, Path(first["_CONDOR_SCRATCH_DIR"]).parent
    eventually(lambda: not os.path.lexists(link), "the link to go")
    owner = parent.stat().st_uid
    if squatter == "a folder":
        link.mkdir()
    else:
        link.symlink_to(parent if squatter == "another's link" else "/var/tmp")
    os.lchown(link, owner + (squatter == "another's link"), -1)
    try:
        given = of_file(team.alice)
    finally:
        link.rmdir() if squatter == "a folder" else link.unlink(missing_ok=True)
    assert given["TMPDIR"] == given["_CONDOR_SCRATCH_DIR"]


def test_a_read_only_tmp_costs_a_job_only_the_short_name(team):
    team.shell(f"mount --bind {team.folder} {team.folder}; mount --rbind /tmp /tmp; "
               "mount -o remount,bind,ro /tmp")
    given = of_file(team.alice)
    assert given["TMPDIR"] == given["_CONDOR_SCRATCH_DIR"]
