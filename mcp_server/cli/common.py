"""What the commands share: the workspace, reading their arguments, and ending."""

import asyncio
import json
import os
import re
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import click

from engine.authoring.surface.graphs import Editor, Graph, each_mistake, read_graph, read_script
from engine.authoring.surface.runs import Consent
from engine.authoring.surface.values import Limits, Problem, clip, decode_text, parse_json, scrub
from engine.authoring.surface.workbench import Workbench
from engine.authoring.surface.workspace import CONFIG_FILE, Workspace, find_workspace
from mcp_server.cli.advice import for_terminal, with_terminal_advice
from mcp_server.client import connect
from mcp_server.env_option import env_option
from mcp_server.logs import log_children
from mcp_server.streams import mask_printing, stdout_to_stderr

GOOD, GRAPH_AT_FAULT, CALL_AT_FAULT = 0, 1, 2
_CALLERS_MISTAKES = frozenset(
    {"unknown-graph", "unknown-file", "bad-argument", "bad-name", "bad-mock", "unknown-mock-target", "confirm-writes"}
    | {"bad-workspace", "no-tests", "cannot-save", "bad-playground", "draft-not-empty", "bad-backup", "unknown-topic"}
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_folder_option = click.option("--workspace", metavar="DIR", help="The folder of graphs and configuration.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, for programs.")
confirm_option = click.option("--confirm-writes", is_flag=True, help="Allow calls that change other systems.")


class Report(NamedTuple):
    """How a command ends."""

    exit_code: int
    data: dict[str, Any]  # printed with --json
    text: str  # printed without
    notes: str = ""  # to stderr, without --json


def workspace_option(command: Callable[..., None]) -> Callable[..., None]:
    """`--workspace`, and `--env` with it."""
    return _folder_option(env_option(command))


def open_workbench(directory: str | None) -> Workbench:
    """Also says what is wrong with the workspace's configuration."""
    workbench = open_quietly(directory)
    for notice in notices_of(workbench, directory):
        click.echo(notice, err=True)
    return workbench


def open_quietly(directory: str | None) -> Workbench:
    try:
        workbench = Workbench(find_workspace(_named(directory)), connect)
    except Problem as problem:
        raise click.UsageError(for_terminal(str(problem))) from None
    mask_printing(workbench.workspace)
    log_children(workbench)
    return workbench


def notices_of(workbench: Workbench, directory: str | None) -> Iterator[str]:
    yield from workbench.workspace.config.notices()
    yield from workbench.runner.notices
    if not (_named(directory) or os.environ.get("MINIGRAPH_WORKSPACE")):
        yield from _notice_of_graphs_here(workbench.workspace.root)


def _named(directory: str | None) -> str | None:
    return directory or click.get_current_context().find_root().obj


def _notice_of_graphs_here(root: Path) -> Iterator[str]:
    """A server given --workspace writes no minigraph.toml, so a check in that folder would judge other graphs."""
    with suppress(OSError):
        if any(Path("graphs").glob("*.json")) and Path.cwd().resolve() != root:
            message = f"This folder has graphs/ but no {CONFIG_FILE}, so the workspace is {root}."
            yield f"{message} Fix: To use this folder, give `--workspace .` or run `minigraph init`."


def conclude(directory: str | None, as_json: bool, work: Callable[[Workbench], Awaitable[Report]]) -> NoReturn:
    """Open the workspace, do the work, print its report with secrets masked, and exit."""
    workbench = open_workbench(directory)
    masker = workbench.workspace.masker
    with stdout_to_stderr():  # what a task prints is no part of the result
        report = asyncio.run(_attempt(workbench, work))
    is_verbatim = "body" in report.data or "page" in report.data  # a graph's answer, or a page of help
    text = report.text if is_verbatim else for_terminal(report.text)
    report = Report(report.exit_code, with_terminal_advice(report.data), text, for_terminal(report.notes))
    if as_json:
        click.echo(scrub(json.dumps(masker.mask(report.data), ensure_ascii=False)))
    for text, to_stderr in () if as_json else ((report.text, False), (report.notes, True)):
        if text:
            click.echo(masker.text(text), err=to_stderr)
    sys.exit(report.exit_code)


def failed(problem: Problem) -> Report:
    exit_code = CALL_AT_FAULT if problem.code in _CALLERS_MISTAKES else GRAPH_AT_FAULT
    text = "\n".join(f"error {each.code}: {each}" for each in each_mistake(problem))
    return Report(exit_code, {"ok": False, **problem.to_json()}, "", text)


def printable(text: str) -> str:
    """Others' text, with its control characters spelt out so that it cannot drive the terminal."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def is_file_name(name: str) -> bool:
    """An id has no dot and no slash, so the two cannot be confused."""
    return "." in name or "/" in name or os.sep in name


def read_text_file(name: str, limits: Limits) -> str:
    return decode_text(read_file(name, limits), name)


def read_file(name: str, limits: Limits) -> bytes:
    """A file that the person named on the command line, anywhere they can read; `-` is stdin."""
    try:
        with click.open_file(name, "rb") as file:
            raw = file.read(limits.file_bytes + 1)
    except OSError as error:
        raise Problem("unknown-file", f"{name} cannot be read: {error.strerror}", "Check the path.") from None
    if len(raw) > limits.file_bytes:
        raise limits.exceeded("file_bytes", f"{name} is too large")
    return bytes(raw)


def load_graph(name: str, workspace: Workspace) -> tuple[str, Graph]:
    """The id and the graph that an argument names: a deployed or exported graph, a JSON file or a script."""
    if not is_file_name(name):
        return name, workspace.graphs.named(name).graph
    text, limits = read_text_file(name, workspace.limits), workspace.limits
    if name.lower().endswith(".json") or text.lstrip().startswith("{"):
        return Path(name).stem, read_graph(text.encode(), name, limits, workspace.config.dialect)
    editor = Editor(Graph(), limits)
    editor.apply_script(*read_script(text, limits))
    return Path(name).stem, editor.graph()


async def load_draft(session: str, workbench: Workbench) -> Graph:
    await workbench.drafts.ready()
    graph = workbench.session(session).graph
    if not graph.nodes:
        known = ", ".join(draft.session for draft in workbench.drafts.list()[:10]) or "none"
        raise Problem("unknown-graph", f"Session '{session}' has no nodes", f"The latest sessions are: {known}.")
    return graph


def json_argument(option: str, text: str, limits: Limits) -> Any:
    """JSON given inline, as @FILE, or as - for stdin."""
    if text == "-" or text.startswith("@"):
        text = read_text_file(text.removeprefix("@"), limits)
    try:
        return parse_json(scrub(text), limits)
    except ValueError as error:
        fix = f"Give JSON, quoted for your shell, or {option} @FILE."
        raise Problem("bad-argument", f"{option} is not JSON ({error}): {clip(text)}", fix) from None


def pairs_argument(option: str, pairs: tuple[str, ...]) -> dict[str, str]:
    """Repeated `NAME=VALUE` or `NAME: VALUE` options."""
    found = {}
    for pair in pairs:
        marks = [index for index in (pair.find("="), pair.find(":")) if index > 0]
        if not marks:
            raise Problem("bad-argument", f"{option} '{clip(pair)}' has no value", f"Write {option} NAME=VALUE.")
        found[pair[: min(marks)].strip()] = pair[min(marks) + 1 :].strip()
    return found


def terminal_consent(confirmed: bool) -> Consent:
    async def ask(question: str) -> bool:
        return click.confirm(question, err=True)

    return Consent(ask if sys.stdin.isatty() and not confirmed else None, confirmed, "repeat with --confirm-writes")


async def _attempt(workbench: Workbench, work: Callable[[Workbench], Awaitable[Report]]) -> Report:
    try:
        return await work(workbench)
    except Problem as problem:
        return failed(problem)
    finally:
        await workbench.aclose()
