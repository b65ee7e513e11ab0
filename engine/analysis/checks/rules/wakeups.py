"""A `wake_after` whose wake-up would never come, would be refused, or would pass for a person's answer."""

from collections.abc import Iterator

from engine.analysis.checks.clues import one_edit_apart
from engine.analysis.checks.finding import MORE_EDITS, Report
from engine.analysis.checks.own_data import keeping_as_data
from engine.analysis.checks.registry import live_node_rule, neighbour_rule
from engine.analysis.checks.review import Review
from engine.analysis.flow.digraph import reachable
from engine.analysis.shape import Shape
from engine.base.errors import Problem
from engine.language.model import RESUME
from engine.language.numbers import parse_duration
from engine.language.plan.node_plan import NodePlan
from engine.language.schema.validation import refusal_text
from engine.language.settings import fill_settings
from engine.language.timing import WAKE_AFTER, WAKE_BODY, WOKEN, wake_after_ms
from engine.runtime.scopes import PERSIST_TASK, RETRIEVE_TASK

_TEST = f"IF: {{model.run}} == '{WOKEN}'"
_HEADERS = {"x-correlation-id": "any", "x-flow-id": "any", "x-ttl": "30000"}  # all that a wake-up has


def _asks_to_wake(node: Shape) -> bool:
    return WAKE_AFTER in node.properties


def _is_misspelt(key: str) -> bool:
    return key != WAKE_AFTER and (one_edit_apart(key.lower(), WAKE_AFTER) or key.lower() in ("wake_in", "wakeup_after"))


@neighbour_rule("ignored-property", when=lambda node: any(map(_is_misspelt, node.properties)))
def misspelt_wake(review: Review, plan: NodePlan) -> Iterator[Report]:
    for key in filter(_is_misspelt, plan.properties):
        text, message = plan.node.text(key), f"Nothing reads the property '{key}', so it has no effect"
        if not review.graph_plan.is_read(plan.alias, key):
            fix, replacement = f"Did you mean {WAKE_AFTER}?", f"{WAKE_AFTER}={text}"
            yield Report("ignored-property", plan.alias, message, fix, f"{key}={text}", replacement)


@neighbour_rule("bad-wake", when=_asks_to_wake)
def bad_wake(review: Review, plan: NodePlan) -> Iterator[Report]:
    suspend, resumes, as_data = review.nodes.get("suspend"), _resumes(review), keeping_as_data(plan, WAKE_AFTER)
    if suspend is None or not (plan is suspend or _pauses(review, plan)):
        if not review.graph_plan.is_read(plan.alias, WAKE_AFTER):  # or else it is the author's data
            fix = f"Move it to the node that is connected to suspend, or to the math node that jumps there. {as_data}"
            yield _report(plan, "bad-wake", f"{plan.alias} does not pause, so nothing is woken", fix, MORE_EDITS)
        return
    try:
        text = fill_settings(plan.node.text(WAKE_AFTER), review.environment.setting).strip()
        wake_after_ms(text, parse_duration(suspend.text("ttl")))
    except Problem as problem:
        yield _report(plan, "bad-wake", problem.message, f"{problem.fix} {as_data}")
        return
    if not resumes:
        fix = f"Add a graph.resume node with task={RETRIEVE_TASK} right after root."
        yield _report(plan, "bad-wake", "The graph has no resume node, so it cannot be woken", fix, MORE_EDITS)
    elif own := [
        each
        for each in (suspend, *resumes)
        if each.text("task") not in ("", PERSIST_TASK, RETRIEVE_TASK) or each.server
    ]:
        message = f"{own[0].alias} uses a store of its own, and only the built-in store keeps wake-ups"
        fix = f"Use the tasks {PERSIST_TASK} and {RETRIEVE_TASK} with no server, or call the graph from your own timer."
        yield _report(plan, "bad-wake", message, fix)
    elif refusal := _schema_refusal(review):
        fix = "Let the schema accept that body: require nothing, and check a new request after resume."
        yield _report(plan, "bad-wake", f'The wake-up has the body {{"wake": true}}. {refusal}', fix)


