"""The run, as one graph's state sees it. Knowing the graph, it can tell a surprise from what the author meant."""

from typing import Any

from engine.base.errors import Site, clip
from engine.base.losses import Losses
from engine.base.values import Value
from engine.language import pattern_braces
from engine.language.digits import SEND_AS_TEXT
from engine.language.paths import find, parse_path, path_of
from engine.language.plan import columns, lone_matches
from engine.language.plan.absences import is_optional, is_provided_for
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.ignoring import ignored_codes
from engine.language.plan.keys import Keys, keys_of
from engine.language.plan.reads import Read
from engine.language.plan.uses import Line, uses_of
from engine.language.state import State
from engine.runtime.rounded_wholes import rounded_wholes
from engine.runtime.run import Run


class GraphHost:
    def __init__(self, run: Run, graph_plan: GraphPlan, within: str = "") -> None:
        """`within` is the id of a sub-graph, so that its warnings say which graph their node is in."""
        self._run = run
        self._graph_plan = graph_plan
        self._within = within
        self._null_copies: set[Keys] = set()  # where explicit nulls have been mapped to
        self.decimal_places = run.decimal_places  # asked too often to go through __getattr__

    def __getattr__(self, name: str) -> Any:
        return getattr(self._run, name)

    def take_request(self, losses: Losses, root: dict[str, Value]) -> None:
        """Hear what the request's body lost on its way in. A number that no line reads is no loss."""
        self._run.losses.add_nulls_of(losses)
        for path, sentence in rounded_wholes(losses, find(root, "input.body"), "input.body"):
            if uses_of(self._graph_plan).is_read(keys_of(path)):
                self.warn("digits-lost", Site("root"), sentence, SEND_AS_TEXT)
                break

    def warn(self, code: str, site: Site, message: str, fix: str = "") -> None:
        if not self._ignores(site, code):
            self._run.warn(code, self._placed(site), message, fix)

    def missing(self, site: Site, source: str, state: State) -> None:
        if self._run.gaps_expected:
            return
        absence = _absence_at(self._graph_plan, site)
        if absence.column is not None:
            message = f"{clip(source, 200)} had no value, so {columns.consequence(absence.column)}"
            self.warn("columns-out-of-step", site, message, columns.fix_for(absence.column))
        elif pattern_braces.is_part_of_pattern(source, site.line):
            message = f"{{{clip(source)}}} had no value: {pattern_braces.REASON}"
            self.warn("no-value", site, message, pattern_braces.FIX)
        elif not absence.is_expected(source) and not self._ignores(site, "no-value"):
            if self._is_explicit_null(source, state.root):
                self._null_copies.update(line.written for line in absence.lines)
            else:
                self._run.missing(self._placed(site), source, state)

    def lone_match(self, site: Site, match: Value) -> None:
        known = self._graph_plan.derived.setdefault("list needs", {})
        if site not in known:
            uses = uses_of(self._graph_plan)
            needs = ((line, lone_matches.list_need(uses, line)) for line in _lines_at(self._graph_plan, site))
            known[site] = next((each for each in needs if each[1]), (None, None))
        line, need = known[site]
        if need and not (type(match) is list and need.may_select_a_list):
            message = f"{clip(need.query)} had one match, and gave {need.outcome(line.entry)}"
            self.warn("lone-match", site, message, lone_matches.FIX)

    def _is_explicit_null(self, source: str, root: dict[str, Value]) -> bool:
        """Whether the path breaks off at a null that somebody sent or stored."""
        path = parse_path(source.removeprefix("$."))
        keys = keys_of(source)
        here: Value = root
        for step in path.steps if path else ():
            one = path_of(step)
            if (inside := one.find(here)) is None:
                was_dropped = type(here) is dict and type(step) is str and self._run.losses.was_null(here, step)
                is_copy = any(keys[:length] in self._null_copies for length in range(2, len(keys) + 1))
                return was_dropped or is_copy or one.exists(here)
            here = inside
        return False

    def _ignores(self, site: Site, code: str) -> bool:
        node = self._graph_plan.graph.nodes.get(site.node.lower())
        return node is not None and "ignore" in node.properties and code in ignored_codes(self._graph_plan.of(node))

    def _placed(self, site: Site) -> Site:
        return Site(f"{self._within} node {site.node}", site.line) if self._within else site


class _Absence:
    """What it means for one line to find no value. It is worked out once for a graph."""

    def __init__(self, graph_plan: GraphPlan, site: Site) -> None:
        uses, self.lines = uses_of(graph_plan), _lines_at(graph_plan, site)
        gapped = (line for line in self.lines if columns.skips_cells(line))
        paired = (each for each in gapped if columns.pairing_of(uses, each) or columns.goes_out_with_others(uses, each))
        self.column = next(paired, None)
        reads = self.lines[0].entry.reads if self.lines else ()
        self._unhandled: list[Read] = [
            read
            for read in reads
            if not all(is_optional(line) or is_provided_for(uses, line, read) for line in self.lines)
        ]
        self._handled = {read.path for read in reads} - {read.path for read in self._unhandled}

    def is_expected(self, source: str) -> bool:
        return source in self._handled or bool(self._handled and not self._unhandled)


def _absence_at(graph_plan: GraphPlan, site: Site) -> _Absence:
    known: dict[Site, _Absence] = graph_plan.derived.setdefault("absences", {})
    if site not in known:
        known[site] = _Absence(graph_plan, site)
    return known[site]


def _lines_at(graph_plan: GraphPlan, site: Site) -> list[Line]:
    if "lines by site" not in graph_plan.derived:
        by_site: dict[Site, list[Line]] = {}
        for line in uses_of(graph_plan).lines:
            by_site.setdefault(line.entry.site, []).append(line)
        graph_plan.derived["lines by site"] = by_site
    return list(graph_plan.derived["lines by site"].get(site, ()))
