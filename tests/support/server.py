"""The real server as a child process, behind a bare JSON-RPC client."""

import itertools
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

BIN = Path(sys.executable).parent
SERVER = str(BIN / "minigraph-mcp")
CLI = str(BIN / "minigraph")
TIMEOUT_S = 60


class ServerProcess:
    """Safe to call from several threads. Any stdout line that is not JSON-RPC fails the test that closes it."""

    def __init__(self, workspace, *arguments, env=None):
        self.workspace = Path(workspace)
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = self._start(["--workspace", str(workspace), *arguments], {**os.environ, **(env or {})})
        self.notifications = queue.Queue()
        self.stray_lines = []
        self._exited = False
        self._ids, self._replies, self._writing = itertools.count(1), {}, threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        client = {"name": "tests", "version": "1"}
        self.hello = self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.notify("notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def tool(self, tool, /, **arguments):
        """The structured result of a tool, which may be a failure but never an internal one."""
        data = self.request("tools/call", name=tool, arguments=arguments)["structuredContent"]
        assert data.get("code") != "internal", self.stderr()
        return data

    def ok(self, tool, /, **arguments):
        data = self.tool(tool, **arguments)
        assert data["ok"], data
        return data

    def request(self, method, **params):
        return self.wait(self.begin(method, **params))

    def begin(self, method, **params):
        """Send a request without waiting, and return its id."""
        request_id = next(self._ids)
        self._replies[request_id] = queue.Queue()
        if self._exited:  # a dying process may still accept the write
            self._replies[request_id].put(None)
        self._write({"id": request_id, "method": method, "params": params})
        return request_id

    def wait(self, request_id):
        message = self._replies[request_id].get(timeout=TIMEOUT_S)
        del self._replies[request_id]
        if message is None:
            raise ConnectionError(f"The server exited: {self.stderr()}")
        if "error" in message:
            raise RuntimeError(message["error"])
        return message["result"]

    def notify(self, method, **params):
        self._write({"method": method, "params": params})

    def stderr(self):
        self._stderr.seek(0)
        return self._stderr.read().decode("utf-8", "replace")

    def close(self):
        try:
            self.process.stdin.close()
            self.process.wait(10)
        except (OSError, subprocess.TimeoutExpired):
            self.process.kill()
            self.process.wait()
        self._reader.join(5)
        assert not self.stray_lines

    def _start(self, arguments, env):
        pipe = subprocess.PIPE
        return subprocess.Popen([SERVER, *arguments], stdin=pipe, stdout=pipe, stderr=self._stderr, env=env)

    def _write(self, message):
        with self._writing:
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()

    def _read(self):
        for line in self.process.stdout:
            if not line.endswith(b"\n"):  # cut short by a kill
                break
            if not line.startswith(b'{"jsonrpc"'):
                self.stray_lines.append(line)
                continue
            message = json.loads(line)
            if "method" in message:
                self.notifications.put(message)
            elif message.get("id") in self._replies:
                self._replies[message["id"]].put(message)
        self._exited = True
        for waiting in list(self._replies.values()):
            waiting.put(None)


def minigraph(*arguments, cwd=None, env=None, stdin=""):
    """Run the command line, and return the finished process."""
    return subprocess.run(
        [CLI, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env={**os.environ, **(env or {})},
        timeout=TIMEOUT_S,
    )
