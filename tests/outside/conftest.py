import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.remote_host import running_remote_host
from tests.support.scripts import write_workspace

SUPPORT = Path(__file__).parents[1] / "support"
TOKEN = "tok-0123456789"


class Servers:
    """Writes the entries of the two test servers, and watches their processes."""

    token = TOKEN

    def __init__(self, root):
        self.root = root

    def configure(self, *tables):
        patient = "" if any("[limits]" in table for table in tables) else "[limits]\nserver_wait_ms = 60_000"
        write_workspace(self.root, "\n".join([*tables, patient]))

    def notes(self, *lines):
        return self._entry("notes", "tool_server.py", (), lines)

    def plain(self, *ways, name="plain", lines=()):
        return self._entry(name, "plain_tool_server.py", ways, lines)

    def starts(self):
        """The process ids of the plain servers so far."""
        log = self.root / "starts.log"
        return list(map(int, log.read_text(encoding="utf-8").split())) if log.exists() else []

    def is_alive(self, pid):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return False
        return True

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def _entry(self, name, file, arguments, lines):
        return "\n".join(
            [f"[mcp.{name}]", f"command = {json.dumps([sys.executable, str(SUPPORT / file), *arguments])}", *lines]
        )


@pytest.fixture
def servers(tmp_path):
    return Servers(tmp_path)


@contextmanager
def _listening(era):
    command = [sys.executable, SUPPORT / "tool_server.py", era]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"NOTES_TOKEN": TOKEN}) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


@pytest.fixture(scope="module", params=["http", "legacy"])
def notes_url(request):
    with _listening(request.param) as url:
        yield url


@pytest.fixture
def host():
    with running_remote_host() as running:
        yield running
