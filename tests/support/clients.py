"""The official Python SDK's client, on the real server."""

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
