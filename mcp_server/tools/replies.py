"""Views of a session's reply that several tools share."""

import json
from typing import Any

from engine.authoring.surface.runs import RunRecord
from engine.authoring.surface.sessions import Reply
from mcp_server.tools.results import Result, failure
from mcp_server.tools.tool import ToolCall


def call_text(tool: str, **arguments: Any) -> str:
    """A tool call, as a reply suggests it."""
    return " ".join([tool, *(f"{name}={json.dumps(value)}" for name, value in arguments.items() if value is not None)])


def findings_of(reply: Reply) -> list[dict[str, Any]]:
    """What the command found or, for a refusal, the reason in the form of a finding."""
    from engine.authoring.surface.analysis import Finding

    refused = reply.problem is not None and not reply.runs and not reply.findings
    return [
        finding.to_json() for finding in ([Finding.of(reply.problem)] if refused and reply.problem else reply.findings)
    ]


def edit_fields(call: ToolCall, reply: Reply) -> dict[str, Any]:
    if reply.edit is None:
        return {"session": reply.session}
    unsaved = call.workspace.database.unsaved
    return {"session": reply.session, "revision": reply.edit.revision} | ({"unsaved": unsaved} if unsaved else {})


def edit_result(call: ToolCall, reply: Reply, **fields: Any) -> Result:
    if reply.problem is not None:
        return failure(reply.problem, session=reply.session)
    data = {
        "ok": True,
        **edit_fields(call, reply),
        "message": "\n".join(reply.output[1:]).strip(),
        **reply.facts,
        **fields,
    }
    return Result(data | {"findings": findings_of(reply)}, call_text("check_graph", session=reply.session))


def rest_of_run(record: RunRecord, key: str = "output") -> str:
    return f"{call_text('inspect', run_id=record.run_id, key=key)}; with no key, the trace"
