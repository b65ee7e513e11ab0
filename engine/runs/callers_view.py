"""What a caller is told of a failure. In production it is no author, and learns nothing of how a graph is made.

The engine's messages quote nodes, lines, state, paths and the answers of other systems. So a caller gets only what
the graph itself answered, or a sentence from this file. The operator finds the rest in the stored run.
"""

from typing import Any

from engine.base.errors import Problem
from engine.base.masking import Masker
from engine.base.values import Value, publish
from engine.language.plugins.validation import InvalidValue
from engine.runs.record import RunRecord
from engine.runtime.ports import Answer, error_answer
from engine.workspace.workspace import Workspace

_FAILED = "The graph failed. The server's operator can find out why from the run_id."
_SENTENCES = {
    "deadline": "The graph did not finish within its deadline.",
    "limit-exceeded": "The call went past one of the server's limits.",
    "store-failed": "The server's store of workflows failed. Try again later, with the same correlation id.",
    "workflow-busy": "Another call still holds this workflow. Nothing was done: try again.",
    "workflow-ended": "This workflow has ended. Nothing was done: for a new one, use a new correlation id.",
    "workflow-needs-decision": "This workflow waits for a decision by the server's operator.",
    "workflow-taken": "Another call has taken this workflow over.",
}
_OF_A_WORKFLOW = ("graph_id", "cid", "index", "state", "previous", "wakes")


def callers_answer(record: RunRecord, workspace: Workspace) -> Answer:
    return answer_in_production(record, workspace.masker) if workspace.is_production else record.outcome.response()


def answer_in_production(record: RunRecord, masker: Masker) -> Answer:
    answer, problem = record.outcome.response(), record.outcome.problem
    if not answer.failed:
        return answer
    body = (
        answer.body
        if problem is None
        else _told(problem, record.outcome.cause, answer.status) | {"run_id": record.run_id}
    )
    return Answer(answer.status, masker.mask(body))


def callers_report(record: RunRecord, workspace: Workspace) -> dict[str, Any]:
    """The result of a published tool in production."""
    answer, problem = callers_answer(record, workspace), record.outcome.problem
    fields = {"ok": not answer.failed, "status": answer.status, "body": publish(answer.body), "headers": answer.headers}
    if record.workflow is not None:
        fields["workflow"] = _standing(record.workflow)
    if problem is not None:
        return fields | {"code": record.outcome.cause, "error": answer.body["message"]}
    if answer.failed:
        fields |= {"code": "error-status", "error": f"The graph itself answered with status {answer.status}"}
    return fields


def callers_refusal(problem: Problem) -> Problem:
    """For a request that was refused before any run. One that is about the request alone is returned as it is."""
    if problem.code in ("unknown-graph", "rejected-graph"):
        return Problem("unknown-graph", "No graph of that name can be called here", status=404)
    if problem.status >= 500 or problem.node or problem.line:
        fix = "Try again, or tell its operator."
        return Problem(problem.code, "The server could not do this", fix, status=problem.status)
    return problem


def _fault_of_request(problem: Problem) -> str | None:
    """A refusal by the graph's schema, or by f:validate of its input, speaks of the request alone."""
    if isinstance(problem, InvalidValue) and problem.is_of_request:
        return problem.fault
    return problem.message if problem.code == "bad-input" and problem.status < 500 else None


def _told(problem: Problem, code: str, status: int) -> dict[str, Value]:
    message = _fault_of_request(problem) or _SENTENCES.get(code, _FAILED)
    body: dict[str, Value] = error_answer(status, message).body | {"code": code}
    if "workflow" in problem.details:
        body["workflow"] = _standing(problem.details["workflow"])
    if last := problem.details.get("last_answer"):
        body["last_answer"] = last if last["status"] < 400 else {"status": last["status"]}
    return body


def _standing(workflow: dict[str, Value]) -> dict[str, Value]:
    return {name: workflow[name] for name in _OF_A_WORKFLOW if name in workflow}
