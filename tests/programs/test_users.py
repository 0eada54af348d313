"""`allot daemon --system`, with real unprivileged users."""

import os
import signal
import sqlite3
from pathlib import Path

import pytest

from support.allot import COMPLETED, HELD, IDLE, RUNNING, eventually, stalled
from support.team import LAB, USERS

# Speaks to the daemon as no command would.
SPEAKER = r"""import os, socket, struct, sys
def connect():
    link = socket.socket(socket.AF_UNIX)
    link.connect(os.environ["ALLOT_HOME"] + "/socket")
    return link
def hear(link):
    stream = link.makefile("rb")
    words = stream.read(struct.unpack("<I", stream.read(4))[0]).decode().split("\0")
    return dict(zip(words[::2], words[1::2]))
def ask(link, **fields):
    body = "".join(f"{k}\0{v}\0" for k, v in {"protocol": 1, **fields}.items()).encode()
    link.sendall(struct.pack("<I", len(body)) + body)
    return hear(link)
"""

# Doubles its work at each step, up to the evaluator's budget.
COSTLY = "+A0 = Memory\n" + "".join(f"+A{n + 1} = A{n} + A{n}\n" for n in range(30))


def speak(member, program, *arguments):
    return member.python(SPEAKER + program, *arguments)


def test_a_job_runs_as_its_submitter_with_nothing_of_the_daemons(team):
    script = """id -u; id -G; stat -c %u /proc/$PPID
        grep -E '^(Uid|CapPrm|CapAmb|SigBlk)' /proc/self/status | xargs; echo ${ONLY_ROOTS-unset}"""
    team.stop()
    team.start(env={"ONLY_ROOTS": "set"})
    uid, none = USERS["alice"], "0" * 16
    lines = team.alice.output_of("sh", "-c", script).splitlines()
    assert lines == [
        f"{uid}", f"{uid} {LAB}", f"{uid}",
        f"Uid: {uid} {uid} {uid} {uid} SigBlk: {none} CapPrm: {none} CapAmb: {none}", "unset"]
    assert team.bob.output_of("id", "-G") == f"{USERS['bob']}\n"
    assert team.bob.output_of("ls", "/proc/self/fd").split() == ["0", "1", "2", "3"]


def test_the_owner_is_who_the_kernel_says(team):
    speaker = speak(team.bob, """link = connect()
id = ask(link, request="reserve")["cluster"]
print(ask(link, request="submit", token="t", user="root", ad='[Owner = "root"]', cluster_ad=
    f'[ClusterId = {id}; owner = "root"; Cmd = "/usr/bin/id"; Out = "{os.getcwd()}/id"]'))""")
    assert "error" not in speaker.communicate()[0]
    assert team.bob.read("id").startswith(f"uid={USERS['bob']}(bob)")
    assert team.root.ad("1.0")["Owner"] == "bob"


def test_a_user_without_an_account_is_told_so(team):
    stranger = team.root.python("import os; os.setuid(61999); os.execlp('allot', 'allot', 'q')")
    assert "user 61999 has no account" in stranger.communicate()[1]


def test_every_path_is_opened_as_the_user(team):
    """Each is the user's own at submission, and a link to root's file when the job starts."""
    bob, secret = team.bob, team.root.script("secret", "echo secret")
    secret.chmod(0o700)
    commands = {"executable": "", "input": "", "output": "", "error": "", "log": "",
                "transfer_input_files": "should_transfer_files = YES"}
    jobs = {}
    for command, more in commands.items():
        path = bob.script(command, "")
        os.chown(path, bob.uid, bob.uid)
        jobs[command] = bob.submit_text(
            f"executable = /bin/cat\n{command} = {command}\n{more}\nhold = true\nqueue")
        path.unlink()
        path.symlink_to(secret)
    bob("release", "-all")
    bob("wait", jobs.pop("log"))
    for job in jobs.values():
        assert "Permission denied" in bob.reaches(job, HELD)["HoldReason"]
    assert secret.read_text() == "#!/bin/sh\necho secret\n"
    assert f"{bob.folder}/log: Permission denied" in team.log


