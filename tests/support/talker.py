"""A running program whose output is read as it comes."""

import os
import queue
import signal
import subprocess
import threading
import time

from support.allot import PATIENCE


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
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            item = self._items.get(timeout=PATIENCE)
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
        self.process.wait(PATIENCE)
        return self.process.stderr.read()
