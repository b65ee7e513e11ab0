"""The plan of one node, and the declarations that it is lowered from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.records import record
from engine.base.text_forms import text_form
from engine.base.values import Value
from engine.language.dialects import DIALECTS, MERCURY_4_11, Dialect
from engine.language.dotted_keys import nest_keys
from engine.language.empty_values import without_empty
from engine.language.mappings import RESERVED_PROPERTIES
from engine.language.model import Graph, Node
from engine.language.plan.entry import JUMP_WORDS, Entry
from engine.language.plan.keys import DEEPEST, NAMESPACES, Keys, PathIndex, keys_of
from engine.language.python_code import PythonStep
from engine.language.schema.declaration import DeclaredSchema
from engine.language.settings import Lookup, fill_settings, setting_keys
from engine.language.sources import PluginCall

DICTIONARY = "Dictionary"
PROVIDER = "Provider"

_DEFAULT_LIMITS = Limits()
_NO_STATEMENTS: frozenset[type] = frozenset()


class Context(NamedTuple):
    """All that lowering needs to know of the workspace."""

    limits: Limits = _DEFAULT_LIMITS
    # With a lookup, the graph is as it was written, and is planned as it would be deployed. Without, it is resolved.
    setting: Lookup | None = None
    dialect: Dialect = MERCURY_4_11  # of a graph that names none


@record
class Form:
    """A kind of line."""

    name: str
    lower: Callable[[Entry, NodePlan], None] | None = None  # fills in the entry; None if its text says it all


@record
class Property:
    key: str
    form: Form
    listed: bool = False  # is written KEY[]=
    required: str = ""  # if it is, the line to add
    ours: bool = False  # Mercury takes it for plain data
    needs: str = ""  # the field of Dialect without which it is plain data

    def is_in(self, dialect: Dialect) -> bool:
        return not self.needs or bool(getattr(dialect, self.needs))


class Neighbours(Protocol):
    """The other nodes of the graph, each as it is by itself."""

    graph: Graph

    def skill_of(self, node: Node) -> str | None: ...
    def alone(self, node: Node, role: str) -> NodePlan: ...


@dataclass(frozen=True, eq=False)
class Role:
    """A skill, or the part that a node with no skill plays for a fetcher."""

    name: str
    short_name: str  # in pictures
    properties: tuple[Property, ...] = ()  # those that it acts on, with lists in the order in which they run
    finish: Callable[[NodePlan], None] | None = None  # works out what the lines mean together
    link: Callable[[NodePlan, Neighbours], None] | None = None  # brings in the lines of the nodes that it uses
    passage: Literal["step", "join", "island"] = "step"  # how the walk goes through it
    decides: bool = False  # its lines choose where the walk goes
    own_keys: tuple[str, ...] = ()  # what the skill itself writes under the node's name
    answer_keys: tuple[str, ...] = ()  # the same, but there only if one of the node's steps says so
    other_writes: tuple[Keys, ...] = ()  # and elsewhere in the state

    @cached_property
    def by_key(self) -> dict[str, Property]:
        return {each.key: each for each in self.properties}

    def properties_in(self, dialect: Dialect) -> dict[str, Property]:
        """Those that it acts on in this dialect, by key."""
        return self._by_dialect[dialect]

    @cached_property
    def _by_dialect(self) -> dict[Dialect, dict[str, Property]]:
        return {each: {p.key: p for p in self.properties if p.is_in(each)} for each in DIALECTS.values()}

    @property
    def pauses_by_connection(self) -> bool:
        """Whether connecting the node to `suspend` makes it a checkpoint."""
        return not self.decides and self.passage != "island"


class Route(NamedTuple):
    """Where a node can send its branch. Names are in lower case."""

    key: str
    kind: str  # step, join, island or end
    falls: bool  # can follow its connections
    jumps: tuple[str, ...] = ()
    handler: str = ""
    retries: bool = False  # jumps to {error.source}
    anywhere: bool = False  # jumps to some other variable
    falls_if_empty: bool = False  # every item of its for_each jumps, but there may be none


class CallSite(NamedTuple):
    """A call that the node makes. What only a run will show is None."""

    kind: str  # a key of the runtime's CALL_KINDS
    target: str  # what a mock names
    method: str | None = None
    url: str | None = None
    declared_effect: str | None = None


class Server(NamedTuple):
    """Where a node says that its function runs."""

    url: str
    headers: dict[str, str]


class Fetch(NamedTuple):
    """One entry of a fetcher's `dictionary[]`."""

    dictionary: NodePlan | None
    provider: NodePlan | None
    problem: Problem | None = None  # it fails the node when its turn comes


class Blocks(NamedTuple):
    """A node's statements, with each EXECUTE expanded. Without `for_each`, all of them are `before`."""

    before: Sequence[Entry] = ()
    repeated: Sequence[Entry] = ()
    after: Sequence[Entry] = ()


_NO_BLOCKS = Blocks()


