"""An interactive bash or zsh on a terminal, with allot's completion loaded from where it is
installed.

    assert shell.complete("allot sub") == "allot submit "
"""

import os
import re
import select
import subprocess

from support.allot import PATIENCE

# Each binds Ctrl-T to print the line being edited, and to empty it.
SHOW = "printf '<%s>%s</%s>\\n' line \"$LINE\" line; LINE="
BASH = f"""
show() {{ {SHOW.replace("LINE", "READLINE_LINE")}; }}
bind -x '"\\C-t": show'
"""
SHELLS = {
    "bash": BASH + "source /usr/share/bash-completion/bash_completion",
    "plain bash": BASH + 'source "$SHARE/bash-completion/completions/allot"',
    "zsh": f"""
show() {{ {SHOW.replace("LINE", "BUFFER")}; }}
zle -N show; bindkey -e; bindkey '^T' show
fpath=($SHARE/zsh/site-functions $fpath)
autoload compinit; compinit -u -D
""",
}


class Shell:
    def __init__(self, allot, kind):
        start = allot.write(".zshrc" if kind == "zsh" else ".bashrc", SHELLS[kind])
        words = ["zsh", "-d", "-i"] if kind == "zsh" else ["bash", "--rcfile", start, "-i"]
        share = str(allot.prefix / "share")
        self._terminal, inside = os.openpty()
        self._process = subprocess.Popen(
            ["setsid", "--ctty", *words], stdin=inside, stdout=inside, stderr=inside,
            cwd=allot.folder,
            env={**allot.environment, "TERM": "vt100", "SHARE": share, "XDG_DATA_DIRS": share,
                 "ZDOTDIR": str(allot.folder), "PS1": "", "HISTFILE": "/dev/null"})
        os.close(inside)
        self.screen = ""
        # Keys that come before the line editor is ready are read by the terminal's own.
        self._read_until(r"\x1b\[\?2004h")

    def _read_until(self, pattern):
        self.screen = ""
        while not (found := re.search(pattern, self.screen)):
            assert select.select([self._terminal], [], [], PATIENCE)[0], self.screen
            self.screen += os.read(self._terminal, 65536).decode(errors="replace")
        return found

    def complete(self, typed, keys="\t"):
        """The line after those keys. `screen` has all that was shown meanwhile."""
        os.write(self._terminal, f"{typed}{keys}\x14".encode())
        return self._read_until("<line>(.*)</line>")[1]

    def close(self):
        self._process.kill()
        self._process.wait()
        os.close(self._terminal)
