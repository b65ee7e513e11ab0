"""The official Python SDK's client, on the real server."""

import re

import pytest
from mcp import Client, StdioServerParameters

from tests.support.server import SERVER

both_eras = pytest.mark.parametrize("era", ["legacy", "auto"], ids=["2025-11-25", "2026-07-28"])


def sdk_client(workspace, era="auto", *arguments, **options):
    command = StdioServerParameters(command=SERVER, args=["--workspace", str(workspace), *arguments])
    return Client(command, mode=era, **options)


async def ok(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


def assert_clients_take(schema):
    """What real clients demand of a tool's input schema."""
    assert schema["type"] == "object" and schema.keys() <= {"type", "properties", "required"}
    for argument in schema["properties"].values():
        assert all("type" in choice for choice in argument.get("anyOf", [argument])), argument
    parts = [schema]
    for part in parts:
        assert part.get("type", "string") in ("object", "array", "string", "number", "integer", "boolean"), part
        assert {"array": "items", "object": "properties"}.get(part.get("type")) in (None, *part), part
        assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key) for key in part.get("properties", ())), part
        parts += [*part.get("properties", {}).values(), *part.get("anyOf", ()), *filter(None, [part.get("items")])]
