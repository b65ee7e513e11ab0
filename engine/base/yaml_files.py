"""YAML as JSON-like values, with the line of every key and item.

Values are built from the parser's events, without recursion, so depth and size are refused before they cost anything.
Scalars follow YAML 1.2: `on`, `no` and dates are text.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.text_files import clean_text, invisible_fix
from engine.base.values import ITEM_BYTES, Value, admit, scrub

_Lines = dict[str | int, int]

_TOO_DEEP = "the YAML is nested too deeply"
_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", f"{_TAG}str", f"{_TAG}timestamp", f"{_TAG}binary")
_KNOWN_TAGS = (None, *_TEXT_TAGS, *(_TAG + name for name in ("int", "float", "bool", "null", "map", "seq", "merge")))
_WORDS: dict[str, Value] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# A leading zero keeps digits as text: 01234 is a postcode, and YAML 1.1 and 1.2 disagree on its value.
_WHOLE = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,300})|0x[0-9a-fA-F]{1,200}|0o[0-7]{1,200}")
_DECIMAL = re.compile(r"[-+]?(?:\.[0-9]+|(?:0|[1-9][0-9]*)(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")


@dataclass(frozen=True, slots=True)
class YamlDocument:
    value: Value  # keys in written order, nulls kept; an alias shares its anchor's value
    _lines: dict[int, _Lines] = field(repr=False)  # by the id of each map and list

    def line_of(self, *path: str | int) -> int:
        """The line of the key or item at this path, or of the last one on the way that exists."""
        value, line = self.value, 1
        for step in path:
            lines = self._lines.get(id(value), {})
            if step not in lines:
                break
            value, line = value[step], lines[step]
        return line


def load_yaml(text: str, name: str, limits: Limits) -> YamlDocument:
    """One YAML document. Raises Problem, which names the file and the line."""
    import yaml

    text = scrub(clean_text(text))
    builder = _Builder(name, limits)
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        if error.problem_mark and "nesting depth" in str(error.problem):  # libyaml reads ahead, and has its own limit
            raise builder.too_much("nesting", error.problem_mark.line + 1, _TOO_DEEP) from None
        raise _syntax_problem(error, text, name) from None
    except yaml.reader.ReaderError as error:
        character = chr(error.character)
        line = text.count("\n", 0, max(text.find(character), 0)) + 1
        raise _problem(name, line, f"the character U+{ord(character):04X} is not allowed", "Remove it.") from None
    return YamlDocument(builder.value, builder.lines)


class _Node(NamedTuple):
    value: Value
    size: int  # in nodes, with aliases expanded
    height: int


@dataclass(slots=True)
class _Open:
    """A map or list whose end has not been read yet."""

    value: Any
    anchor: str | None
    line: int
    size_before: int
    height: int = 0
    key: str | None = None  # read, and waiting for its value
    key_line: int = 0
    merging: bool = False
    merged: set[str] = field(default_factory=set)


class _Builder:
    def __init__(self, name: str, limits: Limits) -> None:
        self.value: Value = None
        self.lines: dict[int, _Lines] = {}
        self._name = name
        self._limits = limits
        self._open: list[_Open] = []
        self._anchors: dict[str, _Node] = {}
        self._size = 0
        self._finished = False

    def take(self, event: Any) -> None:
        kind, line = type(event).__name__, event.start_mark.line + 1
        if getattr(event, "tag", None) not in _KNOWN_TAGS:
            fix = "Remove the tag, or quote the value if it is text that starts with !."
            raise _problem(self._name, line, f"the tag {clip(event.tag)} is not supported", fix)
        if kind == "ScalarEvent":
            self._scalar(event, line)
        elif kind == "AliasEvent":
            self._alias(event.anchor, line)
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            self._start({} if kind == "MappingStartEvent" else [], event.anchor, line)
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            closed = self._open.pop()
            node = _Node(closed.value, self._size - closed.size_before, closed.height + 1)
            self._place(node, closed.anchor, closed.line)

    def _scalar(self, event: Any, line: int) -> None:
        text = scrub(event.value)
        typed = not event.style if event.tag is None else event.tag not in _TEXT_TAGS
        self._count(1, 0, line)
        parent = self._open[-1] if self._open else None
        if parent and parent.key is None and type(parent.value) is dict:
            parent.merging = typed and text == "<<"
            typed = False
        value = _typed(text, self._limits) if typed else text
        self._place(_Node(value, 1 + len(text) // ITEM_BYTES, 0), event.anchor, line)

    def _alias(self, anchor: str, line: int) -> None:
        if anchor not in self._anchors:
            cyclic = any(each.anchor == anchor for each in self._open)
            why = "is inside its own anchor" if cyclic else "has no anchor above it"
            fix = "Write the value out, or quote it if it is text that starts with *."
            raise _problem(self._name, line, f"the alias *{clip(anchor)} {why}", fix)
        node = self._anchors[anchor]
        self._count(node.size, node.height, line)
        self._place(node, None, line)

    def _start(self, container: Any, anchor: str | None, line: int) -> None:
        self._count(1, 1, line)
        self._anchors.pop(anchor or "", None)
        self.lines[id(container)] = {}
        self._open.append(_Open(container, anchor, line, self._size - 1))

    def _count(self, size: int, height: int, line: int) -> None:
        self._size += size
        if self._size > self._limits.yaml_nodes:
            raise self.too_much("yaml_nodes", line, "the YAML has too many values, with its aliases expanded")
        if len(self._open) + height > self._limits.nesting:
            raise self.too_much("nesting", line, _TOO_DEEP)

    def too_much(self, limit: str, line: int, what: str) -> Problem:
        problem = self._limits.exceeded(limit, f"{self._name}, line {line}: {what}")
        problem.details.update(file=self._name, line_number=line)
        return problem

    def _place(self, node: _Node, anchor: str | None, line: int) -> None:
        if anchor:
            self._anchors[anchor] = node
        if not self._open:
            self._finish(node.value, line)
            return
        parent = self._open[-1]
        parent.height = max(parent.height, node.height)
        if type(parent.value) is list:
            self.lines[id(parent.value)][len(parent.value)] = line
            parent.value.append(node.value)
        elif parent.key is not None:
            self._set(parent, parent.key, node.value)
        elif type(node.value) is str:
            parent.key, parent.key_line = node.value, line
        else:
            fix = "Put the value in quotes if it is text that starts with { or [."
            raise _problem(self._name, line, "a key must be text", fix)

    def _finish(self, value: Value, line: int) -> None:
        if self._finished and value is not None:
            raise _problem(self._name, line, "a second document starts here", "Keep one document in each file.")
        if value is not None:
            self.value, self._finished = value, True

    def _set(self, parent: _Open, key: str, value: Value) -> None:
        lines = self.lines[id(parent.value)]
        if parent.merging:
            self._merge(parent, value if type(value) is list else [value])
        elif key in lines and key not in parent.merged:
            message = f"the key {clip(key)} is already on line {lines[key]}"
            raise _problem(self._name, parent.key_line, message, "Keep one of them.")
        else:
            parent.value[key], lines[key] = value, parent.key_line
            parent.merged.discard(key)
        parent.key, parent.merging = None, False

    def _merge(self, parent: _Open, sources: list[Value]) -> None:
        for source in sources:
            if type(source) is not dict:
                raise _problem(self._name, parent.key_line, "<< merges only maps", "Give it the alias of a map.")
            for key, item in source.items():
                if key not in parent.value:
                    parent.value[key] = item
                    parent.merged.add(key)
                    self.lines[id(parent.value)][key] = self.lines[id(source)][key]


def _typed(text: str, limits: Limits) -> Value:
    if text in _WORDS:
        return _WORDS[text]
    if _WHOLE.fullmatch(text):
        return admit(int(text, 0), limits)
    return float(text) if _DECIMAL.fullmatch(text) else text


def _syntax_problem(error: Any, text: str, name: str) -> Problem:
    lines = text.split("\n")
    line = min((error.problem_mark or error.context_mark).line + 1, len(lines))
    written = lines[line - 1]
    if "\t" in written[: len(written) - len(written.lstrip())]:
        return _problem(name, line, "the line is indented with a tab", "Indent with spaces.")
    message = error.problem
    if error.context and error.context_mark and error.context_mark.line + 1 != line:
        message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    fix = "Check the indentation and the brackets, and quote any text that holds ': ' or starts with a symbol."
    # A key with no plain space after its colon is noticed only on the next line.
    return _problem(name, line, message, invisible_fix("\n".join(lines[max(line - 2, 0) : line])) or fix)


def _problem(name: str, line: int, message: str, fix: str) -> Problem:
    return Problem("bad-yaml", f"{name}, line {line}: {message}", fix, file=name, line_number=line)
