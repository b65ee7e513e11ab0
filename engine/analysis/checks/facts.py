"""What one version of a node says by itself. It is worked out once and kept beside the node."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from engine.analysis.checks.entries import (
    ERROR_SOURCE,
    Entry,
    Read,
    parse_mapping_entry,
    parse_provider_entry,
    parse_statement_entry,
    source_reads,
)
from engine.analysis.checks.environment import Environment
from engine.analysis.checks.finding import Report
from engine.analysis.checks.flow import Route
from engine.analysis.checks.keys import DEEPEST, NAMESPACES, Keys, PathIndex, keys_of
from engine.base.text_forms import text_form
from engine.base.values import Value
from engine.language.mappings import RESERVED_PROPERTIES
from engine.language.model import (
    CALLING_SKILLS,
    EXTENSION,
    FETCHER,
    ISLAND,
    JOIN,
    MAPPER,
    MATH,
    RESUME,
    SUSPEND,
    TASK,
    Node,
)
from engine.language.settings import fill_settings, setting_keys
from engine.language.sources import parse_key
from engine.language.statements import NEXT, SINK, If, Next, next_target
from engine.runtime.compile.providers import split_parameter

DICTIONARY = "Dictionary"
PROVIDER = "Provider"

_CALL = ("for_each", "input", "output", "concurrency", "exception", "ttl")
KEYWORDS: dict[str, tuple[str, ...]] = {  # the properties that each role acts on, lists in the order in which they run
    MAPPER: ("mapping",),
    MATH: ("for_each", "statement"),
    FETCHER: ("dictionary", *_CALL),
    TASK: ("task", *_CALL),
    EXTENSION: ("extension", *_CALL),
    JOIN: (),
    ISLAND: (),
    SUSPEND: ("task", "exception", "ttl"),
    RESUME: ("task", "exception"),
    DICTIONARY: ("provider", "input", "output"),
    PROVIDER: ("url", "method", "input", "feature"),
}
_KINDS = {JOIN: "join", ISLAND: "island"}
LISTS = frozenset({"mapping", "statement", "dictionary", "for_each", "input", "output", "feature"})


class Mention(NamedTuple):
    """A line's use of another node's name."""

    entry: Entry
    word: str  # THEN, ELSE, NEXT, RESET, EXECUTE, exception, dictionary or provider
    name: str

    @property
    def is_jump(self) -> bool:
        return self.word in ("THEN", "ELSE", "NEXT", "exception")


class Facts:
    """`role` is the node's skill; without one it is DICTIONARY, PROVIDER or empty."""

    def __init__(self, node: Node, role: str, environment: Environment) -> None:
        self.node, self.role = node, role
        self.alias, self.key = node.alias, node.key
        self.limits = environment.limits
        self.settings: dict[str, Value] = {}  # each ${key} that was asked for, and the answer
        self.reports: list[Report] | None = None  # of the rules that need only these facts; set by the checker
        self.configured = "${" in repr(node.properties)
        self.by_key = {key: self._entries(key, environment) for key in KEYWORDS.get(role, ()) if key in node.properties}
        self.entries: list[Entry] = []
        for entries in self.by_key.values():
            self.entries += entries
        self.statements = self.by_key.get("statement", [])
        self.kinds = {type(entry.statement) for entry in self.statements}
        self.mappings: list[Entry] = []
        self.mentions: list[Mention] = []
        self.reads_nodes = False  # whether a line reads a path that starts with a node's name
        for entry in self.entries:
            if entry.source is not None:
                self.mappings.append(entry)
            for word, name in entry.names:
                self.mentions.append(Mention(entry, word, name))
            for read in entry.reads:
                if read.keys and read.keys[0] not in NAMESPACES:
                    self.reads_nodes = True
        self._sort_mentions()
        self.route = route_of(self, self.statements)

    def _sort_mentions(self) -> None:
        named: dict[str, list[str]] = {}
        self.mentioned: set[str] = set()
        for _, word, name in self.mentions:
            named.setdefault(word, []).append(name if word == "RESET" else name.lower())
            if "{" not in name:
                self.mentioned.add(name.lower())
        self.resets: Sequence[str] = named.get("RESET", ())
        self.executes: Sequence[str] = named.get("EXECUTE", ())
        self.dictionaries: Sequence[str] = named.get("dictionary", ())
        self.uses = (*self.executes, *self.dictionaries, *named.get("provider", ()))

    def lines(self, key: str) -> list[Entry]:
        return self.by_key.get(key, [])

    def text(self, key: str) -> str:
        """A single property that the role acts on, filled in and trimmed; empty if absent."""
        entries = self.by_key.get(key)
        return entries[0].text.strip() if entries else ""

    def report(self, code: str, message: str, fix: str, replacement: str | None = None, awaits: str = "") -> Report:
        """A report on the node as a whole."""
        return Report(code, self.alias, message, fix, "", replacement, awaits)

    def may_hold(self, key: str) -> bool:
        """False if no property is at or under this key. It spares most nodes the index below."""
        return any(name.startswith(key) or not name for name in self.node.properties)

    @cached_property
    def properties(self) -> PathIndex:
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
        declared = (split_parameter(entry.text) for entry in self.lines("input"))
        return {name: default is not None for name, default in declared}

    @cached_property
    def ignored(self) -> frozenset[str]:
        texts = self.node.lines("ignore") or [self.node.text("ignore")]
        return frozenset(code.strip() for text in texts for code in text.split(","))

    def _entries(self, key: str, environment: Environment) -> list[Entry]:
        listed = key in LISTS
        texts = self.node.lines(key) if listed else [text_form(self.node.properties[key])]
        entries = []
        for text in texts:
            entries.append(entry := Entry(self.alias, key, text, text, listed))
            if "${" in text:
                asked = {name: environment.setting(name) for name in setting_keys(entry.written)}
                self.settings |= asked
                entry.text = fill_settings(entry.written, asked.get)
                entry.hidden = tuple(text_form(value) for value in asked.values() if value not in (None, ""))
            if key == "statement":
                parse_statement_entry(entry, self.limits)
            else:
                self._parse(entry)
        return entries

    def _parse(self, entry: Entry) -> None:
        key, role = entry.key, self.role
        if key in ("exception", "dictionary", "provider"):
            if (name := entry.text.strip()) and (key != "exception" or name not in (NEXT, SINK)):
                entry.names = ((key, name),)
        elif key == "input" and role == PROVIDER:
            parse_provider_entry(entry)
        elif key == "input" and role == DICTIONARY:
            # A default that finds nothing in the state is literal text, so only a clear path counts as a read.
            reads = source_reads(parse_key(split_parameter(entry.text)[1] or ""))
            entry.reads = tuple(read for read in reads if len(read.keys) > 1 and read.keys[0] in NAMESPACES)
        elif key in ("mapping", "for_each", "input", "output"):
            parse_mapping_entry(entry)
            if key != "input" or entry.target.startswith("model."):
                entry.writes = keys_of(entry.target)
            if key == "output" and role in CALLING_SKILLS:
                entry.reads = tuple([self._in_full(read) for read in entry.reads])

    def _in_full(self, read: Read) -> Read:
        """In a call's output[], a source's `result` is the node's own."""
        short = read.use == "source" and read.keys[:1] == ("result",)
        return Read((self.alias, *read.keys), *read[1:]) if short else read


