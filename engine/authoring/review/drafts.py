"""The review of a session's draft."""

from engine.authoring.review.comparison import Review, Side, compare
from engine.authoring.session.origins import Replacing
from engine.authoring.session.state import SessionState
from engine.base.errors import Problem, clip
from engine.language.model import Graph
from engine.workspace.graphs import is_graph_id, load_from
from engine.workspace.storage.authorship import UNKNOWN, Author
from engine.workspace.versions import deployed_file, graph_of_version, kept_versions


async def review_draft(
    session: SessionState, graph_id: str | None = None, version: int | None = None, author: Author = UNKNOWN
) -> Review:
    """Against a deployed graph, by default its own, or against one of that graph's versions."""
    workspace, draft = session.workspace, session.graph
    if not draft.nodes:
        fix = "Build or import a graph first, or name another session."
        raise Problem("unknown-graph", f"Session '{clip(session.name)}' has no draft to compare", fix, status=404)
    own_id = own_graph_id(session)
    if version is None and graph_id and graph_id != own_id:
        workspace.graphs.deployed(graph_id)  # refuses a mistyped id
    graph_id = graph_id or own_id or "untitled"
    file, versions = deployed_file(workspace, graph_id), await kept_versions(workspace, graph_id)
    if version is not None:
        old = Side(await graph_of_version(workspace, graph_id, version), f"version {version}")
    elif file is not None:
        is_numbered = versions and versions[0].digest == file.digest
        label = f"version {versions[0].number}" if is_numbered else f"the file graphs/{graph_id}.json"
        old = Side(workspace.graphs.deployed(graph_id).graph, label)
    elif example := load_from(workspace.graphs.examples, graph_id):
        old = Side(example.graph, "the shipped example")
    else:
        old = Side(Graph(), f"nothing: {graph_id} is not deployed")
    review = await compare(session.runner, graph_id, old, Side(draft, "the draft"), [session.name])
    replacing = Replacing(graph_id, draft, session.drafts.origins(session.name).get(graph_id), author, session.name)
    if notice := replacing.notice(file, versions):
        refused = " It is refused unless forced." if replacing.is_stale(file, versions) else ""
        review.facts["deploying"] = f"Deploying replaces {notice}.{refused}"
    return review


def own_graph_id(session: SessionState) -> str | None:
    """The name on root, unless nothing is deployed so and the draft was read or deployed under another."""
    name, deployments = session.graph.root_text("name"), session.workspace.graphs.deployments
    origins = reversed(session.drafts.origins(session.name).items())
    # After a rebuild under a name, the session may well have moved on to another graph.
    others = (graph_id for graph_id, origin in origins if origin.rebuilt_by is None or not name)
    candidates = list(filter(is_graph_id, (name, *others)))
    return next((each for each in candidates if deployments.has(f"{each}.json")), next(iter(candidates), None))
