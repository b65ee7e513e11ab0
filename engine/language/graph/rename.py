"""Following a node's new name through the text that refers to it.

Only what the engine would read as that node changes: paths and RESET match its exact spelling, jumps any case.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from engine.base.values import Value
from engine.language.mappings import first_key
from engine.language.model import Node
from engine.language.node_rules import is_dictionary
from engine.language.sources import PathRead, PluginCall, Query, Source, Suffixed, parse_key, parse_source
from engine.language.templates import scan_variables

Rewrite = Callable[[str], str]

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
    def __init__(self, node: Node, new_name: str, nodes: Iterable[Node]) -> None:
        self.old = node.alias
        self.new = new_name
        self.is_provider = "url" in node.properties
        declared = (entry for other in nodes if _declares_parameters(other) for entry in other.lines("input"))
        self.is_parameter = any(entry.partition(":")[0].strip() == self.old for entry in declared)

    def follow(self, node: Node) -> Node:
        """The node with its references renamed; the same object if it has none."""
        changed = {}
        for key, rewrite in self._rewrites(node).items():
            value = node.properties.get(key)
            if (renamed := self._each_text(value, rewrite)) != value:
                changed[key] = renamed
        return replace(node, properties=node.properties | changed) if changed else node

    def _rewrites(self, node: Node) -> dict[str, Rewrite]:
        rewrites: dict[str, Rewrite] = {
            "mapping": self._mapping,
            "output": self._mapping,
            "for_each": self._mapping,
            "input": self._call_input,
            "statement": self._statement,
            "dictionary": self._name,
        }
        if node.skill:
            rewrites["exception"] = self._name
        elif "url" in node.properties:
            rewrites["input"] = self._provider_input
        if _declares_parameters(node):
            rewrites["input"] = self._parameter
        # Elsewhere `provider` may be plain data that happens to match.
        if self.is_provider or is_dictionary(node.types) or "output" in node.properties:
            rewrites["provider"] = self._name
        return rewrites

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
        if self.is_parameter and first_key(entry.rpartition("->")[0].strip()) == self.old:
            return entry
        return _both_sides(entry, self._key, str)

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
            case "COMPUTE":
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


def _declares_parameters(node: Node) -> bool:
    return is_dictionary(node.types) or (not node.skill and "provider" in node.properties)


def _both_sides(entry: str, source: Rewrite, target: Rewrite) -> str:
    left, arrow, right = entry.rpartition("->")
    return _trimmed(left, source) + arrow + _trimmed(right, target) if arrow else entry


def _trimmed(text: str, rewrite: Rewrite) -> str:
    """Rewrite the text, keeping the white space around it."""
    core = text.strip()
    start = len(text) - len(text.lstrip())
    return text[:start] + rewrite(core) + text[start + len(core) :]
