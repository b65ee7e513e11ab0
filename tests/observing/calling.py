"""Calls of a served workspace, by the ways in that have no plain route."""

import json

from engine.base.limits import Limits
from engine.workspace.adapters.envelope import Event, decode_reply, encode_event


def with_root(script, *lines):
    return script.replace("create node root\n", "\n".join(["create node root", *lines, ""]), 1)


def call_tool(server, name, arguments, headers=None, **params):
    request = {"name": name, "arguments": arguments, **params}
    response = server.http.post(
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": request},
        headers={"accept": "application/json, text/event-stream", **(headers or {})},
    )
    response.raise_for_status()
    return json.loads(response.text.rpartition("data: ")[2])["result"]["structuredContent"]


def send_event(server, to, headers=None, cid="event-cid"):
    content = encode_event(Event(to, {}, {}, cid))
    return decode_reply(server.http.post("/api/event", content=content, headers=headers).content, Limits())
