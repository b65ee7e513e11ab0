"""Calls a second over HTTP, and the time of one call. Linux only: processor time comes from /proc.

python -m benchmarks.http_load [--checkout DIR] [--command COMMAND] [--url URL]

The graph is `hello`, one mapping. Every server is started first, and they then take turns in short rounds, so that a
drift in the machine's speed falls on all alike. Logs go to a file. The load comes from `wrk` if that is installed,
and otherwise from this process, which then takes more of the processor from the servers.
"""

import argparse
import asyncio
import compileall
import json
import os
import re
import shlex
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from urllib.parse import urlsplit

from engine.language.graph.file_format import write_graph
from tests.support.graphs import built

ROOT = Path(__file__).resolve().parent.parent
HELLO = """
create node root
purpose=Says a name back
create node end
skill=graph.data.mapper
mapping[]=input.body.name -> output.body.name
connect root to end with then
"""
PATH, BODY = "/api/graph/hello", b'{"name":"Ada"}'  # the answer is the same as the body
TOKEN = "a-token-for-the-benchmark"
LONE_CALLS = 500
_WRK_SCRIPT = f"""
wrk.method, wrk.body = "POST", '{BODY.decode()}'
wrk.headers["content-type"], wrk.headers["authorization"] = "application/json", "Bearer {TOKEN}"
"""


@dataclass
class Server:
    name: str
    url: str
    pid: int | None = None
    rates: list[float] = field(default_factory=list)
    processor_us: list[float] = field(default_factory=list)
    lone_ms: list[float] = field(default_factory=list)

    @property
    def address(self) -> tuple[str, int]:
        parts = urlsplit(self.url)
        return parts.hostname or "", parts.port or 80

    @property
    def request(self) -> bytes:
        head = f"POST {PATH} HTTP/1.1\r\nhost: {urlsplit(self.url).netloc}\r\nauthorization: Bearer {TOKEN}\r\n"
        return f"{head}content-type: application/json\r\ncontent-length: {len(BODY)}\r\n\r\n".encode() + BODY


def serve_command(checkout: Path, *options: str) -> list[str]:
    """uvicorn uses httptools if it finds it, so it is hidden from a checkout that does not depend on it."""
    for package in ("catalog", "engine", "mcp_server"):
        compileall.compile_dir(checkout / package, quiet=1)
    has_httptools = "httptools" in (checkout / "pyproject.toml").read_text(encoding="utf-8")
    hide = "" if has_httptools else "sys.modules['httptools'] = None; "
    code = f"import sys; sys.path.insert(0, {str(checkout)!r}); {hide}from mcp_server.cli import main; main()"
    return [sys.executable, "-c", code, "serve", "--port", "0", *options]


@contextmanager
def started(name: str, command: list[str], workspace: Path) -> Iterator[Server]:
    env = os.environ | {"MINIGRAPH_WORKSPACE": str(workspace), "MINIGRAPH_TOKEN": TOKEN}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=env, cwd=workspace, text=True) as process,
    ):
        try:
            assert process.stdout
            if not (url := re.search(r"http://[^/\s]+", process.stdout.readline())):
                log.seek(0)
                sys.exit(f"{name} printed no address. {log.read().decode(errors='replace')}")
            yield Server(name, url[0], process.pid)
        finally:
            process.terminate()


