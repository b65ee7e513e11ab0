"""Listing a 10 MB description with 1,000 operations, and how long that holds up other calls.

python -m benchmarks.openapi
"""

import asyncio
import json
import platform
import statistics
import sys
import tempfile
from pathlib import Path
from time import perf_counter
from typing import Any

import yaml

from engine.authoring.session.workbench import Workbench
from mcp_server.tools import TOOLS
from mcp_server.tools.tool import ToolCall

OPERATIONS = 1_000
TARGET_S = 3.0
REPEATS = 3


def description() -> dict[str, Any]:
    paths, schemas = {}, {}
    for number in range(OPERATIONS):
        fields: dict[str, Any] = {
            f"field_{field}": {"type": "string", "maxLength": 80, "description": f"Detail {field} of the record. " * 4}
            for field in range(57)
        }
        fields["next"] = {"$ref": f"#/components/schemas/Record{(number + 1) % OPERATIONS}"}
        schemas[f"Record{number}"] = {"type": "object", "properties": fields}
        content = {"application/json": {"schema": {"$ref": f"#/components/schemas/Record{number}"}}}
        paths[f"/records{number}/{{id}}"] = {
            "get": {
                "operationId": f"getRecord{number}",
                "summary": f"Read a record of kind {number}",
                "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}],
                "responses": {"200": {"description": "The record", "content": content}},
            }
        }
    top = {"openapi": "3.1.0", "info": {"title": "Records"}, "servers": [{"url": "https://api.example.com"}]}
    return top | {"paths": paths, "components": {"schemas": schemas}}


async def timed(call: ToolCall, arguments: dict[str, Any]) -> tuple[float, float]:
    """The call's duration, and the longest that the event loop was kept from other work, in seconds."""
    began = perf_counter()
    work = asyncio.create_task(TOOLS["import_openapi"].call(call, arguments))
    longest = 0.0
    while not work.done():
        before = perf_counter()
        await asyncio.sleep(0.001)
        longest = max(longest, perf_counter() - before)
    if not work.result().data["ok"] or not work.result().data["operations"]:
        raise RuntimeError(work.result().data)
    return perf_counter() - began, longest


async def measure(root: Path) -> bool:
    workbench = Workbench(root)
    call = ToolCall(workbench, None, lambda event: None, None, TOOLS)
    cases: dict[str, dict[str, Any]] = {
        "list, JSON": {"source": "api.json"},
        "search, JSON": {"source": "api.json", "query": "record kind 500"},
        "import 10, JSON": {"source": "api.json", "operations": [f"getRecord{number}" for number in range(10)]},
        "list, YAML": {"source": "api.yaml"},
    }
    medians = {}
    for name, arguments in cases.items():
        samples = [await timed(call, arguments | {"session": f"s{repeat}"}) for repeat in range(REPEATS)]
        medians[name] = statistics.median(seconds for seconds, _ in samples)
        pause_ms = max(pause for _, pause in samples) * 1000
        size_mb = (root / arguments["source"]).stat().st_size / 1e6
        print(f"{name:16} {size_mb:5.1f} MB  {medians[name]:5.2f} s  longest pause {pause_ms:4.0f} ms")
    await workbench.aclose()
    return medians["list, JSON"] < TARGET_S


def main() -> None:
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, median of {REPEATS}")
    with tempfile.TemporaryDirectory() as folder:
        root, dumper = Path(folder), getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        (root / "api.json").write_text(json.dumps(description()), encoding="utf-8")
        (root / "api.yaml").write_text(yaml.dump(description(), Dumper=dumper), encoding="utf-8")
        sys.exit(0 if asyncio.run(measure(root)) else f"Listing the JSON took over {TARGET_S:g} s")


if __name__ == "__main__":
    main()