def test_a_jobs_files_are_its_owners(team_on):
    team = team_on("a")
    execute = team.folder / "execute"
    execute.mkdir()
    team.root.configure(f"EXECUTE = {execute}")
    alice = team.start().alice
    alice.script("job.sh", "pwd > made; [ -e again ] && exit 0; touch again; exit 85")
    job = alice.submit_text("""executable = job.sh\nshould_transfer_files = YES\nlog = log
        checkpoint_exit_code = 85\nqueue""")
    alice("wait", job)
    assert "Job terminated" in (alice.folder / "log").read_text()
    assert alice.read("made").startswith(f"{execute}/alice/")
    assert {(alice.folder / name).stat().st_uid for name in ("made", "log")} == {alice.uid}
    checkpoints = team.home / "users/alice/checkpoints"
    eventually(lambda: not list(checkpoints.iterdir()), "the checkpoint to be removed")
    execute.chmod(0o777)
    assert f"{execute} is unsafe" in alice.reaches(alice.submit("true"), HELD)["HoldReason"]


def test_only_the_owner_and_root_control_a_job(team):
    job = team.alice.submit(*team.alice.gate().words)
    team.alice.reaches(job, RUNNING)
    for command, verb in ("rm", "remove"), ("hold", "hold"), ("release", "release"):
        assert f"only alice and root may {verb} job" in team.bob(command, job, status=1).stderr
        assert "Permission denied" in team.bob(f"condor_{command}", job, status=1).stderr
    own = team.bob.submit(*team.bob.gate().words)
    assert team.bob("rm", "-all").stdout == f"Removed job {own}\n"
    assert team.bob.ad(job)["JobStatus"] == RUNNING
    team.root("hold", job)
    team.alice("release", job)


def test_only_root_runs_the_machine(team):
    for words in ["offline", "all"], ["online", "all"], ["reconfig"], ["shutdown"]:
        assert "only root may" in team.alice(*words, status=1).stderr
    assert {gpu["State"] for gpu in team.alice.ads("gpus")} == {"Free"}
    for words in ["offline", "all"], ["online", "all"], ["reconfig"], ["shutdown"]:
        team.root(*words)
    assert "only root can serve" in team.alice("daemon", "--system", status=1).stderr


def test_output_and_environment_are_private(team):
    alice, bob = team.alice, team.bob
    ended = alice.submit("sh", "-c", "echo $TOKEN", env={"TOKEN": "hunter2"})
    alice("wait", ended)
    waiting = alice.submit_text("""executable = /bin/true\nenvironment = TOKEN=hunter2
        requirements = MY.Environment == "other"\nqueue""")
    held = alice.submit_text("""executable = /bin/true\nenvironment = "TOKEN=hunter2 N=$(Process)"
        on_exit_hold = true\non_exit_hold_reason = Environment\nqueue 2""")
    alice.reaches(held, HELD)
    for words in (["q", "-l", "alice"], ["history", "-l", "alice"], ["why", waiting], ["why", held],
                  ["logs", ended]):
        for reader in alice, team.root:
            assert "hunter2" in reader(*words).stdout, words
        seen = bob(*words, status=None)
        assert "hunter2" not in seen.stdout + seen.stderr
    guess = ["-constraint", 'regexp("hunter2", Environment)', "-af", "Owner", "alice"]
    assert alice("history", *guess).stdout and not bob("history", *guess, status=None).stdout
    assert "only alice and root may read" in bob("logs", ended, status=1).stderr
    for path in alice.ad(ended)["Out"], team.home / "queue.db":
        assert "Permission denied" in bob("run", "cat", path, status=1).stderr


def test_only_the_callers_own_child_joins_a_cgroup(team):
    gate = team.alice.gate()
    team.alice.start("run", *gate.words)
    eventually(lambda: team.root.ads("q", "-all"))
    team.alice.reaches("1.0", RUNNING)
    bystander = team.bob.python("input()")
    for member, refusal in (team.bob, "is not yours"), (team.alice, "not the caller's child"):
        program = 'print(ask(connect(), request="confine", cluster=1, pid=sys.argv[1])["error"])'
        assert refusal in speak(member, program, bystander.pid).communicate()[0]
    assert "allot-1.0-" not in Path(f"/proc/{bystander.pid}/cgroup").read_text()