def processor_seconds(pid: int) -> float:
    """Of a process and all that descend from it."""
    total = 0.0
    with suppress(FileNotFoundError):
        fields = Path(f"/proc/{pid}/stat").read_text(encoding="utf-8").rpartition(")")[2].split()
        total += (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text(encoding="ascii").split()
        total += sum(processor_seconds(int(child)) for child in children)
    return total


def is_whole(response: bytes) -> bool:
    """Raises if it is whole and wrong."""
    head, _, body = response.partition(b"\r\n\r\n")
    length = re.search(rb"(?i)content-length: *(\d+)\r\n", head + b"\r\n")
    if not body or length is None or len(body) < int(length[1]):
        return False
    if not head.startswith(b"HTTP/1.1 200") or json.loads(body) != json.loads(BODY):
        raise AssertionError(response)
    return True


def lone_call_ms(server: Server) -> float:
    """The median, for one caller on one connection. Each answer is checked."""
    times, request = [], server.request
    with socket.create_connection(server.address, timeout=30) as connection:
        for _ in range(LONE_CALLS):
            began = ended = perf_counter()
            connection.sendall(request)
            response = b""
            while not is_whole(response):
                piece, ended = connection.recv(65536), perf_counter()
                assert piece, f"{server.name} closed the connection after {response!r}"
                response += piece
            times.append((ended - began) * 1000)
    return statistics.median(times)


def calls_by_wrk(server: Server, callers: int, seconds: int, script: Path) -> int:
    command = ["wrk", "-t1", f"-c{callers}", f"-d{seconds}s", "-s", str(script), server.url + PATH]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    calls = re.search(r"(\d+) requests in", report)
    assert calls and "Non-2xx" not in report and "Socket errors" not in report, report
    return int(calls[1])


async def calls_from_here(server: Server, callers: int, seconds: int) -> int:
    ends, request = perf_counter() + seconds, server.request

    async def caller() -> int:
        (reader, writer), calls = await asyncio.open_connection(*server.address), 0
        while perf_counter() < ends:
            writer.write(request)
            response = b""
            while not is_whole(response):
                piece = await reader.read(65536)
                assert piece, f"{server.name} closed the connection after {response!r}"
                response += piece
            calls += 1
        writer.close()
        return calls

    return sum(await asyncio.gather(*(caller() for _ in range(callers))))


def measure(server: Server, callers: int, seconds: int, script: Path | None) -> None:
    server.lone_ms.append(lone_call_ms(server))
    used, began = processor_seconds(server.pid) if server.pid else 0.0, perf_counter()
    if script:
        calls = calls_by_wrk(server, callers, seconds, script)
    else:
        calls = asyncio.run(calls_from_here(server, callers, seconds))
    server.rates.append(calls / (perf_counter() - began))
    if server.pid:
        server.processor_us.append((processor_seconds(server.pid) - used) / calls * 1e6)


def report(servers: list[Server]) -> None:
    """Each figure is a median of the rounds. The ratio is to the first server, round by round."""
    print(f"{'':34}{'calls/s':>9}{'ratio':>7}{'processor a call':>18}{'one caller':>12}")
    for server in servers:
        ratio = statistics.median(own / first for own, first in zip(server.rates, servers[0].rates, strict=True))
        processor = f"{statistics.median(server.processor_us):.0f} µs" if server.processor_us else ""
        rate, lone = statistics.median(server.rates), statistics.median(server.lone_ms)
        print(f"{server.name[-33:]:34}{rate:9,.0f}{ratio:7.2f}{processor:>18}{lone:9.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--checkout", type=Path, action="append", default=[], help="another version's source")
    parser.add_argument("--command", action="append", default=[], help="a server that prints its address first")
    parser.add_argument("--url", action="append", default=[], help="a running server that has the graph hello")
    parser.add_argument("--workers", type=int, default=os.cpu_count() or 1)
    parser.add_argument("--callers", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=3, help="of each round, for each server")
    parser.add_argument("--no-wrk", action="store_true")
    asked = parser.parse_args()
    commands = {str(checkout): serve_command(checkout.resolve()) for checkout in asked.checkout}
    commands |= {command: shlex.split(command) for command in asked.command}
    for options in ("", "--production", f"--production --workers {asked.workers}"):
        commands[f"serve {options}"] = serve_command(ROOT, *options.split())
    with ExitStack() as stack:
        workspace = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (workspace / "graphs").mkdir()
        (workspace / "graphs" / "hello.json").write_bytes(write_graph(built(HELLO)))
        script = workspace / "post.lua" if shutil.which("wrk") and not asked.no_wrk else None
        if script:
            script.write_text(_WRK_SCRIPT, encoding="utf-8")
        servers = [Server(url, url.rstrip("/")) for url in asked.url]
        servers += [stack.enter_context(started(name, command, workspace)) for name, command in commands.items()]
        for server in servers:  # so that every worker has loaded the graph
            asyncio.run(calls_from_here(server, asked.callers, 1))
        for _ in range(asked.rounds):
            for server in servers:
                measure(server, asked.callers, asked.seconds, script)
    print(f"{asked.callers} callers, from {'wrk' if script else 'Python'}, on {os.cpu_count()} cores")
    report(servers)


if __name__ == "__main__":
    main()
