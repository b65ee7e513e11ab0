"""`minigraph serve` as a child process, with clients for its routes and its console socket."""

import json
import os
import subprocess
import tempfile
from contextlib import contextmanager

import httpx
from websockets.sync.client import connect

from engine.language.graph.file_format import write_graph
from tests.support.graphs import built
from tests.support.server import CLI

TIMEOUT_S = 30
SECRET = "hunter2-very-secret"
TEXT = {"content-type": "text/plain"}

_LINES_OF_CALLS = ('{"event":"call",', '{"event":"A child ')
_CONFIG = """
[secrets]
env = ["WEB_TEST_SECRET"]
[tasks]
"v1.notify" = { call = "tasks.py:notify", effect = "write" }
"v1.wait" = { call = "tasks.py:wait", effect = "read" }
"""
_TASKS = """
import asyncio, pathlib

def notify(body):
    with open(pathlib.Path(__file__).with_name("notified"), "a", encoding="utf-8") as file:
        file.write("x")

async def wait(body):
    while not pathlib.Path(__file__).with_name("released").exists():
        await asyncio.sleep(0.01)
"""


def make_workspace(root, more_config=""):
    """`v1.notify` is a write that adds a letter to the file `notified`. `v1.wait` waits for the file `released`."""
    (root / "minigraph.toml").write_text(_CONFIG + more_config, encoding="utf-8")
    (root / "tasks.py").write_text(_TASKS, encoding="utf-8")
    return root


def one_step(*properties):
    """The commands of a graph with one node between root and end."""
    nodes = ["create node root\npurpose=A test", "\n".join(["create node step", *properties]), "create node end"]
    return [*nodes, "connect root to step with then", "connect step to end with then"]


def mapper(*mappings):
    return one_step("skill=graph.data.mapper", *(f"mapping[]={mapping}" for mapping in mappings))


def task(name):
    return one_step("skill=graph.task", f"task={name}")


class Console:
    def __init__(self, socket):
        self.socket = socket
        self.greeting = self.read()
        self.id = self.greeting.split()[1]

    def read(self):
        return self.socket.recv(TIMEOUT_S)

    def until(self, start):
        """The frames up to and including the first that starts so."""
        frames = [self.read()]
        while not frames[-1].startswith(start):
            frames.append(self.read())
        return frames

    def say(self, *frames):
        """Send these, and return all that has arrived by the time the server has taken them."""
        for frame in (*frames, '{"type":"ping"}'):
            self.socket.send(frame)
        return self.until('{"type":"pong"}')[:-1]


class Clients:
    def __init__(self, url):
        self.url = url.partition("?")[0].rstrip("/")
        self.port = int(self.url.rpartition(":")[2])
        self.http = httpx.Client(base_url=self.url, timeout=TIMEOUT_S, trust_env=False)

    @contextmanager
    def console(self, path="/ws/graph/playground", **options):
        with connect(f"ws{self.url[4:]}{path}", proxy=None, close_timeout=0.2, max_size=None, **options) as socket:
            yield Console(socket)

    def sync(self, session, *commands):
        """The envelope of the last command. Those before it must succeed."""
        replies = [self.http.post(f"/api/companion/{session}/sync", content=text, headers=TEXT) for text in commands]
        assert all(reply.status_code == 200 for reply in replies), [reply.text for reply in replies]
        assert all(reply.json()["ok"] for reply in replies[:-1]), [reply.text for reply in replies]
        return replies[-1].json()

    def nodes(self, session):
        return [node["alias"] for node in self.http.get(f"/api/graph/session/{session}").json()["nodes"]]


class Served(Clients):
    """It may log only calls, and lines that hold a text of `may_log`. Once it has stopped, the calls are in `calls`."""

    may_log = ()

    def __init__(self, workspace, *arguments, env=None):
        self.workspace = workspace
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        command = [CLI, "serve", "--port", "0", "--workspace", str(workspace), *arguments]
        inherited = {name: value for name, value in os.environ.items() if name != "MINIGRAPH_TOKEN"}
        self.process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env={**inherited, "WEB_TEST_SECRET": SECRET, **(env or {})},
            encoding="utf-8",
        )
        self.link = self.process.stdout.readline().split()[-1]
        super().__init__(self.link)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=TIMEOUT_S)
        with self._stderr:
            self._stderr.seek(0)
            logged = self._stderr.read().decode("utf-8", "replace")
        lines = logged.splitlines()
        self.calls = [json.loads(line) for line in lines if line.startswith(_LINES_OF_CALLS)]
        others = [line for line in lines if not line.startswith((*_LINES_OF_CALLS, '{"event":"decision"'))]
        assert not [line for line in others if not any(text in line for text in self.may_log)], logged

    def deploy(self, graph_id, commands):
        path = self.workspace / "graphs" / f"{graph_id}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(write_graph(built("\n".join(commands))))
        return f"/api/graph/{graph_id}"

    def notified(self):
        path = self.workspace / "notified"
        return len(path.read_bytes()) if path.exists() else 0

    @contextmanager
    def holding_tasks(self):
        """`v1.wait` waits until this ends."""
        (self.workspace / "released").unlink(missing_ok=True)
        try:
            yield
        finally:
            (self.workspace / "released").touch()


def result_of(frames):
    return json.loads(next(frame for frame in frames if frame.startswith("{")))
