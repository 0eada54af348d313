"""A machine of its own to install on; tests/interop/with-root makes it. Needs root.

    with Root(debian("man-db")) as root:
        root.as_root("apt-get install ./allot.deb")     # fails the test unless it exits with 0
        assert root.as_user("allot run echo hello") == "hello\\n"
"""

import os
import pty
import select
import shutil
import subprocess
import time
from pathlib import Path

from support.allot import PATIENCE

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD_PATIENCE = 10 * PATIENCE
HOME = "/home/submitter"
USER_ID = 1000
ENVIRONMENT = {
    "PATH": f"{HOME}/allot/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "_CONDOR_GPU_DISCOVERY_EXTRA": "-simulate:3,4",
}


def output_of(*words, **options):
    result = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                            errors="replace", timeout=BUILD_PATIENCE, **options)
    assert result.returncode == 0, (
        f"{words[0]} ... {words[-1]} gave {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


def debian(*packages):
    """The folder of a minimal Debian with those packages."""
    return Path(output_of(CHECKOUT / "tests/interop/debian-root", *packages).strip())


class Root:
    def __init__(self, folder):
        self._holder = subprocess.Popen(
            [CHECKOUT / "tests/interop/with-root", folder, "sh", "-c", "echo ready; exec cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self._holder.stdout.readline() == "ready\n", "with-root failed, and said why"
        self._process = Path(f"/proc/{self._holder.pid}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._holder.communicate()

    def _words(self, user_id, script):
        spaces = self._process / "ns"
        return [shutil.which("nsenter"), f"--pid={spaces}/pid_for_children",
                f"--target={self._holder.pid}", "--mount", "--net", "--uts", "--ipc",
                f"--setuid={user_id}", f"--setgid={user_id}", "/bin/sh", "-ec", f"cd\n{script}"]

    def as_root(self, script):
        return output_of(*self._words(0, script), env={**ENVIRONMENT, "HOME": "/tmp"})

    def as_user(self, script):
        return output_of(*self._words(USER_ID, script), env={**ENVIRONMENT, "HOME": HOME})

    def await_on_terminal(self, script, text):
        """Runs it as the user until it shows that text, and then presses q."""
        ours, theirs = pty.openpty()
        process = subprocess.Popen(
            self._words(USER_ID, script), stdin=theirs, stdout=theirs, stderr=theirs,
            env={**ENVIRONMENT, "HOME": HOME, "TERM": "xterm"}, start_new_session=True)
        shown, deadline = b"", time.monotonic() + PATIENCE
        while text.encode() not in shown:
            assert time.monotonic() < deadline, f"{script} showed only {shown}"
            if select.select([ours], [], [], 1)[0]:
                shown += os.read(ours, 4096)
            else:
                assert process.poll() is None, f"{script} ended, having shown {shown}"
        os.write(ours, b"q")
        assert process.wait(PATIENCE) == 0
        os.close(ours)
        os.close(theirs)

    def bring(self, path):
        """Copies a file or folder to /tmp, and gives its path there."""
        output_of("cp", "-r", path, self._process / "root/tmp")
        self.as_root(f"chmod -R a+rX /tmp/{path.name}")
        return f"/tmp/{path.name}"

    def files(self):
        return set(self.as_root("find / -xdev").splitlines())
