"""The rules of the gate on `task`, `async` and `progress`. They hold for every node, reached or not."""

from collections.abc import Iterator

from engine.base.errors import Problem, clip
from engine.base.text_forms import text_form
from engine.language.dialects import Dialect
from engine.language.model import EXTENSION, RESUME, SUSPEND, TASK, Node
from engine.language.plan.entry import script_line

RETURN_PATH = "x-return-path"  # the header in which a watched node tells its callee where to send progress

_TASK_SKILLS = (TASK, SUSPEND, RESUME)


def call_problems(node: Node, dialect: Dialect) -> Iterator[Problem]:
    """`node` has its settings filled in and its empty values dropped."""
    if dialect.task_needs_its_skill:
        yield from _task_problems(node)
    if dialect.async_children and node.skill is not None and "async" in node.properties:
        yield from _async_problems(node)
    if dialect.progress_events:
        yield from _progress_problems(node)


def _task_problems(node: Node) -> Iterator[Problem]:
    """The two skills that pause a workflow have a rule of their own for a missing task."""
    name = node.text("task")
    if node.skill == TASK and not name:
        yield Problem("missing-property", "A graph.task node needs a task", "Add the line task=NAME", node=node.alias)
    elif node.skill not in _TASK_SKILLS and name and type(node.properties["task"]) is str:
        who = f"{clip(node.skill)} calls none" if node.skill else "it has no skill"
        fix = "To call the task, set skill=graph.task. If it is data, give the property another name."
        yield _refusal("idle-task", node, "task", f"The node names a task, but {who}", fix)


def _async_problems(node: Node) -> Iterator[Problem]:
    written = text_form(node.properties["async"])
    if node.skill != EXTENSION:
        fix = "Remove it. To do this work in the background, move it to a graph and start that with graph.extension."
        yield _refusal("bad-async", node, "async", f"async means nothing to skill {clip(node.text('skill'))}", fix)
    elif written not in ("true", "false"):
        fix = "Write async=true or async=false, in lower case."
        yield _refusal("bad-async", node, "async", f"async is '{clip(written)}'", fix)
    elif written == "true" and node.lines("output"):
        message = "With async=true the node does not wait for an answer, so its output[] has nothing to map"
        yield _refusal("bad-async", node, "async", message, "Remove the output[] lines, or remove async=true.")


def _progress_problems(node: Node) -> Iterator[Problem]:
    message = node.properties.get("progress")
    if node.skill is not None and message is not None and not (type(message) is str and message.strip()):
        fix = "Write what the caller should read, as in progress=Checking stock, or remove it."
        yield _refusal("bad-progress", node, "progress", "progress is blank or is not text", fix)
    for line in node.lines("input") if "input" in node.properties else ():
        _, arrow, target = line.rpartition("->")
        if arrow and target.strip().lower() == f"header.{RETURN_PATH}":
            fix = "Remove the line. A node with progress=TEXT gives its callee that header."
            reason = f"The header {RETURN_PATH} belongs to the engine"
            yield Problem("bad-progress", reason, fix, node=node.alias, line=script_line("input", line))


def _refusal(code: str, node: Node, key: str, message: str, fix: str) -> Problem:
    return Problem(code, message, fix, node=node.alias, line=f"{key}={node.text(key)}")
