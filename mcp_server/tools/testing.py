"""test_graph. It imports the test engine only when called."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from engine.authoring.surface.runs import RunWarning
from engine.authoring.surface.sessions import Session
from engine.authoring.surface.values import Limits, Problem
from engine.authoring.surface.workspace import file_name_of
from mcp_server.tools.arguments import ConfirmWrites, InSession, Object, decoded
from mcp_server.tools.results import Result
from mcp_server.tools.tool import RUNS, ToolCall, tool

if TYPE_CHECKING:
    from engine.authoring.surface.testing import Case, Subject

_CASE = (
    "{name, body, headers?, mocks?: as for run, expect: {status?, body?, headers?, visits?: [node]}}; "
    "a workflow has steps: [{body, expect} or {wait: '2d', expect}]"
)
_UNTITLED = "untitled"


class CaseArguments(InSession):
    graph_id: Annotated[str | None, Field(description="Default: the draft")] = None
    cases: Annotated[list[Object] | None, Field(description=_CASE)] = None
    save: Annotated[bool, Field(description="Keep them, by name; deploy_graph runs them")] = False
    from_run: Annotated[str | None, Field(description="A run_id to make a case of")] = None
    confirm_writes: ConfirmWrites = False


@tool(CaseArguments, RUNS)
async def test_graph(call: ToolCall, arguments: CaseArguments) -> Result:
    """Run test cases (default: the saved ones). Gives differences by path, and branches no case reached. Matching is
    partial: "<any>" is any value, null is absent. HTTP calls and write tasks need mocks, unless a case has
    live: true."""
    from engine.authoring.surface.testing import Suite, parse_cases, saved

    workspace, session = call.workspace, call.workbench.session(arguments.session)
    entries = [_with_body_decoded(entry, workspace.limits) for entry in arguments.cases or ()]
    made: dict[str, Any] = {}
    subject = _subject(session, arguments.graph_id or _called_graph(session, arguments.from_run))
    if arguments.from_run:
        entries, made = await _with_recorded_case(session, arguments.from_run, entries, arguments.save)
    given = parse_cases(entries, workspace.limits)
    suite = Suite(session.runner, subject, given or _saved_cases(subject))
    if given:
        suite.require_targets()
    if arguments.save and given:
        _require_id(subject, arguments)
        saved.require_saveable(workspace, subject.graph_id, given)
    results = await suite.run(await suite.approval(call.options(arguments).consent), call.watch)
    suite.keep_runs(results.verdicts, session.name)
    data: dict[str, Any] = {"ok": not results.failures}
    if results.failures:
        data |= {"code": "tests-failed", "error": results.summary()}
    data["tested"] = subject.label
    if arguments.save and given:
        data["saved"] = saved.save_cases(workspace, subject.graph_id, given)
    data |= results.to_json() | made
    data["warnings"][:0] = _untested_draft(session, subject)
    return Result(data, "Give fewer cases at once; inspect with a run_id shows one run")


def _with_body_decoded(case: Object, limits: Limits) -> Object:
    """As for any tool's `body`, a string that holds an object or an array stands for it."""

    def mend(step: Any) -> Any:
        return step | {"body": decoded(step["body"], {}, limits)} if type(step) is dict and "body" in step else step

    steps = {"steps": list(map(mend, case["steps"]))} if type(case.get("steps")) is list else {}
    return dict(mend(case), **steps)


def _subject(session: Session, graph_id: str | None) -> Subject:
    """The graph of that id or, while there is none, the draft that is to be deployed under it."""
    from engine.authoring.surface.testing import stored_subject, undeployed_subject

    workspace, draft, label = session.workspace, session.graph, f"the draft of session {session.name}"
    if graph_id:
        file_name_of(graph_id)
        if stored := stored_subject(workspace, graph_id):
            return stored
        if not draft.nodes:
            workspace.graphs.named(graph_id)  # refuses, with the nearest id
        label += f", since no graph {graph_id} is deployed or exported"
    elif not draft.nodes:
        fix = "build one first, or give the graph_id of a deployed graph."
        raise Problem("missing-root-or-end", f"The session {session.name} has no draft to test", fix)
    return undeployed_subject(workspace, graph_id or draft.root_text("name") or _UNTITLED, draft, label)


def _called_graph(session: Session, run_id: str | None) -> str | None:
    """The graph that the run called, unless the draft is a version of it."""
    if run_id is None:
        return None
    launch = session.runner.history.get(run_id).launch
    is_draft = launch.kind in ("dry", "execute") or launch.program.graph_id == (
        session.graph.root_text("name") or _UNTITLED
    )
    return None if is_draft else launch.program.graph_id


async def _with_recorded_case(
    session: Session, run_id: str, entries: list[Object], to_save: bool
) -> tuple[list[Object], dict[str, Any]]:
    """A lone case with no request of its own amends the recorded one: it may name it, or say what it should give."""
    from engine.authoring.surface.testing import case_of_run, require_worth_saving

    case, left_open = await case_of_run(session.runner, session.runner.history.get(run_id))
    amends = len(entries) == 1 and entries[0].keys().isdisjoint(("body", "steps"))
    if to_save and not (amends and "expect" in entries[0]):
        require_worth_saving(case)
    if amends:
        case, entries = case | entries[0], []
    return [*entries, case], {"case": case} | ({"left_open": left_open} if left_open else {})


def _saved_cases(subject: Subject) -> list[Case]:
    from engine.authoring.surface.testing import saved

    read = saved.saved_cases if subject.shipped else saved.own_cases
    if cases := read(subject.workspace, subject.graph_id):
        return cases
    message = f"No cases were given, and {saved.FOLDER}/{subject.graph_id}.yaml has none for {subject.label}"
    raise Problem("no-tests", message, f"Give cases, each like {_CASE}. A draft's saved tests go by its root's name.")


def _require_id(subject: Subject, arguments: CaseArguments) -> None:
    if subject.graph_id == _UNTITLED and not arguments.graph_id and not subject.graph.root_text("name"):
        fix = "Set name on root, or give the graph_id that you will deploy it under."
        raise Problem("bad-argument", "The draft has no name to save its tests under", fix)


def _untested_draft(session: Session, subject: Subject) -> list[dict[str, str]]:
    """A warning that the stored graph was tested, for an author who may believe that the edited draft was."""
    from engine.authoring.surface.graphs import write_graph
    from engine.authoring.surface.tools import with_mark

    draft = session.graph
    names = (subject.graph_id,) if subject.shipped else (subject.graph_id, "")
    if "root" not in draft.nodes or draft is subject.graph or draft.root_text("name") not in names:
        return []
    if write_graph(with_mark(draft, None)) == write_graph(with_mark(subject.graph, None)):
        return []
    message = f"This tested {subject.label}, and the draft of session {session.name} differs from it"
    fix = (
        f"To test the draft, leave out graph_id; with name={subject.graph_id} on its root, it has the same saved tests."
    )
    return [RunWarning("draft-not-tested", "", "", message, fix).to_json()]