@pytest.mark.parametrize("spoil, named", [
    ("chmod 777 state", "state"), ("chown 61001 state", "state"), ("chmod 775 .", ""),
    ("chmod 644 state/queue.db", "state/queue.db"), ("chmod 666 config", "config"),
    ("chown 61001 more/extra", "more/extra"), ("chmod 1777 more", "more"),
    ("mv config alice; ln -s alice/config", "alice"),
])
def test_unsafe_permissions_stop_the_daemon(team_on, spoil, named):
    team = team_on("a", config="LOCAL_CONFIG_DIR = more")
    team.shell(f"cd {team.folder}; mkdir more state; touch more/extra state/queue.db; "
               f"chmod 600 state/queue.db; {spoil}")
    refusal = team.root("daemon", "--system", status=1).stderr
    assert f"{team.folder / named} is unsafe" in refusal


def test_clients_find_the_system_daemon_and_start_no_other(team_on):
    team = team_on("a")
    for member in team.root, team.alice:
        del member.environment["ALLOT_HOME"]
        member.home = Path("/var/lib/allot")
    assert team.start().alice.output_of("id", "-un") == "alice\n"
    assert team.root.ad("1.0")["Owner"] == "alice"
    team.stop()
    assert "the system daemon of /var/lib/allot is not running" in team.alice("q", status=1).stderr
    assert "no personal one runs beside it" in team.alice("daemon", status=1).stderr
    assert not (team.alice.folder.parent / ".local").exists()


def test_jobs_and_their_clients_outlast_a_restart(team_on):
    team = team_on("a").start()
    gate = team.alice.gate()
    first = team.alice.start("run", "sh", "-c", f"echo > began; {gate.command}; exit 3")
    team.alice.read("began")
    second = team.bob.start("run", "true")
    assert "held by job 1.0" in second.stderr.readline()
    team.stop(signal.SIGKILL)
    team.start()
    assert team.root.ad("2.0")["JobStatus"] == IDLE
    gate.open()
    assert (first.wait(), second.wait()) == (3, 0)
    assert team.root.ad("2.0")["JobStatus"] == COMPLETED


def test_a_run_that_is_removed_while_its_client_is_stalled_never_starts(team_on):
    team = team_on("a").start()
    gate = team.alice.gate()
    team.alice.submit(*gate.words)
    client = team.bob.start("run", "touch", "ran")
    assert "job 2.0" in client.stderr.readline()
    with stalled(client.pid):
        gate.open()
        team.root.reaches("2.0", RUNNING)
        team.root("rm", "2.0")
        team.alice("run", "true")
    assert "removed before it could start" in client.communicate()[1]
    assert client.returncode == 125 and not (team.bob.folder / "ran").exists()


def test_a_shepherd_is_wholly_its_users_even_from_a_program_that_only_root_can_run(team):
    (team.prefix / "libexec/allot/shepherd").chmod(0o700)
    lines = team.alice.output_of("sh", "-c", "cat /proc/$PPID/status; ls -l /proc/$PPID/fd")
    status = dict(line.split(":\t", 1) for line in lines.splitlines() if ":\t" in line)
    assert status["Uid"].split() == status["Gid"].split() == [str(USERS["alice"])] * 4
    assert status["Groups"].split() == [str(USERS["alice"]), str(LAB)]
    assert int(status["CapPrm"], 16) == 0
    assert "/control" in lines and "/sys/fs/cgroup" not in lines


def test_a_user_has_only_so_many_gpus_at_once(team_on):
    team = team_on("four-cards", config="ALLOT_MAX_GPUS_PER_USER = 2").start()
    alice, gate = team.alice, team.alice.gate()
    alice.reaches(alice.submit(*gate.words, options=["-g", 2]), RUNNING)
    plain = alice.submit("true")
    by_slot = alice.submit_text("executable = /bin/true\nrequest_gpus = TotalGPUs / 4\nqueue")
    team.bob("run", "-g", 2, "true")
    alice("run", "-g", 0, "true")
    for job in plain, by_slot:
        assert "a user may have 2 at once" in alice.why(job)
    assert "can never run" in team.bob("run", "-g", 3, "true", status=125).stderr
    gate.open()
    alice("wait", plain, by_slot)


def test_a_user_has_only_so_many_jobs_queued(team_on):
    team = team_on("a", config="MAX_JOBS_PER_OWNER = 3").start()
    for member in team.alice, team.bob:
        member.submit_text("executable = /bin/true\nhold = true\nqueue 3")
    assert "MAX_JOBS_PER_OWNER" in team.alice("submit", "--", "true", status=1).stderr
    team.alice("rm", "1.0")
    team.alice.submit("true")


