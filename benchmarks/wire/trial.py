"""Importing each operation of a description, and calling it against an echo on loopback."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.wire.judge import SECRET, Given, Received, declared_media, faults
from benchmarks.wire.reading import Json, Operation, Reader

Tool = Callable[..., Json]  # calls one of the server's tools

_AT_ONCE = 40
_ENDS = "create node root\npurpose=Call one operation\ncreate node end\nconnect root to end with then"
_TOKEN_PATH = "/token-of-the-benchmark"


class Echo(ThreadingHTTPServer):
    """Keeps each request as it came. Every answer holds a token, so it is the token server too."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.received: list[Received] = []


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Echo

    def answer(self) -> None:
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): text.encode("latin-1").decode() for name, text in self.headers.items()}
        if (target := self.requestline.split(" ")[1]) != _TOKEN_PATH:
            self.server.received.append(Received(self.command, target, headers, content))
        body = json.dumps({"access_token": SECRET}).encode()
        head = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n" % len(body)
        self.wfile.write(head + (b"" if self.command == "HEAD" else body))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer


def try_description(document: Json, workspace: Path, tool: Tool) -> dict[str, list[str]]:
    """What is wrong with each operation, when it is called with all its inputs and with only those it requires."""
    with Echo() as echo:
        threading.Thread(target=echo.serve_forever, args=[0.02], daemon=True).start()
        try:
            return _Trial(document, workspace, tool, echo).faults()
        finally:
            echo.shutdown()


class _Trial:
    def __init__(self, document: Json, workspace: Path, tool: Tool, echo: Echo) -> None:
        self._reader = Reader(document)
        self._workspace = workspace
        self._tool = tool
        self._echo = echo
        self._tables: dict[str, str] = {}
        (workspace / "api.json").write_text(json.dumps(_pointed_at(echo.address, document)), encoding="utf-8")
        self._configure([])

    def faults(self) -> dict[str, list[str]]:
        operations, found = list(self._reader.operations()), {}
        for start in range(0, len(operations), _AT_ONCE):
            batch = {f"{each.method} {each.path}": each for each in operations[start : start + _AT_ONCE]}
            self._tool("build", script=_ENDS)
            reply = self._tool("import_openapi", source="api.json", operations=list(batch))
            self._configure(reply.get("configure", []))
            nodes = {node["alias"]: node for node in self._tool("describe_graph", format="json")["graph"]["nodes"]}
            skipped = len(batch) - len(reply.get("operations", []))
            imported = iter(reply.get("operations", []))
            for route, operation in batch.items():
                if skipped and not self._tool("import_openapi", source="api.json", operations=[route])["ok"]:
                    found[route] = ["import: it was skipped"]
                else:
                    report = next(imported)
                    self._tool("build", script=f"update node end\n{report['fetcher']}", replace=False)
                    found[route] = list(self._calls(operation, nodes[report["provider"]]["properties"]))
        return found

    def _configure(self, advice: list[str]) -> None:
        """Do as the import says, with one credential for every variable. No host but the echo is allowed."""
        for text in advice:
            if table := re.search(r"^(\[auth\..*?\]).*", text, re.MULTILINE | re.DOTALL):
                self._tables[table[1]] = re.sub(r"\$\{.*?\}", SECRET, table[0])
        settings = f'network.allow = ["{self._echo.address}"]\nlimits.result_bytes = 20_000_000'
        (self._workspace / "minigraph.toml").write_text("\n".join([settings, *self._tables.values()]), encoding="utf-8")

    def _calls(self, operation: Operation, provider: Json) -> Iterator[str]:
        sources = dict(reversed(line.rsplit(" -> ", 1)) for line in provider.get("input", []))
        content_type = sources.get("header.content-type", "text()").removeprefix("text(").removesuffix(")")
        for everything in (True, False):
            given = self._given(operation, content_type, everything)
            self._echo.received.clear()
            reply = self._tool("run", body=_arguments(operation, given, provider["url"], sources))
            if len(self._echo.received) != 1:
                yield f"run: {len(self._echo.received)} requests were sent: {reply.get('error')}"
            else:
                yield from faults(self._reader, operation, given, self._echo.received[0])

    def _given(self, operation: Operation, content_type: str, everything: bool) -> Given:
        sample = self._reader.sample
        inputs = [
            (each, sample(each.schema, everything=everything, plain=each.place == "header", depth=1))
            for each in operation.inputs
            if everything or each.required
        ]
        if not operation.bodies or not (everything or operation.body_required):
            return Given(inputs, None)
        schema = (declared_media(operation, content_type) or next(iter(operation.bodies.values()))).get("schema")
        if content_type == "application/json-patch+json" and self._reader.flattened(schema)["type"] != "array":
            schema = {"type": "array", "items": {"type": "object"}}  # whatever the description says: RFC 6902
        if self._reader.flattened(schema)["type"] is None and re.search("json|form", content_type):
            schema = {"type": "object"}
        return Given(inputs, sample(schema, everything=everything))


def _arguments(operation: Operation, given: Given, url: str, sources: dict[str, str]) -> Json:
    """Each value under the name that the Provider's lines give it, as a user would look it up."""
    placeholders = dict(zip(*(re.findall(r"\{(.*?)\}", text) for text in (operation.path, url)), strict=False))
    by_target = {}
    for each, value in given.inputs:
        place = {"path": "path_parameter", "cookie": "header"}.get(each.place, each.place)
        by_target[f"{place}.{placeholders.get(each.name) if each.place == 'path' else each.name}"] = value
    if given.body is not None:
        fields = given.body if isinstance(given.body, dict) else {}
        by_target |= {"body": given.body} | {f"body.{name}": value for name, value in fields.items()}
    return {sources[target]: value for target, value in by_target.items() if target in sources}


def _pointed_at(address: str, document: Json) -> Json:
    def moved(node: Any) -> Any:
        if not isinstance(node, dict):
            return [moved(item) for item in node] if isinstance(node, list) else node
        copy = {key: moved(value) for key, value in node.items() if not (key == "servers" and isinstance(value, list))}
        token_urls = [key for key in ("tokenUrl", "refreshUrl") if isinstance(copy.get(key), str)]
        return copy | dict.fromkeys(token_urls, f"http://{address}{_TOKEN_PATH}")

    if "swagger" not in document:
        return moved(document) | {"servers": [{"url": f"http://{address}"}]}
    copy = moved(document) | {"host": address, "basePath": "/", "schemes": ["http"]}
    for item in copy.get("paths", {}).values():
        for details in item.values():
            if isinstance(details, dict):
                details.pop("schemes", None)
    return dict(copy)
