"""`minigraph serve --production` as a child process, on a workspace whose tasks can be held."""

import json
import os
import subprocess
import time
from contextlib import asynccontextmanager

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from engine.language.graph.file_format import write_graph
from tests.support.graphs import built
from tests.support.scripts import GREETER, task
from tests.support.served import SECRET, TIMEOUT_S, Clients
from tests.support.server import CLI

CALLER, OLD_CALLER, OPERATOR = "the-callers-new-token", "the-callers-old-token", "the-operators-own-token"
TOKENS = {"MINIGRAPH_TOKEN": f"shop={CALLER}, {OLD_CALLER}", "MINIGRAPH_OPERATOR_TOKEN": f"ops={OPERATOR}"}

_CONFIG = """
[secrets]
env = ["WEB_TEST_SECRET"]
[tasks]
"v1.hold" = { call = "tasks.py:hold", effect = "read" }
"v1.crash" = { call = "tasks.py:crash", effect = "read" }
"v1.process" = { call = "tasks.py:process", effect = "read" }
[event]
tasks = ["v1.hold", "v1.crash"]
"""
_TASKS = """
import asyncio, os, pathlib

async def hold(body):
    here = pathlib.Path(__file__).parent
    (here / f"started-{body['name']}").write_text(str(os.getpid()))
    while not (here / "released").exists():
        await asyncio.sleep(0.01)
    (here / f"finished-{body['name']}").touch()
    return {"held": True}

def crash(body):
    raise RuntimeError(f"{__file__} cannot use {os.environ['WEB_TEST_SECRET']}")

async def process(body):
    return {"pid": os.getpid(), "variables": [name for name in os.environ if name.endswith("_TOKEN")]}
"""


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def until(is_so):
    deadline = time.monotonic() + TIMEOUT_S
    while not (found := is_so()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def with_root(script, *lines):
    return script.replace("create node root\n", "\n".join(["create node root", *lines, ""]), 1)


class Production(Clients):
    """`http` has a caller's token. The graphs `greeter`, `hold` and `crash` are also tools."""

    def __init__(self, workspace, *arguments, config="", env=TOKENS):
        self.workspace = workspace
        self.configure(config)
        (workspace / "tasks.py").write_text(_TASKS, encoding="utf-8")
        self.deploy("greeter", with_root(GREETER, "mcp_tool=true"))
        self.deploy("crash", with_root(task("v1.crash"), "mcp_tool=true"))
        self.deploy("hold", with_root(task("v1.hold", "progress=Holding"), "mcp_tool=true", "mercury=4.12"))
        self.deploy("process", task("v1.process"))
        inherited = {name: value for name, value in os.environ.items() if not name.endswith("_TOKEN")}
        with (workspace / "server.log").open("wb") as log:
            self.process = subprocess.Popen(
                [CLI, "serve", "--production", "--port", "0", "--workspace", str(workspace), *arguments],
                stdout=subprocess.PIPE,
                stderr=log,
                env={**inherited, "WEB_TEST_SECRET": SECRET, **env},
                encoding="utf-8",
            )
        self.first_line = self.process.stdout.readline()
        assert self.first_line, self.log
        super().__init__(self.first_line.split()[-1])
        if "MINIGRAPH_TOKEN" in env:
            self.http.headers.update(bearer(CALLER))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=TIMEOUT_S)
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return (self.workspace / "server.log").read_text(encoding="utf-8")

    def lines(self):
        return [json.loads(line) for line in self.log.splitlines()]

    def configure(self, more):
        (self.workspace / "next.toml").write_text(_CONFIG + more, encoding="utf-8")
        (self.workspace / "next.toml").replace(self.workspace / "minigraph.toml")

    def deploy(self, graph_id, script):
        (self.workspace / "graphs").mkdir(exist_ok=True)
        (self.workspace / "graphs" / f"{graph_id}.json").write_bytes(write_graph(built(script)))
        return f"/api/graph/{graph_id}"

    def hold(self, name):
        """Answers once `release` is called."""
        return self.http.post("/api/graph/hold", json={"name": name})

    def wait_until_held(self, name):
        """The id of the process that holds it."""
        started = self.workspace / f"started-{name}"
        return int(until(lambda: started.exists() and started.read_text(encoding="utf-8")))

    def release(self):
        (self.workspace / "released").touch()

    @asynccontextmanager
    async def mcp(self, token=CALLER, mode="auto"):
        headers = bearer(token) if token else {}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=TIMEOUT_S, trust_env=False) as http,
            mcp.Client(streamable_http_client(f"{self.url}/mcp", http_client=http), mode=mode) as client,
        ):
            yield client
