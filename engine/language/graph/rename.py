"""Following a node's new name through the text that refers to it.

Only what the engine would read as that node changes: paths and RESET match its exact spelling, jumps any case.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from copy import copy
from dataclasses import replace

from engine.base.values import Value
from engine.language.mappings import first_key
from engine.language.model import Graph, Node
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import DICTIONARY, PROVIDER, Property
from engine.language.plan.skills import SKILLS
from engine.language.sources import PathRead, PluginCall, Query, Source, Suffixed, parse_key, parse_source
from engine.language.templates import scan_variables

Rewrite = Callable[[str], str]

_OF_ANY_SKILL = {key: line for skill in SKILLS.values() for key, line in skill.by_key.items()}
_KEYWORD = re.compile(r"\s*([A-Za-z]+):")
_BRANCH_TARGET = re.compile(r"^([^\S\n]*(?:THEN|ELSE):\s*)(\S+)", re.I | re.M)
_NEXT_TARGET = re.compile(r"\A([\s,]*)([^\s,]+)")
_RESET_NAME = re.compile(r"(?:\{[^{}]*\}|[^\s,;\[\]])+")
_QUERY_ROOT = re.compile(
    r"""
      \$\.(?P<dotted>[\w-]+)
    | \$\[\s*['"](?P<bracketed>[\w-]+)['"]
    | '(?:[^'\\]|\\.)*+'? | "(?:[^"\\]|\\.)*+"?  # a string is passed over whole
    """,
    re.X,
)


class Renaming:
    def __init__(self, node: Node, new_name: str, graph: Graph) -> None:
        self.old = node.alias
        self.new = new_name
        graph_plan = GraphPlan(graph)
        self._plans = graph_plan.nodes | {
            key: graph_plan.alone(other, role)
            for key, other in graph.nodes.items()
            if (role := _unused_role(other, graph))
        }
        self._is_parameter = any(self.old in plan.parameters for plan in self._plans.values())
        self._by_form: dict[str, Rewrite] = {
            "mapping": self._mapping,
            "call input": self._call_input,
            "provider input": self._provider_input,
            "provider source": self._provider_source,
            "parameter": self._parameter,
            "statement": self._statement,
            "node name": self._name,
        }

    def follow(self, node: Node) -> Node:
        """The node with its references renamed; the same object if it has none."""
        plan = self._plans.get(node.key) or self._plans[self.old.lower()]
        declared = _idle_properties(node) | plan.declaration.by_key
        changed = {}
        for key, value in node.properties.items():
            line = declared.get(first_key(key))
            rewrite = self._by_form.get(line.form.name) if line else None
            if rewrite is not None:
                lowered = plan.runs_in_lower_case and rewrite == self._statement
                renamed = self._each_text(value, self._lowered_statement if lowered else rewrite)
                if renamed != value:
                    changed[key] = renamed
        return replace(node, properties=node.properties | changed) if changed else node

    def _each_text(self, value: Value, rewrite: Rewrite) -> Value:
        if type(value) is list:
            return [self._each_text(entry, rewrite) for entry in value]
        return rewrite(value) if type(value) is str and self.old.lower() in value.lower() else value

    def _name(self, text: str) -> str:
        return _trimmed(text, lambda name: self.new if name.lower() == self.old.lower() else name)

    def _mapping(self, entry: str) -> str:
        return _both_sides(entry, self._source, self._path)

    def _call_input(self, entry: str) -> str:
        """Its target is a parameter or a key of the body."""
        return _both_sides(entry, self._source, str)

    def _provider_input(self, entry: str) -> str:
        """A Provider has no variables, and a source that is also a declared parameter was meant as that."""
        if self._is_parameter and first_key(entry.rpartition("->")[0].strip()) == self.old:
            return entry
        return _both_sides(entry, self._key, str)

    def _provider_source(self, entry: str) -> str:
        return entry if self._is_parameter and first_key(entry.strip()) == self.old else _trimmed(entry, self._key)

    def _parameter(self, entry: str) -> str:
        name, colon, default = entry.partition(":")
        return name + colon + _trimmed(default, self._key)

    def _statement(self, entry: str) -> str:
        keyword = _KEYWORD.match(entry)
        if keyword is None:
            return entry
        body = entry[keyword.end() :]
        match keyword[1].upper():
            case "MAPPING":
                body = self._mapping(body)
            case "COMPUTE" | "CONDITION" | "DECIMAL":
                body = self._variables(body)
            case "IF":
                body = _BRANCH_TARGET.sub(self._jump, self._variables(body))
            case "NEXT" | "THEN" | "ELSE":
                body = _NEXT_TARGET.sub(self._jump, self._variables(body))
            case "RESET":
                body = _RESET_NAME.sub(lambda name: self.new if name[0] == self.old else name[0], self._variables(body))
            case "DELAY":
                body = self._variables(body)
            case "EXECUTE":
                body = self._name(body)
        return keyword[0] + body

    def _lowered_statement(self, entry: str) -> str:
        """Beside an EXECUTE, a path reads this node however its name is spelt."""
        if not self.old.islower():
            return self._statement(entry)
        for spelling in dict.fromkeys(re.findall(re.escape(self.old), entry, re.IGNORECASE)):
            other = copy(self)
            other.old = spelling
            entry = other._statement(entry)
        return entry

    def _jump(self, match: re.Match[str]) -> str:
        return match[1] + self._name(match[2])

    def _source(self, text: str) -> str:
        return self._parsed(parse_source(self._variables(text)))

    def _key(self, text: str) -> str:
        return self._parsed(parse_key(text))

    def _variables(self, text: str) -> str:
        pieces, position = [], 0
        for variable in scan_variables(text):
            if text[variable.start - 1 : variable.start] != "$":  # ${…} is a setting
                pieces += [text[position : variable.start], "{", self._key(variable.key), "}"]
                position = variable.end
        return "".join(pieces) + text[position:]

    def _parsed(self, source: Source) -> str:
        match source:
            case PathRead():
                return self._path(source.text)
            case Query():
                return _QUERY_ROOT.sub(self._query_root, source.text)
            case PluginCall():
                return self._arguments(source.text, source.arguments)
            case Suffixed() if source.name in ("and", "or", "concat"):
                return self._arguments(source.text, source.pieces)
        return source.text

    def _arguments(self, text: str, arguments: tuple[Source, ...]) -> str:
        position = text.find("(") + 1
        pieces = [text[:position]]
        for argument in arguments:
            start = text.index(argument.text, position)
            pieces += [text[position:start], self._parsed(argument)]
            position = start + len(argument.text)
        return "".join(pieces) + text[position:]

    def _path(self, text: str) -> str:
        return self.new + text[len(self.old) :] if first_key(text) == self.old else text

    def _query_root(self, match: re.Match[str]) -> str:
        if match["bracketed"] == self.old:
            return match[0].replace(self.old, self.new)
        if match["dotted"] != self.old:
            return match[0]
        # After a dot, hyphens are tolerated only outside filters, and a leading digit never.
        plain = self.new.replace("-", "_") if match.start() == 0 and self.new[0] != "-" else self.new
        return f"$.{self.new}" if plain.isidentifier() else f"$['{self.new}']"


def _unused_role(node: Node, graph: Graph) -> str | None:
    """In a draft, a Dictionary or a Provider may be there before the fetcher that will use it."""
    if node.skill is not None:
        return None
    provider = graph.find(node.text("provider"))
    # Elsewhere `provider` may be plain data that happens to match.
    if provider is not None and ("url" in provider.properties or "output" in node.properties):
        return DICTIONARY
    return PROVIDER if "url" in node.properties else None


def _idle_properties(node: Node) -> dict[str, Property]:
    """Lines that the node does not act on, as when its skill is still to come, follow a rename too.

    Without a skill, a single word such as `exception` may be plain data that happens to match.
    """
    return {key: line for key, line in _OF_ANY_SKILL.items() if line.listed or node.skill}


def _both_sides(entry: str, source: Rewrite, target: Rewrite) -> str:
    left, arrow, right = entry.rpartition("->")
    return _trimmed(left, source) + arrow + _trimmed(right, target) if arrow else entry


def _trimmed(text: str, rewrite: Rewrite) -> str:
    """Rewrite the text, keeping the white space around it."""
    core = text.strip()
    start = len(text) - len(text.lstrip())
    return text[:start] + rewrite(core) + text[start + len(core) :]
