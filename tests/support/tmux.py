"""A real terminal: a tmux server of its own, with one shell command in it.

    screen = Screen(allot, "allot top")
    screen.press("Down", "Enter")
    screen.shows("^hello$")
"""

import re
import subprocess
import tempfile

from support.allot import PATIENCE, eventually, process_state


class Screen:
    """The command runs as that user, in their folder and environment."""

    def __init__(self, allot, command, columns=80, lines=24, env=None):
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path must be short
        options = allot._options([], {"LANG": "C.UTF-8", **(env or {})}, {})
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self._folder.name}/socket"]
        self._environment = options["env"]
        self("new-session", "-d", "-x", columns, "-y", lines, "-c", options["cwd"],
             *options["args"][:-1], "sh", "-c", f"{command}; exec cat")
        self._processes = [int(self.property(name)) for name in ("pid", "pane_pid")]

    def __call__(self, *words):
        return subprocess.run([*self._tmux, *map(str, words)], env=self._environment, check=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8",
                              timeout=PATIENCE).stdout

    def property(self, name):
        return self("display-message", "-p", f"#{{{name}}}").strip()

    def text(self, *flags):
        return self("capture-pane", "-p", *flags)

    def shows(self, pattern, *flags):
        """Waits for the pattern, and gives the screen that had it."""
        try:
            return eventually(lambda: re.search(pattern, text := self.text(*flags), re.M) and text)
        except TimeoutError:
            raise AssertionError(f"{pattern} is not on the screen:\n{self.text(*flags)}") from None

    def press(self, *keys):
        self("send-keys", *keys)

    def resize(self, columns, lines):
        self("resize-window", "-x", columns, "-y", lines)

    def close(self):
        if process_state(self._processes[0]):
            self("kill-server")
        eventually(lambda: not any(map(process_state, self._processes)), "tmux to end")
        self._folder.cleanup()