@live_node_rule("bad-wake", "wake-unread", when=_asks_to_wake)
def wake_mistaken(review: Review, plan: NodePlan) -> Iterator[Report]:
    flow, resumes = review.flow, {each.key for each in _resumes(review)}
    if not resumes or flow.unpredictable:
        return
    before = reachable(["root"], lambda key: () if key in resumes else flow.targets[key])
    for pause in _pause_points(review, plan):
        first = [pause.key] if pause.declaration.decides else flow.falls_to[pause.key]
        after = reachable(first, lambda key: () if key == "suspend" else flow.targets[key])
        if needed := _needed_input(review, ["root", *first], resumes):
            node, path = needed
            message = f"{node} fails without {path}, which the wake-up of {pause.alias} does not have"
            yield _report(plan, "bad-wake", message, f"Test {_TEST} first, or read it with f:defaultValue.")
        elif not _tells_a_wakeup([review.nodes[key] for key in (*before, *after)]):
            message = f"Nothing after {pause.alias} tells a wake-up from a call, so it would be taken as the answer"
            yield _report(plan, "wake-unread", message, f"Start with {_TEST}, and jump to what should then happen.")


def _report(plan: NodePlan, code: str, message: str, fix: str, awaits: str = "") -> Report:
    line = f"{WAKE_AFTER}={plan.node.text(WAKE_AFTER)}"
    return Report(code, plan.alias, message, fix, line, awaits=MORE_EDITS if code == "wake-unread" else awaits)


def _resumes(review: Review) -> list[NodePlan]:
    return [review.by_alias[alias] for alias in review.aliases_in_role(RESUME)]


def _pauses(review: Review, plan: NodePlan) -> bool:
    """A module's jump is made by the node that executes it, and that node is then the pause point."""
    flow = review.flow
    is_only_executed = plan.key in review.users and plan.key not in flow.rank
    return plan.route.anywhere or ("suspend" in flow.fixed_targets[plan.key] and not is_only_executed)


def _pause_points(review: Review, plan: NodePlan) -> list[NodePlan]:
    """Those that this node's wake_after is for."""
    pauses = [review.nodes[key] for key in dict.fromkeys(review.flow.sources.get("suspend", ()))]
    return [each for each in pauses if each is plan or (plan.key == "suspend" and not each.node.text(WAKE_AFTER))]


def _schema_refusal(review: Review) -> str | None:
    """A handler on root, or the owner's own validator, may let the wake-up in."""
    root = review.nodes.get("root")
    if root is None or root.schema is None or root.validator_calls:
        return None
    flow = review.flow
    handled = reachable(
        [root.route.handler] if root.route.handler in flow.routes else [], flow.fixed_targets.__getitem__
    )
    if any(review.nodes[key].role == RESUME for key in handled):
        return None
    return refusal_text(root.schema, WAKE_BODY, _HEADERS)


def _needed_input(review: Review, starts: list[str], resumes: set[str]) -> tuple[str, str] | None:
    """A node that every wake-up comes to, and a field of the body without which it fails."""
    from engine.analysis.contracts.transfers import transfers_of

    def sure_targets(key: str) -> list[str]:
        ways = [each for each in review.flow.outcomes[key] if each.kind != "failure"]
        return ways[0].targets if len(ways) == 1 and key not in resumes and key != "suspend" else []

    for key in reachable(starts, sure_targets):
        for transfer in transfers_of(review.nodes[key], review.graph):
            for steps, demand in transfer.uses if transfer.always and not transfer.looped else ():
                if demand.fatal and steps[:2] == ("input", "body") and steps[2:3] not in ((), ("wake",)):
                    return review.alias(key), f"input.body.{steps[2]}"
    return None


def _tells_a_wakeup(plans: list[NodePlan]) -> bool:
    """By `model.run`, by the body's `wake` or a copy of it, or in Python."""
    entries = [entry for plan in plans for entry in plan.steps]
    paths = {read.keys for entry in entries for read in entry.reads}
    if any(keys[-1:] == ("wake",) for keys in paths) or any(WOKEN in each.python.code for each in plans if each.python):
        return True
    return ("model", "run") in paths and any(WOKEN in entry.text for entry in entries)
