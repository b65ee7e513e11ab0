"""The contract as Mercury 4.12 works it out: every path that the nodes mention, typed by a few plain clues.

`describe graph` and the OpenAPI routes show this one, so that they say what Mercury says. `contract` is ours, and
follows values through the graph instead.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from engine.language.expressions import tree
from engine.language.graph.views import mentioned_paths
from engine.language.plan.entry import Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.schema.declaration import DeclaredSchema, Schema
from engine.language.sources import Constant, PathRead, PluginCall, Source
from engine.language.statements import keyword_of

ChildSchema = Callable[[str], DeclaredSchema | None]  # what the end of a deployed graph declares, by the graph's id

PARTS = ("input.body", "input.header", "output.body", "output.header")

_INDEX = re.compile(r"\[[^\[\]]*\]")
_PART = re.compile(r"(?:input|output)\.(?:body|header)(?=$|[.\[])")
_CONVERSIONS = {
    "text": "string", "int": "integer", "long": "integer", "float": "number", "double": "number", "boolean": "boolean",
}  # fmt: skip
_PLUGIN_TYPES = {
    name: kind
    for kind, names in {
        "integer": "length decimalCompare daysBetween monthsBetween yearsBetween",
        "number": "add subtract multiply div mod increment decrement round",
        "boolean": "eq ne gt lt and or not isNull notNull",
        "array": "listOfMap updateListOfMap",
        "string": "concat substring now uuid dateTime b64 lookup rangeLookup addDays addMonths addYears "
        "decimalAdd decimalSubtract decimalMultiply decimalDiv decimalMod decimalRound",
    }.items()
    for name in names.split()
} | _CONVERSIONS
_RESULT_TYPES = {"compute": "number", "condition": "boolean", "decimal": "string"}
_ARITHMETIC = frozenset({"+", "-", "*", "/", "%", "**"})
_DEEPEST = 40  # steps of a path; what lies below is left out


@dataclass(slots=True)
class ScannedPath:
    """One key of a request or a response, or the items of a list."""

    path: str
    type: str | None = None
    declared: Schema | None = None
    nodes: list[str] = field(default_factory=list)  # those that mention it or a part of it
    inferred: str | None = None  # the type that the graph shows, even where another is declared
    fields: dict[str, "ScannedPath"] = field(default_factory=dict)
    items: "ScannedPath | None" = None

    def walk(self) -> Iterator["ScannedPath"]:
        yield self
        for inner in (*filter(None, [self.items]), *(self.fields[name] for name in sorted(self.fields))):
            yield from inner.walk()

    @property
    def is_leaf(self) -> bool:
        return self.items is None and not self.fields

    @property
    def is_present(self) -> bool:
        return bool(self.nodes) or self.declared is not None


class TypedScan:
    def __init__(self, graph_plan: GraphPlan, child_schema: ChildSchema) -> None:
        self.parts = {name: ScannedPath(name) for name in PARTS}
        self.statuses: set[int] = set()  # the whole-number constants mapped to output.status
        root, end = (plan and plan.schema for plan in map(graph_plan.nodes.get, ("root", "end")))
        self.declared = {"input": root, "output": end}
        self._types: dict[str, str] = {}  # of any path in the state; the first found wins
        for plan in graph_plan.nodes.values():
            for path in mentioned_paths(plan.node):
                self._add(path, plan.alias)
        for side, schema in self.declared.items():
            for name, declared in zip(("body", "header"), schema or (), strict=False):
                _declare(self.parts[f"{side}.{name}"], declared)
        self._infer(graph_plan, child_schema)
        for part in self.parts.values():
            for scanned in part.walk():
                shape = "array" if scanned.items else "object" if scanned.fields else None
                scanned.inferred = shape or self._types.get(_general(scanned.path))
                scanned.type = (scanned.declared or {}).get("type") or scanned.inferred

    def mismatches(self) -> Iterator[str]:
        """Where a declared schema and the mappings disagree. Mercury only logs these."""
        for part in self.parts.values():
            for scanned in part.walk() if part.declared is not None else ():
                kinds = {scanned.type, scanned.inferred or scanned.type}
                if scanned.declared is None and scanned.is_leaf:
                    yield f"{scanned.path} is used but not declared"
                elif not scanned.nodes and scanned.is_leaf:
                    yield f"{scanned.path} is declared but not used"
                elif len(kinds) > 1 and kinds != {"integer", "number"}:
                    yield f"{scanned.path} is declared as {scanned.type} but used as {scanned.inferred}"

    def _add(self, path: str, alias: str) -> None:
        if not (start := _PART.match(path)):
            return
        scanned = self.parts[start[0]]
        for step in [None, *re.findall(r"\[[^\[\]]*\]|[^.\[\]]+", path[start.end() :])][:_DEEPEST]:
            if step is not None:
                scanned = _items_of(scanned) if step.startswith("[") else _field_of(scanned, step)
            if alias not in scanned.nodes[-1:]:
                scanned.nodes.append(alias)

    def _infer(self, graph_plan: GraphPlan, child_schema: ChildSchema) -> None:
        plans = graph_plan.nodes.values()
        mappings = [(plan, entry) for plan in plans for entry in plan.mappings]
        for _, entry in mappings:
            self._type_by_source(entry)
        for plan in plans:
            for entry in plan.statements:
                self._type_by_expression(plan, entry)
        for plan in plans:
            for call in plan.calls:
                declared = child_schema(call.target) if call.kind == "graph" else None
                for key, part in ((declared and declared.body) or {}).get("properties", {}).items():
                    self._note(f"{plan.alias}.result.{key}", part.get("type"))
        copies = [(_copied(plan, entry), entry.target) for plan, entry in mappings if _is_copy(entry)]
        for source, target in copies:
            if source.startswith("input.") and not target.startswith("output."):
                self._note(target, self._type_of_path(source))
        for source, target in copies:
            if target.startswith("output."):
                self._note(target, self._type_of_path(source))

    def _type_by_source(self, entry: Entry) -> None:
        source = entry.source
        assert source is not None
        if entry.key == "for_each":
            self._note(source.text, "array" if isinstance(source, PathRead) else None)
            return
        kind = _type_of_source(source)
        if entry.place == "state":
            self._note(entry.target, kind)
        reads_typed = isinstance(source, PluginCall) and (source.name in _CONVERSIONS or source.name == "defaultValue")
        if isinstance(source, PluginCall) and reads_typed and source.arguments:
            self._note(source.arguments[0].text, kind if source.arguments[0].text.startswith("input.") else None)
        if entry.target == "output.status" and isinstance(source, Constant) and kind == "integer":
            digits = source.body.text.strip()
            self.statuses.update([int(digits)] if re.fullmatch(r"[0-9]{1,9}", digits) else ())

    def _type_by_expression(self, plan: NodePlan, entry: Entry) -> None:
        keyword = keyword_of(entry.text, plan.dialect) or ""
        if entry.writes and keyword in _RESULT_TYPES:
            self._note(".".join(plan.written_by(entry)), _RESULT_TYPES[keyword])
        if entry.expression is None or keyword == "decimal":
            return
        numeric = [entry.expression.root] if keyword == "compute" and _calculates(entry.expression) else []
        if keyword != "compute":
            numeric = [term for term in entry.expression.walk() if _is_ordering(term)]
        for term in (inner for whole in numeric for inner in tree.walk_term(whole)):
            if isinstance(term, tree.Alone) and term.variable.key.startswith("input."):
                self._note(term.variable.key, "number")

    def _type_of_path(self, path: str) -> str | None:
        """A declared type wins."""
        for scanned in (each for name, part in self.parts.items() if path.startswith(name) for each in part.walk()):
            if _general(scanned.path) == _general(path) and scanned.declared and "type" in scanned.declared:
                return str(scanned.declared["type"])
        return self._types.get(_general(path))

    def _note(self, path: str, kind: str | None) -> None:
        if kind is not None:
            self._types.setdefault(_general(path), kind)


def _general(path: str) -> str:
    path = _INDEX.sub("[]", path)
    return path.lower() if path.startswith(("input.header", "output.header")) else path


def _items_of(scanned: ScannedPath) -> ScannedPath:
    scanned.items = scanned.items or ScannedPath(f"{scanned.path}[]")
    return scanned.items


def _field_of(scanned: ScannedPath, name: str) -> ScannedPath:
    if scanned.path.endswith("put.header") and scanned.path in PARTS:  # whose names are one in any case
        name = next((known for known in scanned.fields if known.lower() == name.lower()), name)
    return scanned.fields.setdefault(name, ScannedPath(f"{scanned.path}.{name}"))


def _declare(scanned: ScannedPath, schema: Schema | None) -> None:
    if schema is None:
        return
    scanned.declared = schema
    for name, part in ({name: {} for name in schema.get("required", ())} | schema.get("properties", {})).items():
        _declare(_field_of(scanned, name), part)
    if "items" in schema:
        _declare(_items_of(scanned), schema["items"])


def _type_of_source(source: Source) -> str | None:
    if isinstance(source, Constant):
        return _CONVERSIONS.get(source.kind)
    if not isinstance(source, PluginCall):
        return None
    if source.name in ("defaultValue", "ternary"):
        return _type_of_source(source.arguments[1]) if source.arguments[1:] else None
    return _PLUGIN_TYPES.get(source.name)


def _is_copy(entry: Entry) -> bool:
    return isinstance(entry.source, PathRead) and entry.place == "state" and entry.key != "for_each"


def _copied(plan: NodePlan, entry: Entry) -> str:
    text = entry.source.text if entry.source else ""
    return f"{plan.alias}.{text}" if entry.key == "output" and text.startswith("result") else text


def _calculates(expression: tree.Expression) -> bool:
    """Whether it has arithmetic outside all parentheses."""
    chains = (term for term in expression.walk() if isinstance(term, tree.Chain) and term.operators[0] in _ARITHMETIC)
    before_operators = (expression.text[: chain.operands[1].start].rstrip("( ") for chain in chains)
    return any(text.count("(") == text.count(")") for text in before_operators)


def _is_ordering(term: tree.Term) -> bool:
    return isinstance(term, tree.Chain) and term.operators[0] in tree.ORDERINGS