def facts_of(node: Node, role: str, environment: Environment) -> Facts:
    known: Facts | None = node.derived.get("checks")
    if (
        known is None
        or known.role != role
        or (known.limits is not environment.limits and known.limits != environment.limits)
        or (known.settings and any(environment.setting(key) != value for key, value in known.settings.items()))
    ):
        known = node.derived["checks"] = Facts(node, role, environment)
    return known


def always_jumps(entry: Entry) -> bool:
    """Whether this is an IF that names a node on both sides."""
    return len(entry.names) == 2 and isinstance(entry.statement, If)


def route_of(facts: Facts, statements: list[Entry]) -> Route:
    """Where the node can send its branch. `statements` have any EXECUTE inlined."""
    kind = "end" if facts.key == "end" else _KINDS.get(facts.role, "step")
    if kind == "end":
        return Route(facts.key, kind, False)
    handler = facts.text("exception") if "exception" in facts.by_key else ""
    if not statements:
        return Route(facts.key, kind, kind != "island", (), "" if handler == NEXT else handler.lower())
    names, falls = _decisions(statements, "for_each" in facts.by_key)
    jumps: dict[str, None] = {}
    anywhere = False
    for name in names:
        if "{" not in name:
            jumps[name.lower()] = None
        elif name != ERROR_SOURCE:
            anywhere = True
    return Route(facts.key, kind, falls, tuple(jumps), "", ERROR_SOURCE in names, anywhere)


def _decisions(statements: list[Entry], iterates: bool) -> tuple[list[str], bool]:
    """The jump targets, and whether the list can end without a jump."""
    names: list[str] = []
    pending = NEXT
    for entry in statements:
        if isinstance(entry.statement, If):
            names += [name for _, name in entry.names]
            if always_jumps(entry) and not iterates:
                return names, False
        elif isinstance(entry.statement, Next) and (name := next_target(entry.statement.target.text)):
            if iterates and pending != NEXT:  # each block reaches a decision of its own
                names.append(pending)
            pending = name
    if pending != NEXT:
        return [*names, pending], False
    return names, not any(map(always_jumps, statements))
