"""An MCP server of 2025-11-25 with no SDK, which starts at once and misbehaves as its arguments say.

noisy     prints other things to stdout and stderr      stubborn  outlives its stdin
silent    never answers                                  broken    exits at once
modern    speaks only 2026-07-28
"""

import json
import os
import sys
import time
from pathlib import Path

MODERN_FIELDS = {"resultType": "complete", "ttlMs": 0, "cacheScope": "public"}

ways = sys.argv[1:]
with Path("starts.log").open("a", encoding="utf-8") as log:
    log.write(f"{os.getpid()}\n")
if "broken" in ways:
    sys.exit(f"cannot sign in with {os.environ.get('API_KEY')}")


def tool(name):
    schema = {"type": "object", "properties": {"text": {"type": "string"}}, "additionalProperties": False}
    return {"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": True}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def result_of(method, params):
    if method == "initialize":
        about = {"name": "plain", "version": "1"}
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "server/discover":
        return {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
    if method == "tools/list":  # a page for each
        index = int(params.get("cursor") or 0)
        return {"tools": [tool(names[index])]} | ({"nextCursor": str(index + 1)} if names[index + 1 :] else {})
    if params["name"] == "grow":
        names.append("grown")
        send(method="notifications/tools/list_changed")
    if params["name"] == "nan":
        return {"content": [], "structuredContent": {"n": float("nan")}}
    text = {"pid": str(os.getpid()), "surrogate": "a\ud800"}.get(params["name"], json.dumps(params["arguments"]))
    return {"content": [{"type": "text", "text": text}]}


names = ["echo", "pid", "grow", "surrogate", "nan"]
for line in sys.stdin:
    request = json.loads(line)
    if "noisy" in ways:
        print('Listening…\n{"jsonrpc": broken\n{"level": "info"}\n' * 200, flush=True)
        print("chatter " * 50_000, file=sys.stderr, flush=True)
    if "id" not in request or "silent" in ways:
        continue
    if request["method"] in ("server/discover" if "modern" in ways else "initialize", "tools/list", "tools/call"):
        result = result_of(request["method"], request.get("params") or {})
        send(id=request["id"], result=result | (MODERN_FIELDS if "modern" in ways else {}))
    elif "modern" in ways:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
    else:
        sys.exit("expected an initialize request")
if "stubborn" in ways:
    time.sleep(120)
