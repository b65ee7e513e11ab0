"""A second MCP server, on the official SDK, whose tools graphs call in tests.

python tool_server.py            over stdio
python tool_server.py http       on a free loopback port, which it prints; every request needs $NOTES_TOKEN
python tool_server.py legacy     the same, for clients before 2026-07-28 only, so with sessions
"""

import os
import socket
import sys
from pathlib import Path
from typing import Literal

import anyio
import mcp_types as types
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("notes", log_level="CRITICAL")
reads = server.tool(annotations=types.ToolAnnotations(read_only_hint=True))
reads_text = server.tool(annotations=types.ToolAnnotations(read_only_hint=True), structured_output=False)
notes = []


class Sum(BaseModel):
    total: int


@reads
def add(a: int, b: int = 1, rounding: Literal["up", "down"] = "up") -> Sum:
    """Add two whole numbers."""
    return Sum(total=a + b)


@reads_text
def say(text: str, times: int = 1) -> str:
    """Give the text back."""
    return text * times


@reads_text
def picture() -> types.ImageContent:
    return types.ImageContent(type="image", data="AAAA", mime_type="image/png")


@reads_text
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@reads_text
def pid() -> str:
    return str(os.getpid())


@reads_text
def refuse() -> str:
    raise ToolError("no such note")


@reads_text
async def hang() -> str:
    await anyio.sleep_forever()


@server.tool(name="notes.save", structured_output=False)
def save(text: str) -> str:
    """Keep a note."""
    notes.append(text)
    return str(len(notes))


@server.tool(structured_output=False)
def crash(log: str) -> str:
    with Path(log).open("a", encoding="utf-8") as file:
        file.write("acted\n")
    print(f"out of ink, token {os.environ.get('NOTES_TOKEN')}", file=sys.stderr, flush=True)
    os._exit(3)


def guarded(app, legacy):
    """Adds the token check, and GET /forget, after which the sessions so far are unknown."""
    seen, forgotten = set(), set()

    async def guard(scope, receive, send):
        headers, status = dict(scope.get("headers", ())), None
        if scope["type"] == "http":
            session = headers.get(b"mcp-session-id")
            seen.add(session)
            if scope["path"] == "/forget":
                forgotten.update(seen - {None})
                status = 200
            elif headers.get(b"authorization") != f"Bearer {os.environ['NOTES_TOKEN']}".encode():
                status = 401
            elif session in forgotten:
                status = 404
            elif legacy and headers.get(b"mcp-protocol-version", b"") >= b"2026":
                status = 400
        if status is None:
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": status})
        return await send({"type": "http.response.body"})

    return guard


if __name__ == "__main__" and sys.argv[1:]:
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = guarded(server.streamable_http_app(), sys.argv[1] == "legacy")
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
elif __name__ == "__main__":
    server.run()
