"""The Python steps of deployed graphs, by the name under which Mercury calls them."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.language.python_code import PythonStep
from engine.runtime.program import Program
from engine.workspace.graphs import Graphs


class DeployedStep(NamedTuple):
    graph_id: str
    node: str
    step: PythonStep
    program: Program

    def __str__(self) -> str:
        return f"{self.node} in {self.graph_id}"


def steps_named(graphs: Graphs, name: str, graph_ids: Sequence[str] | None = None) -> list[DeployedStep]:
    """Of these graphs, or of all. A graph that cannot be called has none."""
    found = []
    for graph_id in graphs.deployed_ids() if graph_ids is None else graph_ids:
        try:
            file = graphs.find_deployed(graph_id)
        except Problem:
            continue
        if file is not None:
            named = ((node, step) for node, step in file.python_steps.items() if step.name == name)
            found += [DeployedStep(graph_id, node, step, file.program()) for node, step in named]
    return found


def step_meant(graphs: Graphs, name: str, graph_id: str | None, node: str | None) -> DeployedStep | None:
    """The step that a caller means. Raises Problem, with status 409, if that could be either of two different ones.

    Newer Mercury engines say which graph and node is calling. Older ones give only the name.
    """
    own = steps_named(graphs, name, [graph_id]) if graph_id else []
    steps = [each for each in own if each.node == node] or own or steps_named(graphs, name)
    if len({each.step.code for each in steps}) > 1:
        places = clip(", ".join(map(str, steps)), 500)
        fix = "Give each its own task name, or send the headers x-graph-id and x-node."
        raise Problem("python-name-shared", f"Different Python steps are named {name}: {places}", fix, status=409)
    return steps[0] if steps else None
