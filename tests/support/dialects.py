"""Scripts and deployed graphs in a chosen dialect."""

from engine.language.graph.file_format import write_graph
from tests.support.graphs import built


def in_dialect(dialect, script):
    """The script, with the dialect named on its root."""
    return script.replace("create node root\n", f"create node root\nmercury={dialect}\n", 1)


def current(script):
    return in_dialect("4.12", script)


def deploy(workspace, graph_id, script):
    """Write the graph's file, without the checks of deploy_graph."""
    (workspace / "graphs").mkdir(exist_ok=True)
    (workspace / "graphs" / f"{graph_id}.json").write_bytes(write_graph(built(script)))
