"""Where a run paused, and what the call that continues it should bring."""

from engine.analysis.flow.control import every_way_through
from engine.analysis.flow.digraph import reachable
from engine.language.model import MATH, SUSPEND
from engine.language.plan.graph_plan import GraphPlan
from engine.runs.record import RunRecord


def pause_point(record: RunRecord) -> str | None:
    """A stored run has only its path to go by."""
    if record.outcome.problem is not None:
        return None
    if record.workflow is not None:
        return record.workflow.get("node") if record.workflow.get("state") == "waiting" else None
    graph, path = record.launch.program.graph, record.path
    skills = [node and node.skill for node in map(graph.find, path)]
    return path[skills.index(SUSPEND) - 1] if SUSPEND in skills else None


def inputs_awaited(graph_plan: GraphPlan, pause: str) -> list[str]:
    """The paths of the input that are read after a pause. A math node decides again, so its own count too."""
    plans, key = graph_plan.nodes, pause.lower()
    if key not in plans:
        return []
    targets = every_way_through(graph_plan).fixed_targets
    later = reachable([key] if plans[key].role == MATH else targets[key], lambda each: targets[each])
    reads = (read for each in later for entry in plans[each].steps for read in entry.reads)
    return sorted({".".join(read.keys) for read in reads if read.keys[:1] == ("input",)})
