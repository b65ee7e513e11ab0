"""A timer of several stages, in which a later stage would come too soon, too late or never."""

from collections.abc import Iterator

from engine.analysis.checks.finding import MORE_EDITS, Report, report_line
from engine.analysis.checks.registry import live_node_rule
from engine.analysis.checks.review import Review
from engine.analysis.flow.waking import Exit, exits_when_woken, is_checkpoint
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan
from engine.language.timing import WAKE_AFTER, wake_after_of


@live_node_rule("wake-too-soon", "wake-replaced", when=lambda node: WAKE_AFTER in node.properties)
def wake_stages(review: Review, plan: NodePlan) -> Iterator[Report]:
    """It looks at every pause at once, from the first node that has a wake_after."""
    if review.flow.unpredictable or __name__ in review.kept:
        return
    stages = review.kept[__name__] = _Stages(review)
    reports = {(report.code, report.node): report for report in stages.reports()}
    yield from reports.values()


class _Stages:
    def __init__(self, review: Review) -> None:
        self._review, self._flow = review, review.flow
        self._exits: dict[str, list[Exit]] = {}
        self._pauses = dict.fromkeys(self._flow.sources.get("suspend", ()))

    def reports(self) -> Iterator[Report]:
        for pause in (self._review.nodes[key] for key in self._pauses if self._wakes(key)):
            if decision := self._decision_behind(pause):
                message = (
                    f"A call that settles nothing moves on from {pause.alias} and pauses at {decision.alias}, "
                    f"which {'starts the time afresh' if self._wakes(decision.key) else 'drops the wake-up'}"
                )
                yield _replaced(pause, decision, message)
            for later in self._next_pauses(pause):
                if self._wakes(later.key):
                    if test := self._test_before_pausing(later.key):
                        yield _too_soon(pause, later, test)
                elif (decision := self._decision_behind(later)) and self._wakes(decision.key):
                    message = (
                        f"The wake-up of {pause.alias} pauses at {later.alias}, which has no {WAKE_AFTER}, "
                        f"so the time of {decision.alias} does not start until somebody calls"
                    )
                    yield _replaced(later, decision, message)

    def _wakes(self, key: str) -> bool:
        return bool(wake_after_of(self._review.graph, key))

    def _exits_of(self, key: str) -> list[Exit]:
        if key not in self._exits:
            self._exits[key] = exits_when_woken(self._review.nodes[key], self._flow)
        return self._exits[key]

    def _test_before_pausing(self, key: str) -> Entry | None:
        """The test that keeps every wake-up from pausing at this node, whichever pause it was for."""
        exits = self._exits_of(key)
        if any(each.target == "suspend" for each in exits):
            return None
        return next((each.test for each in exits if each.test), None)

    def _decision_behind(self, pause: NodePlan) -> NodePlan | None:
        """If this is a checkpoint, the decision straight after it that tests for a wake-up and can pause too."""
        following = self._flow.falls_to[pause.key] if is_checkpoint(pause, self._flow) else ()
        found = (key for key in following if key in self._pauses and any(each.test for each in self._exits_of(key)))
        return next(map(self._review.nodes.__getitem__, found), None)

    def _next_pauses(self, pause: NodePlan) -> Iterator[NodePlan]:
        """The first other places to pause on the ways that its wake-up takes because it is one.

        Other ways may hang on the request, which a wake-up lacks, so they are no evidence.
        """
        first = self._flow.falls_to[pause.key] if is_checkpoint(pause, self._flow) else [pause.key]
        ways = [(key, False) for key in first]
        seen = set(ways)
        for key, is_tested in ways:
            if is_tested and key in self._pauses:
                yield self._review.nodes[key]
                continue
            for target, test in self._exits_of(key):
                way = (target, is_tested or test is not None)
                if way not in seen and target not in ("suspend", pause.key):
                    seen.add(way)
                    ways.append(way)


def _too_soon(pause: NodePlan, later: NodePlan, test: Entry) -> Report:
    message = (
        f"The wake-up of {pause.alias} comes to {later.alias} with model.run still 'wake', "
        f"so {later.alias} takes it for its own and does not wait"
    )
    fix = (  # with no capitals in its statements, which an EXECUTE beside them would change
        f"Have {later.alias} test that it has paused already (help time). Before the test, put "
        f"`MAPPING: model.at_{later.key}:boolean(null=false) -> model.waited`. "
        "Test for the wake-up with `{model.run} == 'wake' && {model.waited}`. "
        f"After the test, put `MAPPING: boolean(true) -> model.at_{later.key}`."
    )
    if test.node != later.alias:  # the line is a module's, and may be right for the other nodes that execute it
        return Report("wake-too-soon", later.alias, message, f"Copy the test from {test.node}. {fix}")
    return report_line(test, "wake-too-soon", message, fix)


def _replaced(checkpoint: NodePlan, decision: NodePlan, message: str) -> Report:
    fix = (
        f"Pause at {decision.alias} alone, and put {WAKE_AFTER} there. Disconnect {checkpoint.alias} from suspend, "
        f"and have {decision.alias} jump to suspend on its first visit, as in help time."
    )
    return Report("wake-replaced", checkpoint.alias, message, fix, awaits=MORE_EDITS)
