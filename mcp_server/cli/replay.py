"""`minigraph replay`"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from engine.authoring.surface.replay import (
    CAPTURE,
    FLOW_PREFIX,
    WORKSPACE,
    Capture,
    CurrentLibrary,
    Recording,
    Replay,
    read_capture,
    replay_capture,
    replay_edited,
)
from engine.authoring.surface.runs import Program
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem, publish
from engine.authoring.surface.workspace import Workspace, undeployed_program
from mcp_server.cli import common
from mcp_server.cli.common import CALL_AT_FAULT, GOOD, GRAPH_AT_FAULT, Report

_ORIGINS = {CAPTURE: "the copy in the capture", WORKSPACE: "the workspace"}


@click.command("replay")
@click.argument("file")
@click.option("--graph", metavar="GRAPH", help="Replay against this id, JSON file or script, not the one that was run.")
@click.option("--recorded", is_flag=True, help="Use the capture's own copies of the graph, its sub-graphs and flows.")
@common.json_option
@common.workspace_option
def command(file: str, graph: str | None, recorded: bool, as_json: bool, workspace: str | None) -> None:
    """Repeat a captured run with no network, on the graph as it is now, and name the first difference.

    \b
      minigraph run example-fetch --body '{"person_id": 100}' --capture run.json
      minigraph replay run.json
    """
    if graph and recorded:
        raise click.UsageError("Give --graph or --recorded, not both.")

    async def work(workbench: Workbench) -> Report:
        space = workbench.workspace
        try:
            text = common.read_text_file(file, replace(space.limits, file_bytes=space.limits.capture_bytes))
            capture = read_capture(text, file)
            recording, baseline = await replay_capture(capture, space.config.secrets())
        except Problem as problem:
            if problem.details.get("limit") == "file_bytes":
                problem = space.limits.exceeded("capture_bytes", f"{file} is too large")
            return common.failed(problem)._replace(exit_code=CALL_AT_FAULT)
        if recorded or baseline.divergence is not None:
            copies = recording.record.library
            names = [*copies.programs, *(FLOW_PREFIX + flow_id for flow_id in copies.flows)]
            return _report(recording, baseline, CAPTURE, dict.fromkeys(names, CAPTURE), _cause(capture, space))
        library = CurrentLibrary(space, recording, capture.demo_port)
        program, origin = _current_program(graph, capture, recording.record.launch.program, library, space)
        replay = await replay_edited(recording, baseline, program, library, space.ports.python.call)
        return _report(recording, replay, origin, library.origins)

    common.conclude(workspace, as_json, work)


def _current_program(
    named: str | None, capture: Capture, copy: Program, library: CurrentLibrary, workspace: Workspace
) -> tuple[Program, str]:
    """The graph to replay against, under the recorded id, and where it came from."""
    if named is None and capture.graph_file is None:
        if library.graphs.find_deployed(copy.graph_id) is None:
            return copy, CAPTURE
        return library.graphs.program(copy.graph_id), WORKSPACE
    if named is None:
        path = Path(capture.name).resolve().parent / str(capture.graph_file)
        if not path.is_file():
            return copy, CAPTURE
        named = str(path.resolve())
    _, written = common.load_graph(named, workspace)
    program = undeployed_program(copy.graph_id, written, library.context)
    return program, named if common.is_file_name(named) else WORKSPACE


def _cause(capture: Capture, workspace: Workspace) -> str:
    """Why a graph that was not edited may diverge."""
    if unset := [name for name in capture.secret_names if name not in workspace.config.secrets()]:
        return f"The run may depend on the value of {', '.join(unset)}: set it, and list it under [secrets] env."
    secret = "a secret that it depends on has another value now, or " if capture.secret_names else ""
    return f"The capture's own copy of the graph diverges: {secret}another release of minigraph-mcp made it."


def _report(recording: Recording, replay: Replay, origin: str, used: dict[str, str], cause: str = "") -> Report:
    graph_id, divergence = recording.record.launch.program.graph_id, replay.divergence
    data: dict[str, Any] = {"ok": divergence is None, "graph_id": graph_id, "against": origin, "used": used}
    notes = [f"{name}: from {_ORIGINS.get(where, where)}" for name, where in [(graph_id, origin), *used.items()]]
    if divergence is None:
        assert replay.record is not None
        response = replay.record.outcome.response()
        data |= {"status": response.status, "body": publish(response.body), "headers": response.headers}
        text = f"Same as recorded: status {response.status}, with the same path, requests, output and state."
    else:
        fields = divergence.to_json()
        data |= {"code": "diverged", "divergence": fields} | ({"fix": cause} if cause else {})
        lines = [f"  {name + ':':10}{value}" for name, value in fields.items() if name != "kind"]
        text = "\n".join([f"Diverged: a different {divergence.kind}.", *lines, *filter(None, [cause])])
    mask = recording.masker.mask  # it knows the stand-ins too
    return Report(GRAPH_AT_FAULT if divergence else GOOD, mask(data), mask(text), "\n".join(notes))
