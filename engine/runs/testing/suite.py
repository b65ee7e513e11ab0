"""Running cases against a graph, as calls to it would run once it is deployed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from engine.analysis.contracts import effects_of
from engine.base.errors import Problem, clip
from engine.language.model import RESUME, SUSPEND
from engine.runs.approval import Consent, Decision, decide
from engine.runs.runner import Runner, Watch
from engine.runs.testing.cases import Case
from engine.runs.testing.coverage import Gaps, find_gaps
from engine.runs.testing.playing import CasePlay
from engine.runs.testing.subject import Subject
from engine.runs.testing.verdicts import Verdict
from engine.runtime.mocks import Mock, always_mocked, require_targets


@dataclass(frozen=True, slots=True)
class Results:
    verdicts: list[Verdict]
    gaps: Gaps

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if not verdict.passed]

    def summary(self) -> str:
        """One sentence on the failures, of which there must be some."""
        first = self.failures[0]
        counts = f"{len(self.failures)} of {len(self.verdicts)} cases failed"
        return f"{counts}. In '{clip(first.case.name)}', {clip(first.reasons()[0], 400)}"

    def to_json(self) -> dict[str, Any]:
        passes = [verdict for verdict in self.verdicts if verdict.passed]
        warnings = [
            each.to_json() | {"message": f"In '{clip(verdict.case.name)}', {clip(each.message, 600)}"}
            for verdict in passes
            for each in verdict.notable_warnings()
        ]
        return {
            "passed": len(passes),
            "failed": len(self.failures),
            "failures": [verdict.to_json() for verdict in self.failures],
            "coverage": self.gaps.to_json(),
            "warnings": warnings,
            "passes": [{"name": verdict.case.name, "run_id": verdict.runs[-1].run_id} for verdict in passes],
        }


class Suite:
    def __init__(self, runner: Runner, subject: Subject, cases: Sequence[Case]) -> None:
        self.subject = subject
        self.cases = cases
        self._runner = runner
        self._workspace = runner.workspace
        self._callees = self._workspace.callees()
        self._targets = effects_of(subject.graph, self._callees).targets
        self.writers = [case for case in cases if case.live and self._writes(case)]

    def require_targets(self) -> None:
        """Refuse a mock of something that the graph never calls. Unless this is asked, it fails its own case only."""
        for case in self.cases:
            try:
                require_targets(case.mocks, self._targets)
            except Problem as problem:
                problem.message += f" (case '{clip(case.name)}')"
                raise

    async def approval(self, consent: Consent) -> Decision:
        """One question for all the live cases, since a call can carry only one answer."""
        if not self.writers:
            return Decision(allowed=self._workspace.config.writes == "allow", consent=consent)
        sealed = set.intersection(*map(self._sealed, self.writers)) & set(map(str.lower, self._targets))
        action = f"The live tests of {self.subject.graph_id}"
        return await decide(self._workspace, self.subject.graph, consent, action, list(map(Mock, sealed)))

    async def run(
        self, decision: Decision, watch: Watch | None = None, on_verdict: Callable[[Verdict], None] | None = None
    ) -> Results:
        verdicts = []
        for case in self.cases:
            verdict, began = Verdict(case), perf_counter()
            try:
                await self._run_case(verdict, decision, watch)
            except Problem as problem:
                verdict.problem = problem
            verdict.took_ms = (perf_counter() - began) * 1000
            verdicts.append(verdict)
            if on_verdict is not None:
                on_verdict(verdict)
        runs = (record for verdict in verdicts for record in verdict.runs)  # a wake-up may be a sub-graph's
        reached = (each.log.coverage for each in runs if each.log and each.launch.program is self.subject.compiled)
        return Results(verdicts, find_gaps(self.subject.compiled, reached))

    def keep_runs(self, verdicts: Sequence[Verdict], session: str) -> None:
        """For `inspect`. The first failure goes in last, so that it is the last to be pushed out."""
        in_order = sorted(verdicts, key=lambda verdict: verdict.passed)[::-1]
        records = [record for verdict in in_order for record in (*verdict.failed_children, *verdict.runs)]
        for record in records[-self._workspace.limits.stored_runs :]:
            self._runner.history.add(record, session)

    async def _run_case(self, verdict: Verdict, decision: Decision, watch: Watch | None) -> None:
        require_targets(verdict.case.mocks, self._targets)
        asks_approval = any(verdict.case is writer for writer in self.writers)
        await CasePlay(self._runner, self.subject, verdict, decision, asks_approval, watch).run()

    def _writes(self, case: Case) -> bool:
        return bool(effects_of(self.subject.graph, self._callees, mocked=self._sealed(case)).writes)

    def _sealed(self, case: Case) -> set[str]:
        """The targets that the case cannot reach: those it mocks, and the store."""
        nodes = self.subject.compiled.graph.nodes.values()
        return always_mocked(case.mocks) | {n.text("task").lower() for n in nodes if n.skill in (SUSPEND, RESUME)}
