"""A running program whose output is read as it comes."""

import os
import queue
import signal
import subprocess
import threading
import time
from pathlib import Path

PATIENCE_S = 60


def wait_for(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Talker:
    """`parse` turns the lines of its output into items, which `until` looks through."""

    def __init__(self, command, environment, parse):
        self.process = subprocess.Popen(
            command, env={**os.environ, **environment}, text=True, bufsize=1,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        )
        self.seen = []
        self._items = queue.Queue()
        threading.Thread(target=self._read, args=[parse], daemon=True).start()

    def _read(self, parse):
        try:
            for item in parse(self.process.stdout):
                self._items.put(item)
        finally:
            self._items.put(None)

    def say(self, line):
        print(line, file=self.process.stdin)

    def until(self, wanted):
        """The next item that is wanted. `seen` keeps those passed over too."""
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            item = self._items.get(timeout=PATIENCE_S)
            assert item is not None, f"its output ended: {self.stop()}"
            self.seen.append(item)
            if wanted(item):
                return item
        raise TimeoutError(f"waited in vain; the last were {self.seen[-4:]}")

    def stop(self, how=signal.SIGTERM):
        """Ends it by that signal, or with None by closing its input. Returns its errors."""
        if how:
            self.process.send_signal(how)
        self.process.stdin.close()
        self.process.wait(PATIENCE_S)
        return self.process.stderr.read()


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
