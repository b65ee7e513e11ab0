"""Help on another server's tools, written from what that server says of them."""

import json
from collections.abc import Iterator
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean
from engine.runtime.task_descriptions import Schema, TaskDescription
from engine.workspace.services import TOOL_PREFIX, split_tool_task
from engine.workspace.workspace import Workspace

_LONGEST_PURPOSE = 2_000
_SHOWN_IN_WORDS = ("type", "description", "title")


async def tool_help(workspace: Workspace, topic: str) -> str | None:
    """The page for `mcp.SERVER.TOOL` or `mcp.SERVER`; None if the topic names no server of the workspace."""
    topic, outside = topic.strip(), workspace.ports.outside
    server, tool = split_tool_task(topic)
    if not topic.startswith(TOOL_PREFIX) or server not in workspace.config.services.servers:
        return None
    await outside.tools.learn_afresh([server])
    names = [name for name in outside.tools.names() if split_tool_task(name)[0] == server and outside.is_tool(name)]
    if not names and (problem := outside.tools.problems().get(server)):
        raise problem
    if not tool:
        lines = (f"- `{name}`: {summary_of(outside.tools.describe(name))}".removesuffix(": ") for name in names)
        return "\n".join([f"# The tools of the server {server}", "", *lines, ""])
    if topic not in names:
        fix = did_you_mean(topic, names, f"`help {TOOL_PREFIX}{server}` lists those that it offers.")
        raise Problem("unknown-topic", f"The server {server} offers no tool named '{clip(tool)}'", fix)
    return _page(outside.tools.describe(topic))


def summary_of(task: TaskDescription) -> str:
    return " ".join(task.purpose.strip().partition("\n\n")[0].split())


def _page(tool: TaskDescription) -> str:
    schema = tool.input_schema or {}
    inputs = (f"input[]=input.body.{name} -> {name}" for name in tool.required)
    node = ["create node call", "skill=graph.task", f"task={tool.name}", *inputs, "output[]=result -> output.body"]
    asks = ", so a run asks first" if tool.effect == "write" else ""
    blocks = [
        f"# {tool.name}",
        f"A tool of another server (`help servers`). Its effect is `{tool.effect}`{asks}.",
        tool.purpose and f"The server says: {clip(tool.purpose.strip(), _LONGEST_PURPOSE)}",
        "## Arguments",
        "\n".join(_fields(schema, tool.required)) or "It names none.",
        "## Result",
        "\n".join(_fields(tool.output_schema or {}, [])) or "Its structured content, else its text, decoded if JSON.",
        "## A node that calls it",
        "\n".join(["```", *node, "```"]),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _fields(schema: Schema, required: list[str]) -> Iterator[str]:
    fields = schema.get("properties")
    for name, field in fields.items() if isinstance(fields, dict) else ():
        field = field if isinstance(field, dict) else {}
        kind = field.get("type")
        facts = [" or ".join(map(str, kind)) if isinstance(kind, list) else kind, name in required and "required"]
        rest = {keyword: value for keyword, value in field.items() if keyword not in _SHOWN_IN_WORDS}
        told = " ".join(
            filter(None, [" ".join(str(field.get("description", "")).split()), _json(rest) if rest else ""])
        )
        about = ", ".join(str(fact) for fact in facts if fact)
        yield f"- `{name}`" + (f" ({about})" if about else "") + (f": {told}" if told else "")
    if fields and (definitions := schema.get("$defs")):
        yield f"\n`$defs` is {_json(definitions)}"


def _json(value: Any) -> str:
    return f"`{json.dumps(value, ensure_ascii=False)}`"
