"""A recording stand-in for the clients of Apptainer, Docker and Podman, which makes no container.

Run under one of those names, it notes the call, and runs the job's command on this machine with
the variables that the real one would give it. Its image sets NVIDIA_VISIBLE_DEVICES=all, as
NVIDIA's do. tests/interop has the real ones.
"""

import json
import os
import shutil
import sys

IMAGE_VARIABLES = {"PATH": "/usr/bin:/bin", "NVIDIA_VISIBLE_DEVICES": "all"}


def values_of(words, option):
    return [word.split("=", 1)[1] for word in words if word.startswith(f"{option}=")]


def operands_of(words):
    """The image, then the command."""
    return words[next(i for i, word in enumerate(words) if i and not word.startswith("-")):]


class StandIn:
    def __init__(self, folder, name):
        folder.mkdir(exist_ok=True)
        self.program = folder / name
        with open(__file__) as source:
            self.program.write_text(f"#!{sys.executable} -IS\n{source.read()}")
        self.program.chmod(0o755)
        self._calls = folder / f"{name}.calls"
        self._calls.touch()

    def calls(self, verb):
        """Each has the client's `words` from the verb on, its `environment` and its `user`."""
        calls = [json.loads(line) for line in self._calls.read_text().split("\n")[:-1]]
        return [call for call in calls if call["words"][0] == verb]

    def words(self, verb):
        return self.calls(verb)[-1]["words"]

    def answer(self, verb, text, status=0):
        """From now on it only prints this for that verb."""
        self.program.with_suffix(f".{verb}").write_text(json.dumps([text, status]))


def become(command, variables):
    environment = {**IMAGE_VARIABLES, **variables}
    program = shutil.which(command[0], path=environment["PATH"])
    if not program:
        sys.exit(255)
    os.execve(program, command, environment)


def create(program, words):
    with open(values_of(words, "--env-file")[0]) as file:
        variables = dict(line.split("=", 1) for line in file.read().split("\n") if line)
    variables.update({name: os.environ[name] for name in values_of(words, "--env")})
    with open(f"{program}.{values_of(words, '--name')[0]}", "w") as file:
        json.dump([operands_of(words)[1:], variables], file)


def main(program, *words):
    words = [word for word in words if word != "--quiet"]
    with open(f"{program}.calls", "a") as calls:
        call = {"words": words, "environment": dict(os.environ), "user": os.getuid()}
        calls.write(json.dumps(call) + "\n")
    if os.path.exists(f"{program}.{words[0]}"):
        with open(f"{program}.{words[0]}") as file:
            text, status = json.load(file)
        print(text, file=sys.stderr if status else sys.stdout)
        sys.exit(status)
    if words[0] == "exec":
        prefix = "APPTAINERENV_"
        become(operands_of(words)[1:], {name[len(prefix):]: value for name, value
                                        in os.environ.items() if name.startswith(prefix)})
    elif words[0] == "create":
        create(program, words)
    elif words[0] == "kill":
        with open(f"{program}.{words[-1]}.pid") as file:
            os.kill(int(file.read()), int(values_of(words, "--signal")[0]))
    elif words[0] == "start":
        with open(f"{program}.{words[-1]}.pid", "w") as file:
            file.write(str(os.getpid()))
        with open(f"{program}.{words[-1]}") as file:
            become(*json.load(file))
    elif words[0] == "container":
        print("exited false")


if __name__ == "__main__":
    main(*sys.argv)
