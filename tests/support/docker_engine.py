"""As much of Docker's Engine API as its client needs for one job, on a socket of the test's own.

It makes no container. It keeps what the client asked for, and runs the command as a child of the
test, so that, as with the real engine, it is no descendant of the client and outlives it.
"""

import contextlib
import json
import os
import signal
import socketserver
import struct
import subprocess
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

IMAGE = "torch"
UPGRADED = b"HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n"


class Container:
    def __init__(self, name, request):
        self.name, self.request = name, request
        self._process, self._starting = None, threading.Lock()
        self.started = threading.Event()

    @property
    def process(self):
        """Its command can be at work before Popen has returned, so this waits for that."""
        with self._starting:
            return self._process

    def start(self):
        variables = dict(entry.split("=", 1) for entry in self.request["Env"])
        with self._starting:
            self._process = subprocess.Popen(
                self.request["Cmd"], cwd=self.request["WorkingDir"], bufsize=0,
                env={"PATH": "/usr/bin:/bin", "NVIDIA_VISIBLE_DEVICES": "all", **variables},
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.started.set()

    def wait(self):
        self.started.wait()
        status = self.process.wait() if self.process else 0
        return status if status >= 0 else 128 - status

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self.started.set()

    def describe(self):
        status = ("created" if not self.process else
                  "running" if self.process.poll() is None else "exited")
        state = {"Status": status, "Running": status == "running", "OOMKilled": False, "Error": ""}
        return {"Id": self.name, "State": state, "Config": self.request,
                "HostConfig": self.request["HostConfig"]}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def begin(self, status):
        self.send_response(status)
        self.send_header("Api-Version", "1.47")
        self.send_header("Ostype", "linux")
        self.send_header("Content-Type", "application/json")
        self.end_headers()

    def reply(self, status, body=None):
        self.begin(status)
        if body is not None:
            self.wfile.write(json.dumps(body).encode())

    def body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def serve(self):
        url = urlsplit(self.path)
        self.query = {name: values[0] for name, values in parse_qs(url.query).items()}
        steps = url.path.split("/")[2:]
        if url.path == "/_ping":
            self.reply(200)
        elif steps == ["version"]:
            self.reply(200, {"Os": "linux", "ApiVersion": "1.47"})
        elif steps == ["info"]:
            self.reply(200, {"CDISpecDirs": self.server.cdi_folders})
        elif steps == ["containers", "create"]:
            self.create(self.body())
        elif steps[0] == "exec":
            getattr(self, f"on_exec_{steps[2]}")(self.server.commands[steps[1]])
        elif steps[0] != "containers":
            self.reply(404, {"message": "pull access denied"})
        elif steps[1] not in self.server.containers:
            self.reply(404, {"message": f"No such container: {steps[1]}"})
        else:
            action = steps[2] if steps[2:] else self.command.lower()
            with contextlib.suppress(ConnectionError):
                getattr(self, f"on_{action}")(self.server.containers[steps[1]])

    do_HEAD = do_GET = do_POST = do_DELETE = serve

    def create(self, request):
        if request["Image"] != IMAGE:
            return self.reply(404, {"message": f"No such image: {request['Image']}"})
        name = self.query.get("name", "unnamed")
        self.server.latest = self.server.containers[name] = Container(name, request)
        self.reply(201, {"Id": name})

    def on_json(self, container):
        self.reply(200, container.describe())

    def on_start(self, container):
        container.start()
        self.reply(204)

    def on_wait(self, container):
        self.begin(200)
        self.wfile.write(json.dumps({"StatusCode": container.wait()}).encode())

    def on_kill(self, container):
        name = self.query["signal"]
        container.process.send_signal(int(name) if name.isdigit() else signal.Signals["SIG" + name])
        self.reply(204)

    def on_delete(self, container):
        container.kill()
        del self.server.containers[container.name]
        self.reply(204)

    def on_attach(self, container):
        self.wfile.write(UPGRADED)
        container.started.wait()
        self.carry_streams(container.process, "stdin" in self.query)

    def on_exec(self, container):
        """The command is like a second container, with the first one's variables and folder."""
        request, name = self.body(), str(len(self.server.commands))
        self.server.commands[name] = Container(name, {
            **container.request, "Cmd": request["Cmd"],
            "Env": container.request["Env"] + request["Env"]})
        self.reply(201, {"Id": name})

    def on_exec_start(self, command):
        self.body()
        command.start()
        self.wfile.write(UPGRADED)
        self.carry_streams(command.process, True)

    def on_exec_json(self, command):
        self.reply(200, {"ExitCode": command.wait()})

    def carry_streams(self, process, has_input):
        with process.stdin as stdin, process.stdout as stdout:
            if has_input:
                stdin.write(self.rfile.read())
            stdin.close()
            while data := os.read(stdout.fileno(), 4096):
                self.wfile.write(struct.pack(">BxxxI", 1, len(data)) + data)


class Engine(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, path):
        super().__init__(str(path), Handler)
        self.address = f"unix://{path}"
        self.containers, self.commands, self.latest, self.cdi_folders = {}, {}, None, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
        for container in [*self.containers.values(), *self.commands.values()]:
            container.kill()
