"""`minigraph diff`"""

import subprocess
from contextlib import suppress
from pathlib import Path

import click

from engine.authoring.surface.graphs import Graph, read_graph, write_graph
from engine.authoring.surface.review import (
    Review,
    Side,
    as_markdown,
    as_text,
    compare,
    review_draft,
    undeployed_program,
)
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem, clip
from engine.authoring.surface.workspace import Workspace, ids_in, is_graph_id
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, GRAPH_AT_FAULT, Report

_SESSIONS_SEARCHED = 10  # for dry runs, the most recently edited first
_GIT_WAITS_S = 60
_ALSO_DECIDE_ANSWERS = ("flows", "data", "minigraph.toml", "*.py")


@click.command("diff")
@click.argument("revision", metavar="[GIT-REVISION]", required=False)
@click.option("--session", help="Instead, compare this session's draft with its deployed graph.")
@click.option("--graph", "graph_id", metavar="ID", help="Only this graph.")
@click.option("--markdown", is_flag=True, help="Print Markdown with a Mermaid picture, for a pull request.")
@click.option("--exit-code", is_flag=True, help="Exit with 1 if a graph has changed.")
@common.json_option
@common.workspace_option
def command(
    revision: str | None,
    session: str | None,
    graph_id: str | None,
    markdown: bool,
    exit_code: bool,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Show how the deployed graphs differ from GIT-REVISION (default HEAD), and which answers change.

    The saved tests and recent recorded runs are played against both versions, with no network.
    """
    if revision is not None and session is not None:
        raise click.UsageError("Give GIT-REVISION or --session, and not both.")

    async def work(workbench: Workbench) -> Report:
        await workbench.drafts.ready()
        against = "HEAD" if revision is None else revision
        faults, notes = dict[str, Problem](), list[str]()
        if session is not None:
            reviews = [await review_draft(workbench.session(session), graph_id)]
        else:
            reviews, faults = await _against_revision(workbench, against, graph_id)
            notes = _other_changes(workbench.workspace.root, against)
        parts = [(as_markdown if markdown else as_text)(review) for review in reviews]
        if not parts and not faults:
            parts = [f"No graph differs from {against}."]
        notes += [f"{name} was not compared: {problem}" for name, problem in faults.items()]
        parts += [f"    {note}" if markdown else note for note in (" ".join(each.split()) for each in notes)]
        changed = any(review.differences for review in reviews)
        data = {
            "ok": not faults,
            "changed": changed,
            "graphs": [review.to_json() for review in reviews],
            "notes": notes,
        }
        code = GRAPH_AT_FAULT if faults or (exit_code and changed) else GOOD
        return Report(code, data, common.printable("\n\n".join(parts)))

    common.conclude(workspace, as_json, work)


async def _against_revision(
    workbench: Workbench, revision: str, only: str | None
) -> tuple[list[Review], dict[str, Problem]]:
    """The graphs that differ, and the faults of those that do not read."""
    workspace, faults = workbench.workspace, dict[str, Problem]()
    earlier = _graphs_at(workspace, revision, faults)
    ids = sorted({*earlier, *faults, *ids_in(workspace.graphs.deployments)})
    if only is not None and only not in ids:
        raise Problem(
            "unknown-graph", f"No graph named '{clip(only)}' is deployed, or was at {revision}", "Check the id."
        )
    as_they_were, reviews = {}, []
    for graph_id, graph in earlier.items():
        with suppress(Problem):
            as_they_were[graph_id] = undeployed_program(graph_id, graph, workspace.context)
    sessions = [draft.session for draft in workbench.drafts.list()[:_SESSIONS_SEARCHED]]
    for graph_id in (each for each in ids if each not in faults and only in (None, each)):
        try:
            file = workspace.graphs.deployments.load(f"{graph_id}.json")
        except Problem as problem:
            faults[graph_id] = problem
            continue
        before, after = earlier.get(graph_id, Graph()), file.graph if file else Graph()
        if write_graph(before) != write_graph(after):
            old, new = Side(before, f"revision {revision}", as_they_were), Side(after, "the working copy")
            reviews.append(await compare(workbench.runner, graph_id, old, new, sessions))
    return reviews, {name: problem for name, problem in faults.items() if only in (None, name)}


def _graphs_at(workspace: Workspace, revision: str, faults: dict[str, Problem]) -> dict[str, Graph]:
    root, graphs = workspace.root, {}
    for entry in _git(root, "ls-tree", "-z", "--long", _commit(root, revision), "--", "graphs/").split(b"\0"):
        about, _, path = entry.decode(errors="replace").partition("\t")
        graph_id = path.removeprefix("graphs/").removesuffix(".json")
        if path.endswith(".json") and is_graph_id(graph_id) and about.split()[1] == "blob":
            _, _, blob, size = about.split()
            try:
                if int(size) > workspace.limits.file_bytes:
                    raise workspace.limits.exceeded("file_bytes", f"{path} at {revision} is too large")
                content = _git(root, "cat-file", "blob", blob)
                graphs[graph_id] = read_graph(
                    content, f"{path} at {revision}", workspace.limits, workspace.config.dialect
                )
            except Problem as problem:
                faults[graph_id] = problem
    return graphs


def _other_changes(root: Path, revision: str) -> list[str]:
    listed = _git(root, "diff", "--name-only", "--relative", "-z", _commit(root, revision), "--", *_ALSO_DECIDE_ANSWERS)
    names = clip(", ".join(listed.decode(errors="replace").split("\0")[:-1]), 400)
    return (
        [f"These files have changed too, and both versions were played with them as they are now: {names}"]
        if names
        else []
    )


def _commit(root: Path, revision: str) -> str:
    if not root.is_dir():
        raise Problem("bad-workspace", f"The workspace {root} does not exist", "Give --workspace DIR.")
    _git(root, "rev-parse", "--git-dir")
    try:
        return (
            _git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
            .decode()
            .strip()
        )
    except Problem:
        fix = "Name a commit, a branch or a tag. A shallow clone may have to fetch it first."
        raise Problem("bad-argument", f"git knows no revision '{clip(revision)}'", fix) from None


def _git(root: Path, *arguments: str) -> bytes:
    fix = "Keep the workspace in git, or compare a draft with its deployed graph: --session NAME."
    try:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, timeout=_GIT_WAITS_S, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Problem("bad-workspace", f"git could not be run in {root}: {error}", fix) from None
    if done.returncode:
        raise Problem("bad-workspace", f"git says: {clip(done.stderr.decode(errors='replace').strip(), 300)}", fix)
    return done.stdout
