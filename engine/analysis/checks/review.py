"""One look at one graph: the facts that rules share, each worked out when first asked for."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Collection, Iterable
from functools import cached_property

from engine.analysis.checks.change import Change
from engine.analysis.checks.data import Data
from engine.analysis.checks.digraph import reachable
from engine.analysis.checks.entries import ERROR_SOURCE, Entry
from engine.analysis.checks.environment import Environment
from engine.analysis.checks.facts import DICTIONARY, PROVIDER, Facts, facts_of, route_of
from engine.analysis.checks.finding import Report
from engine.analysis.checks.flow import Flow, flow_of
from engine.base.suggest import nearest
from engine.language.model import EXTENSION, FETCHER, MATH, TASK, Graph, Node
from engine.language.settings import fill_settings
from engine.language.statements import Begin, End, Execute

_ANSWER = Entry("", "", "", "", writes=("result",))  # stands for the call of a task or an extension
_TELLTALES = {DICTIONARY: ("provider", "input", "output"), PROVIDER: ("url", "method", "input")}
_NEIGHBOURS = 20  # a name is compared with this many on each side of it, in order of spelling and of ending
_COMPARISONS = 3_000  # of two names; once they are spent, further findings come without a suggestion


class Review:
    def __init__(
        self,
        graph: Graph,
        environment: Environment,
        change: Change | None = None,
        facts: dict[str, Facts] | None = None,
    ) -> None:
        """With a `change`, the graph is a draft in the making, and only what that edit can bear on is looked at."""
        self.graph, self.environment, self.change = graph, environment, change
        self.drafting = change is not None
        self.told: set[tuple[str, str]] = set()  # causes already reported, for rules that would echo them
        self.asked: list[Report] | None = None  # if set, all that is wanted is whether these are found
        self._comparisons = 0
        self._in_role: dict[str, list[str]] = {}
        self._programs: dict[str, list[Entry]] = {}
        self.facts = facts or self._all_facts()
        keys = self.facts if change is None else change.affected(self.facts)
        self.focus = [self.facts[key] for key in sorted(keys) if key in self.facts]

    def of_earlier(self, before: Graph, asked: list[Report]) -> Review:
        """The same part of the draft as it was before the change, to see which of these reports it had already."""
        same_nodes = before.nodes == self.graph.nodes
        change = self.change and self.change._replace(deleted=set())
        earlier = Review(before, self.environment, change, self.facts if same_nodes else None)
        earlier.focus = [earlier.facts[facts.key] for facts in self.focus if facts.key in earlier.facts]
        earlier.asked = asked
        return earlier

    def asks_for(self, *codes: str) -> bool:
        return self.asked is None or any(report.code in codes for report in self.asked)

    @cached_property
    def downstream(self) -> Collection[str]:
        """The live nodes that the change can lead a run to, or all of them."""
        flow = self.flow
        if self.change is None:
            return flow.rank
        starts = [key for key in self.change.leads_to(self.facts) if key in flow.rank]
        return set(reachable(starts, flow.targets.__getitem__))

    @cached_property
    def loops(self) -> list[list[str]]:
        """The loops that have a node in focus, other than those that can suspend: each of their passes is a run."""
        flow, focus = self.flow, {facts.key for facts in self.focus}
        if self.drafting and not any(not focus.isdisjoint(flow.targets[key]) for key in self.downstream):
            return []
        near = (loop for loop in flow.loops if not focus.isdisjoint(loop))
        # A decision that lacks its skill only looks like an endless loop.
        unclear = {key for key, facts in self.facts.items() if not facts.role and "statement" in facts.node.properties}
        unclear.update(flow.sources.get("suspend", ()))
        return [loop for loop in near if unclear.isdisjoint(loop)]

    @cached_property
    def by_alias(self) -> dict[str, Facts]:
        """By exact spelling, as the state has them."""
        return {facts.alias: facts for facts in self.facts.values()}

    @cached_property
    def flow(self) -> Flow:
        routes = (route_of(f, self.statements(f)) if f.executes else f.route for f in self.facts.values())
        return flow_of(tuple(routes), tuple(self.graph.connections))

    @cached_property
    def data(self) -> Data:
        return Data(self)

    @cached_property
    def users(self) -> dict[str, list[Facts]]:
        """For each Dictionary, Provider and executed node, the nodes that use it."""
        users: dict[str, list[Facts]] = {}
        for facts in self.facts.values():
            for key in facts.uses:
                users.setdefault(key, []).append(facts)
        return users

    @cached_property
    def resetters(self) -> dict[str, list[Facts]]:
        """For each name in a live RESET, the nodes that run it. Any variable but {error.source} is under `{`."""
        resetters: dict[str, list[Facts]] = {}
        for facts in map(self.facts.__getitem__, self.flow.order):
            for name in self.resets(facts) if facts.resets or facts.executes else ():
                resetters.setdefault(name, []).append(facts)
        return resetters

    @cached_property
    def tasks(self) -> Collection[str]:
        return self.environment.tasks()

    @cached_property
    def callable_ids(self) -> Collection[str]:
        """All that `extension` may be."""
        return {*self.environment.graphs(), *(f"flow://{flow}" for flow in self.environment.flows())}

    def shows(self, awaits: str) -> bool:
        """Whether a report that awaits this is wanted. A rule may ask first, to spare itself the search for a fix."""
        return self.change is None or not awaits or awaits.lower() in self.change.deleted

    def first_idle(self, key: str) -> str:
        """The start of the row that leads to a node that is not live."""
        before, live = self.graph.predecessors, self.flow.rank
        row = reachable([key], lambda node: (other for other in before.get(node, ()) if other not in live))
        return row[-1]

    def resets(self, facts: Facts) -> list[str]:
        """The aliases in all the RESETs that the node runs."""
        if not facts.executes:
            return [alias for name in facts.resets for alias in self.reset_by(name, facts)]
        holders = (facts, *(self.facts[key] for key in set(facts.executes) if key in self.facts))
        return [alias for holder in holders for name in holder.resets for alias in self.reset_by(name, facts)]

    def reset_by(self, name: str, runner: Facts) -> list[str]:
        """The aliases that one name in a RESET may stand for."""
        if name == ERROR_SOURCE:
            return [self.facts[key].alias for key in self.flow.error_sources(runner.key)]
        return ["{" if "{" in name else name]

    def aliases_in_role(self, role: str) -> list[str]:
        if role not in self._in_role:
            self._in_role[role] = [facts.alias for facts in self.facts.values() if facts.role == role]
        return self._in_role[role]

    def alias(self, key: str) -> str:
        return self.facts[key].alias

    def listing(self, keys: Iterable[str], most: int = 5) -> str:
        names = [self.alias(key) for key in keys]
        if len(names) > most:
            return f"{', '.join(names[:most])} and {len(names) - most} more"
        return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))

    def dictionaries(self, fetcher: Facts) -> list[Facts]:
        named = (self.facts.get(key) for key in fetcher.dictionaries)
        return [facts for facts in named if facts and facts.role == DICTIONARY]

    def statements(self, facts: Facts) -> list[Entry]:
        """With each EXECUTE inlined."""
        if not facts.executes:
            return facts.statements
        inlined: list[Entry] = []
        for entry in facts.statements:
            module = self.facts.get(entry.statement.node.lower()) if isinstance(entry.statement, Execute) else None
            if len(inlined) <= self.environment.limits.loop_items:
                inlined += module.statements if module else [entry]
        return inlined

    def blocks(self, facts: Facts) -> tuple[list[Entry], list[Entry], list[Entry]]:
        """The statements before, in and after the node's own loop."""
        statements = self.statements(facts)
        if not facts.lines("for_each"):
            return statements, [], []
        kinds = [type(entry.statement) for entry in statements]
        if Begin not in kinds:
            return [], statements, []
        begin = kinds.index(Begin)
        end = [*kinds, End].index(End, begin)
        return statements[:begin], statements[begin + 1 : end], statements[end + 1 :]

    def program(self, facts: Facts) -> list[Entry]:
        """Every line that runs when the node does, borrowed ones too, in order."""
        if facts.role not in (FETCHER, TASK, EXTENSION) and not (facts.executes or "for_each" in facts.by_key):
            return facts.entries if facts.node.skill else []
        if facts.key not in self._programs:
            self._programs[facts.key] = self._program(facts)
        return self._programs[facts.key]

    def nearest(self, name: str, known: Collection[str], cutoff: float = 0.6) -> str | None:
        self._comparisons += min(len(known), 4 * _NEIGHBOURS)
        if self._comparisons > _COMPARISONS:
            return None
        if len(known) > 4 * _NEIGHBOURS:
            backwards = _around(name[::-1], [other[::-1] for other in known])
            known = [*_around(name, known), *(other[::-1] for other in backwards)]
        return next(iter(nearest(name, known, cutoff=cutoff)), None)

    def _program(self, facts: Facts) -> list[Entry]:
        if facts.role == MATH:
            before, body, after = self.blocks(facts)
            return [*before, *facts.lines("for_each"), *body, *after]
        call = [] if facts.role == FETCHER else [_ANSWER]
        for dictionary in self.dictionaries(facts):
            provider = self.facts.get(dictionary.text("provider").lower())
            request = provider.lines("input") if provider and provider.role == PROVIDER else []
            call += [*dictionary.lines("input"), *request, *dictionary.lines("output")]
        return [*facts.lines("for_each"), *facts.lines("input"), *call, *facts.lines("output")]

    def _all_facts(self) -> dict[str, Facts]:
        """A node with no skill gets its role from how it is used, or else from its type and properties."""
        nodes, environment = self.graph.nodes, self.environment
        facts = {
            key: facts_of(node, fill_settings(skill, environment.setting) if "${" in skill else skill, environment)
            for key, node in nodes.items()
            if (skill := node.skill) is not None
        }
        plain = {key: node for key, node in nodes.items() if node.skill is None}
        used = {key for fetcher in facts.values() for key in fetcher.dictionaries}
        providers = set()
        for key, node in plain.items():
            if (key in used and "url" not in node.properties) or _looks_like(node, DICTIONARY):
                facts[key] = facts_of(node, DICTIONARY, environment)
                providers.add(facts[key].text("provider").lower())
        for key, node in plain.items():
            if key not in facts:
                is_provider = key in providers or _looks_like(node, PROVIDER)
                facts[key] = facts_of(node, PROVIDER if is_provider else "", environment)
        return {key: facts[key] for key in nodes}


def _looks_like(node: Node, role: str) -> bool:
    """The type alone is not enough: it may be the author's word for their own data."""
    return not node.properties.keys().isdisjoint(_TELLTALES[role]) and role.lower() in map(str.lower, node.types)


def _around(name: str, known: Iterable[str]) -> list[str]:
    ordered = sorted(known)
    place = bisect(ordered, name)
    return ordered[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS]