class NodePlan:
    """Made by `GraphPlan`, kept beside its node, and never changed afterwards."""

    # Every rule reads these for every node, and a slot is the quickest attribute. The rarely set ones are in __dict__.
    __slots__ = (
        *("node", "alias", "key", "declaration", "role", "dialect", "limits", "derived", "settings", "properties"),
        *("by_key", "entries", "steps", "statements", "kinds", "mappings", "expanded", "blocks", "iterates"),
        *("naming", "reads_nodes", "resets", "executes", "dictionaries", "uses", "route"),
        *("has_faulty_line", "calls_plugins", "writes_output"),
        *("refusals", "calls", "python", "progress", "runs_in_lower_case", "_lookup", "_is_resolved", "__dict__"),
    )

    # What the role's `finish` and `link` may set.
    fetches: Sequence[Fetch] = ()
    modules: Sequence[NodePlan] = ()  # the nodes whose statements it borrows
    python_lacks_run = False  # it has what looks like code, which is plain data because it defines no `run`
    server: Server | None = None
    server_problem: Problem | None = None  # why its `server` cannot be used
    places: int | None = None  # the most that a DECIMAL keeps, if the node says
    schema: DeclaredSchema | None = None  # of root or end
    schema_problem: Problem | None = None
    validator_calls: Sequence[CallSite] = ()  # to the task that checks the input, if the owner has named one

    def __init__(self, node: Node, declaration: Role, dialect: Dialect, context: Context) -> None:
        self.node, self.alias, self.key = node, node.alias, node.key
        self.declaration, self.role = declaration, declaration.name
        self.dialect, self.limits = dialect, context.limits
        self.derived: dict[str, Any] = {}  # room for what others work out from this plan alone
        self.settings: dict[str, Value] = {}  # each key that lowering asked the configuration for, and the answer
        self._lookup = context.setting
        self._is_resolved: bool | None = None  # None while that has made no difference
        self.refusals: Sequence[Problem] = ()  # any of them fails the node before its first line
        self.calls: Sequence[CallSite] = ()
        self.python: PythonStep | None = None
        self.progress = ""  # what whoever watches the run is told when the walk arrives here
        self.blocks = _NO_BLOCKS
        self.expanded: Sequence[Entry] = ()  # its statements, with each EXECUTE replaced by those that it names
        try:  # a file may say "mapping[0]" or "server.url"
            self.properties = properties = nest_keys(node.properties, context.limits)
        except Problem:  # keys that cannot be nested stop the graph elsewhere
            self.properties = properties = node.properties
        self.by_key: dict[str, list[Entry]] = {}
        declared = declaration.properties_in(dialect)
        for key in declared:
            if key in properties:
                self.by_key[key] = self._entries(key, declared[key].listed)
        self.iterates = bool(self.by_key.get("for_each"))
        self.statements: Sequence[Entry] = self.by_key.get("statement", ())
        # Mercury lower-cases the statements of a node that has an EXECUTE.
        self.runs_in_lower_case = "execute:" in [entry.text.lstrip()[:8].lower() for entry in self.statements]
        self.entries: list[Entry] = []  # its own lines
        for key, entries in self.by_key.items():
            self.entries += entries
            if lower := declared[key].form.lower:
                for entry in entries:
                    lower(entry, self)
        self._index_entries()
        self.steps: Sequence[Entry] = () if node.skill is None else self.entries  # all that runs, borrowed lines too
        if not self.statements or self.key == "end":  # else the role's `finish` works it out from them
            self.route = self._route_by_connections()
        if dialect.progress_events and type(self.properties.get("progress")) is str:
            self.progress = self._entries("progress", listed=False)[0].text.strip()
        if declaration.finish is not None:
            declaration.finish(self)
        self._lookup = None  # a plan outlives the workspace's configuration

    def fits(self, declaration: Role, dialect: Dialect, context: Context) -> bool:
        """Whether lowering the node again would give the same plan."""
        limits, lookup, _ = context
        if self.declaration is not declaration or self.dialect is not dialect:
            return False
        if self.limits is not limits and self.limits != limits:
            return False
        if self._is_resolved is None:
            return True
        if lookup is None:
            return self._is_resolved
        return not self._is_resolved and all(lookup(key) == value for key, value in self.settings.items())

    @property
    def depends_on_settings(self) -> bool:
        """On their values, or on whether they are yet to be filled in."""
        return self._is_resolved is not None

    def is_as_written(self) -> bool:
        """For lowering: whether the node is yet to have its ${…} filled in and its old suffixes rewritten."""
        self._is_resolved = self._lookup is None
        return not self._is_resolved

    def setting(self, key: str) -> Value:
        """For lowering: a configured value, on which the plan then depends."""
        if self.is_as_written() and self._lookup is not None:
            self.settings[key] = self._lookup(key)
        return self.settings.get(key)

    def lines(self, key: str) -> list[Entry]:
        return self.by_key.get(key, [])

    def text(self, key: str) -> str:
        """A single property that the role acts on, filled in and trimmed; empty if absent."""
        entries = self.by_key.get(key)
        return entries[0].text.strip() if entries else ""

    def written_by(self, entry: Entry) -> Keys:
        """The path that the line writes when this node runs it; empty if there is none."""
        keys = entry.writes
        return (self.alias, *keys) if keys and keys[0] == "result" else keys

    def written_paths(self) -> Collection[Keys]:
        """All that its steps write, in their order and each once."""
        paths: dict[Keys, None] | None = self.derived.get("written paths")
        if paths is None:
            paths = {}
            for entry in self.steps:
                if entry.writes:
                    paths[self.written_by(entry)] = None
            self.derived["written paths"] = paths
        return paths

    @property
    def is_async(self) -> bool:
        """Whether the node starts its graph or flow, and does not wait for it."""
        return self.text("async") == "true"

    @property
    def skill_writes(self) -> list[Keys]:
        """The paths that the skill itself may write, beside those of its lines."""
        role = self.declaration
        return [*((self.alias, key) for key in (*role.own_keys, *role.answer_keys)), *role.other_writes]

    def may_hold(self, key: str) -> bool:
        """False if no property is at or under this key. It spares most nodes the index below."""
        return any(name.startswith(key) or not name for name in self.node.properties)

    @cached_property
    def initial_paths(self) -> PathIndex:
        """The paths, under the node's name, that hold a value when a run starts."""
        index = PathIndex()
        pending: list[tuple[Keys, Value]] = [
            ((self.alias, *keys_of(key)), value)
            for key, value in self.node.properties.items()
            if self.node.skill is None or key not in RESERVED_PROPERTIES
        ]
        while pending:
            keys, value = pending.pop()
            if type(value) is dict and value and len(keys) < DEEPEST:
                pending += (((*keys, *keys_of(key)), item) for key, item in value.items())
            else:
                index.add(keys[:DEEPEST])
        return index

    @cached_property
    def mentioned(self) -> set[str]:
        """The nodes that its lines name without a variable, in lower case."""
        return {name.lower() for entry in self.naming for _, name in entry.names if "{" not in name}

    @cached_property
    def names(self) -> set[str]:
        """All that the node's lines use as a node's name, in lower case."""
        paths = [read.keys for entry in self.entries for read in entry.reads] + [e.writes for e in self.mappings]
        return self.mentioned | {keys[0].lower() for keys in paths if keys}

    @cached_property
    def written_heads(self) -> set[Keys]:
        """The first two keys of each path that the node's lines write."""
        return {entry.writes[:2] for entry in self.entries if entry.writes}

    @cached_property
    def targets(self) -> set[str]:
        return {entry.target for entry in self.mappings}

    @cached_property
    def parameters(self) -> dict[str, bool]:
        """Of a Dictionary: the names that it declares, and whether each has a default."""
        declared = (entry.parameter for entry in self.entries if entry.parameter)
        return {parameter.name: parameter.default is not None for parameter in declared}

    def _entries(self, key: str, listed: bool) -> list[Entry]:
        value = self.properties[key]
        drops_empty = self.dialect.empty_values_dropped
        if drops_empty and type(value) is not str:
            value = without_empty({key: value}).get(key)
            if value is None:
                return []
        entries = []
        for item in (value if type(value) is list else ()) if listed else (value,):
            text = item if type(item) is str else text_form(item)
            entries.append(entry := Entry(self.alias, key, text, text, listed))
            if "${" in text and self.is_as_written():
                asked = {name: self.setting(name) for name in setting_keys(text)}
                entry.text = fill_settings(text, asked.get)
                entry.hidden = tuple(text_form(each) for each in asked.values() if each not in (None, ""))
        while drops_empty and listed and entries and entries[-1].written and not entries[-1].text:
            entries.pop()  # an unset ${…}
        return entries

    def _index_entries(self) -> None:
        statements = self.statements
        self.kinds = frozenset([type(entry.statement) for entry in statements]) if statements else _NO_STATEMENTS
        self.mappings: list[Entry] = []
        self.naming: list[Entry] = []  # the lines that name nodes
        self.reads_nodes = False  # whether a line reads a path that starts with a node's name
        self.has_faulty_line = self.calls_plugins = self.writes_output = False
        for entry in self.entries:
            if entry.source is not None:
                self.mappings.append(entry)
                if type(entry.source) is PluginCall:
                    self.calls_plugins = True
                if entry.writes and entry.writes[0] == "output":
                    self.writes_output = True
            elif entry.names:
                self.naming.append(entry)
            if entry.problem is not None:
                self.has_faulty_line = True
            for read in entry.reads:
                if read.keys and read.keys[0] not in NAMESPACES:
                    self.reads_nodes = True
        named: dict[str, list[str]] = {}
        for entry in self.naming:
            for word, name in entry.names:
                if word not in JUMP_WORDS:
                    named.setdefault(word, []).append(name if word == "RESET" else name.lower())
        self.resets: Sequence[str] = named.pop("RESET", ())
        self.executes: Sequence[str] = named.get("EXECUTE", ())
        self.dictionaries: Sequence[str] = named.get("dictionary", ())
        self.uses = (*self.executes, *self.dictionaries, *named.get("provider", ())) if named else ()

    def _route_by_connections(self) -> Route:
        if self.key == "end":
            return Route(self.key, "end", False)
        passage, handler = self.declaration.passage, self.text("exception")
        return Route(self.key, passage, passage != "island", (), "" if handler == "next" else handler.lower())
