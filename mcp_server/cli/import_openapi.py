"""`minigraph import-openapi`"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from engine.authoring.surface.graphs import Graph, graph_to_json, to_script, write_graph
from engine.authoring.surface.openapi import Description, add_endpoints, choose, import_report, load_description
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Workspace, write_atomically
from mcp_server.cli import common
from mcp_server.cli.common import CALL_AT_FAULT, GOOD, Report


@click.command("import-openapi")
@click.argument("source")
@click.argument("operations", nargs=-1)
@click.option("--query", "-q", default="", metavar="WORDS", help="List only the operations that match, best first.")
@click.option("--into", metavar="FILE.json", help="Add the nodes to this graph file, which is made if need be.")
@common.json_option
@common.workspace_option
def command(
    source: str, operations: tuple[str, ...], query: str, into: str | None, as_json: bool, workspace: str | None
) -> None:
    """Turn the operations of an OpenAPI or Swagger description into Provider and Dictionary nodes.

    SOURCE is a URL or a file in the workspace. With no OPERATIONS, they are listed. With some, their nodes are
    printed as a script, or added to a graph file.

    \b
      minigraph import-openapi data/pets.yaml --query "find pet"
      minigraph import-openapi data/pets.yaml getPet --into graphs/adopt.json
    """

    async def work(workbench: Workbench) -> Report:
        space = workbench.workspace
        try:
            if into is not None and not (operations and into.lower().endswith(".json")):
                fix = "Name a .json graph file, and the operations to add to it."
                raise Problem("bad-argument", f"Nothing can be imported into {into}", fix)
            description = await load_description(_located(source), space.ports, space.limits)
            return _import(description, operations, into, space) if operations else _listing(description, query)
        except Problem as problem:
            return common.failed(problem)._replace(exit_code=CALL_AT_FAULT)

    common.conclude(workspace, as_json, work)


def _located(source: str) -> str:
    """A shell completes paths from the working directory, so that is tried before the workspace."""
    with suppress(OSError):
        if "://" not in source and Path(source).is_file():
            return str(Path(source).absolute())
    return source


def _listing(description: Description, query: str) -> Report:
    lines = [operation.line() for operation in (description.search(query) if query else description.operations)]
    total = len(description.operations)
    data = {"ok": True, "title": description.title, "total": total, "operations": lines, "notes": description.notes}
    return Report(GOOD, data, "\n".join(lines), "\n".join([*description.notes, f"{len(lines)} of {total} operations"]))


def _import(description: Description, names: tuple[str, ...], into: str | None, workspace: Workspace) -> Report:
    endpoints, skipped = choose(description, names)
    before = common.load_graph(into, workspace)[1] if into and Path(into).exists() else Graph()
    graph, imported = add_endpoints(before, endpoints, workspace.limits, workspace.config.secret_names)
    data = {"ok": True, **import_report(imported, skipped, workspace.config)}
    if into is None:
        return Report(GOOD, data | {"graph": graph_to_json(graph)}, to_script(graph)[0].rstrip(), _summary(data))
    if graph is not before:
        write_atomically(Path(into), write_graph(graph))
    return Report(GOOD, data | {"path": into}, _summary(data))


def _summary(data: dict[str, Any]) -> str:
    blocks = []
    for operation in data["operations"]:
        lines = [*operation.get("differences", ()), *operation["fetcher"].split("\n")]
        heading = f"{operation['status']} {operation['dictionary']}{operation.get('contract', '')}"
        blocks.append("\n  ".join([heading, *lines]))
    labels = {"skipped": "skipped", "configure": "configure", "notes": "note"}
    return "\n".join([*blocks, *(f"{label}: {line}" for key, label in labels.items() for line in data.get(key, ()))])