def test_a_job_that_has_just_ended_is_not_among_those(allot_on):
    allot = allot_on("a", config="MAX_JOBS_PER_OWNER = 1")
    for _ in range(10):
        allot("run", "true")


def test_a_log_that_is_never_done_holds_up_only_its_owner(team):
    """After a restart the log is read through, to see what it has, and this one is endless."""
    job = team.alice.submit_text("executable = /bin/true\nlog = log\nhold = true\nqueue")
    team.stop()
    log = team.alice.folder / "log"
    os.truncate(log, 1 << 40)
    with sqlite3.connect(team.home / "queue.db") as queue:
        queue.execute("REPLACE INTO events VALUES (9, 1, 'alice', ?, '000 (1.0.0) x\n...\n')",
                      [str(log)])
    queue.close()
    team.start().alice("release", job)
    team.alice.reaches(job, COMPLETED)
    team.bob("wait", team.bob.submit_text("executable = /bin/true\nlog = log\nqueue"))
    assert "Job terminated" in (team.bob.folder / "log").read_text()
    waiter = team.alice.start("wait", job)
    team.bob("run", "true")
    assert waiter.poll() is None
    os.truncate(log, 0)
    assert waiter.wait() == 0 and "Job terminated" in log.read_text()


def test_costly_expressions_are_held_or_refused(team_on):
    team = team_on("a").start()
    job = team.alice.submit_text(f"""executable = /bin/true\nrequest_gpus = 1\n{COSTLY}
        require_gpus = A30 > 0\nrequirements = A30 > 0\nqueue 2""")
    assert "steps of a daemon that others share" in team.root.reaches(job, HELD)["HoldReason"]
    team.bob.write("job.sub", f"executable = /bin/true\n{COSTLY}+JobPrio = A30 + $(Process)\n"
                              "queue 5000")
    assert "million evaluation steps" in team.bob("submit", "job.sub", status=1).stderr
    assert {ad["Owner"] for ad in team.root.ads("q", "-all")} == {"alice"}


def test_the_largest_ordinary_sweep_is_within_the_limit_on_steps(team_on):
    team = team_on("a").start()
    team.root("offline", "all")
    team.alice.submit_text("executable = /bin/true\narguments = --seed $(Process)\nlog = log\n"
                           "output = out.$(Process)\nrequest_gpus = 1\nqueue 100000")
    assert team.alice.ads("q", "1.99999")[0]["JobStatus"] == 1


def test_others_see_a_reason_unless_it_quotes_the_job(team_on):
    team = team_on("a").start()
    team.root("offline", "all", "see `motd`")
    plain = team.alice.submit("true")
    quoting = team.alice.submit_text("executable = /bin/true\n+Key = 42\n"
                                     "requirements = Key < Cpus - 1000\nqueue")
    assert "see `motd`" in team.bob("why", plain).stdout
    assert "Key is 42" in team.alice("why", quoting).stdout
    assert "Key" not in team.bob("why", quoting).stdout


def test_costly_policies_take_only_their_owners_time(team):
    team.root.configure("PERIODIC_EXPR_INTERVAL = 1")
    team.root("reconfig")
    rule = "executable = /bin/true\nhold = true\n{}periodic_release = {}\nqueue {}"
    for _ in range(20):  # in parts, since one submission may take only so many steps
        team.alice.submit_text(rule.format(COSTLY, "A30 < 0", 500))
    job = team.bob.submit_text(rule.format("", "true", 1))
    team.bob.reaches(job, COMPLETED)


def test_one_users_connections_and_messages_are_bounded(team):
    hog = speak(team.bob, """import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
big = connect()
try:
    big.sendall(struct.pack("<I", 200 << 20) + bytes(100 << 20))
except OSError:
    print(hear(big)["error"])
links = [connect() for _ in range(1001)]
links[0].sendall(b"\\x10")
print(hear(links[-1])["error"], flush=True)
input()""")
    assert "may come to 64 MB" in hog.stdout.readline()
    assert "1000 commands waiting at once" in hog.stdout.readline()
    team.alice("run", "true")
