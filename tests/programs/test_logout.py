"""`submit` says so where logind would kill the job. logind's files are stand-ins."""

import os
import pwd
import subprocess

import pytest

ME = pwd.getpwuid(os.getuid()).pw_name
SESSION = "0::/user.slice/user-1000.slice/session-4.scope"
LINGERING = "0::/user.slice/user-1000.slice/user@1000.service/session.slice/run-r1.scope"
MAIN, DROP_IN = "etc/systemd/logind.conf", "{}/systemd/logind.conf.d/{}".format
KILL, SPARE = "KillUserProcesses = yes", "KillUserProcesses=no"


def set_up(allot, cgroup, files):
    # Without an empty list of exclusions root is spared, and tests may run as root.
    files = {DROP_IN("usr/lib", "0.conf"): "KillExcludeUsers=", **files}
    for name, text in {**files, "proc/self/cgroup": cgroup}.items():
        path = allot.driver.sysroot / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"[Login]\n{text}\n" if ".conf" in name else f"{text}\n")


@pytest.mark.parametrize("cgroup, files, warned", [
    (SESSION, {MAIN: "#KillUserProcesses=no"}, False),
    (SESSION, {MAIN: "#KillUserProcesses=yes"}, True),
    (LINGERING, {MAIN: KILL}, False),
    (SESSION, {MAIN: KILL, DROP_IN("run", "a.conf"): SPARE, DROP_IN("etc", "b.old"): KILL}, False),
    (SESSION, {DROP_IN("etc", "a.conf"): SPARE, DROP_IN("usr/lib", "b.conf"): KILL}, True),
    (SESSION, {DROP_IN("etc", "a.conf"): "", DROP_IN("usr/lib", "a.conf"): KILL}, False),
    (SESSION, {MAIN: KILL, DROP_IN("etc", "a.conf"): f"KillExcludeUsers=other {ME}"}, False),
    (SESSION, {MAIN: f"{KILL}\nKillOnlyUsers=other"}, False),
    (SESSION, {MAIN: f"{SPARE}\nKillOnlyUsers={ME}\nKillOnlyUsers=other"}, True),
    (SESSION, {MAIN: KILL, DROP_IN("usr/lib", "0.conf"): ""}, ME != "root"),
])
def test_logind_is_read_as_it_reads_itself(allot, cgroup, files, warned):
    set_up(allot, cgroup, files)
    assert ("logind will kill your jobs" in allot("submit", "--", "true").stderr) == warned


def test_the_warning_follows_the_id_and_run_has_none(allot):
    set_up(allot, SESSION, {MAIN: KILL})
    merged = allot("submit", "--", "true", stderr=subprocess.STDOUT).stdout
    assert merged.startswith("1\nallot: logind will kill") and "enable-linger" in merged
    assert allot("run", "true").stderr == ""
