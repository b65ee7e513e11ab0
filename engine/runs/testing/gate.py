"""The saved tests, as a condition of deploying."""

from engine.base.errors import Problem
from engine.language.model import Graph
from engine.runs.approval import Decision
from engine.runs.runner import Runner, Watch
from engine.runs.testing.saved import FOLDER, own_cases
from engine.runs.testing.subject import undeployed_subject
from engine.runs.testing.suite import Suite


def saved_suite(runner: Runner, graph_id: str, graph: Graph) -> Suite | None:
    """None if there are no tests. Those of a shipped example do not bind a graph that takes its id."""
    try:
        cases = own_cases(runner.workspace, graph_id)
    except Problem as problem:
        problem.message = f"{graph_id} was not deployed, because its tests cannot be read. {problem.message}"
        raise
    return Suite(runner, undeployed_subject(runner.workspace, graph_id, graph, "the draft"), cases) if cases else None


async def require_passing(suite: Suite, decision: Decision, session: str, watch: Watch | None) -> int:
    """Returns how many cases passed, if all did."""
    results, graph_id = await suite.run(decision, watch), suite.subject.graph_id
    if not results.failures:
        return len(results.verdicts)
    suite.keep_runs(results.failures, session)
    report = results.to_json()
    raise Problem(
        "tests-failed",
        f"{graph_id} was not deployed: {results.summary()}",
        f"Mend the draft. If the change is meant, save a new case of that name, or edit {FOLDER}/{graph_id}.yaml.",
        **{key: report[key] for key in ("passed", "failed", "failures")},
    )
