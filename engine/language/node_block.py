"""The lines under `create node` and `update node`: a type, and properties as KEY=VALUE."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator

from engine.base.errors import Problem, Site, clip
from engine.base.limits import Limits
from engine.base.values import Value
from engine.language.node_rules import UNTYPED, check_mappings, check_name, mapping_lists, property_path
from engine.language.python_code import CODE_PROPERTY, step_code, syntax_tree
from engine.language.state import Tree

QUOTES = "'''"
_OTHER_QUOTES = 'Inside the code, quote text with """ instead.'

_WITH = re.compile(r"with[ \t]+(?:(?P<type>types?)(?:[ \t]*[:=]|[ \t]|$)|properties(?:[ \t]*:|[ \t]|$))", re.I | re.A)
_IF_PART = re.compile(r"(?:IF|THEN|ELSE):|&&|\|\|", re.I)
_ANOTHER_COMMAND = re.compile(r"(?:(?:create|update|delete)[ \t]+(?:node|connection)|connect)[ \t]+[^=\s]", re.I)
_OPENS_QUOTES = re.compile(r"\s*[\w.\[\]-]+[ \t]*=[ \t]*'''")


class NodeBlock:
    """Takes a block line by line. After a Problem, `line_number` is the line at fault."""

    def __init__(self, name: str, type_name: str | None, limits: Limits, line_number: int = 1) -> None:
        self.name = name
        self.line_number = self.first_line = line_number
        self.is_empty = True
        self._type = type_name
        self._properties = Tree({}, limits)
        self._line_of_value: dict[str, int] = {}
        # Quotes that were closed by what looks like the next value's opening marker.
        self._doubtful_quotes: tuple[int, str] | None = None
        # The line that closed the quotes of Python code, and whether the code seems to go on past it.
        self._code_end: tuple[int, str, bool] | None = None
        self._is_in_cut_code = False  # then the other lines are code, and no further mistakes
        self._untrimmed: dict[str, str] = {}  # quoted values as they were typed, by what they are trimmed to

    def add(self, number: int, line: str, following: Iterator[str]) -> None:
        """Read a trimmed line that is not blank. A quoted value takes its other lines from `following`."""
        if self._is_in_cut_code:
            return
        self.line_number, self.is_empty = number, False
        self._doubtful_quotes, doubtful = None, self._doubtful_quotes
        code_end = self._code_end
        try:
            self._read(line, following)
        except Problem as problem:
            if code_end and (code_end[2] or (QUOTES in line and not _OPENS_QUOTES.match(line))):
                self.line_number, line, _ = code_end
                self._is_in_cut_code = True
                raise _code_cut_short().at(Site(self.name, line)) from None
            if doubtful := doubtful or self._doubtful_quotes:
                self.line_number, line = doubtful
                raise _never_closed().at(Site(self.name, line)) from None
            raise problem.at(Site(self.name, line)) from None

    def finish(self) -> tuple[tuple[str, ...], dict[str, Value]]:
        types = (self._type,) if self._type else UNTYPED
        properties = self._properties.snapshot()
        if (code := step_code(properties)) in self._untrimmed:
            # Trimming would move only the first line of code that is indented as a whole.
            properties = properties | {CODE_PROPERTY: textwrap.dedent(self._untrimmed[code]).strip()}
        try:
            check_mappings(self.name, types, properties)
        except Problem as problem:
            self.line_number = self._line_of_value.get(problem.line or "", self.first_line)
            raise
        return types, properties

    def refused_mappings(self) -> list[tuple[int, Problem]]:
        """Every mapping that `finish` would refuse, with its line's number."""
        types, properties = (self._type,) if self._type else UNTYPED, self._properties.snapshot()
        refused = []
        for key in mapping_lists(types, properties):
            for entry in properties[key]:
                try:
                    check_mappings(self.name, types, {key: [entry]})
                except Problem as problem:
                    refused.append((self._line_of_value.get(problem.line or "", self.first_line), problem))
                if entry is None:  # a skipped index; the rest of the gap would say the same
                    break
        return refused

    def _read(self, line: str, following: Iterator[str]) -> None:
        header = _WITH.match(line)
        rest = line[header.end() :].strip() if header else line
        if header and header["type"]:
            self._read_type(rest)
        elif rest:
            self._read_property(rest, following)

    def _read_type(self, text: str) -> None:
        if len(text.split()) != 1:
            found = f"'{clip(text)}'" if text else "nothing"
            fix = "Write the type as one word on a line of its own: with type TYPE"
            raise Problem("bad-command", f"'with type' takes one word, and is followed by {found}", fix)
        self._type = self._type or check_name(text, "type")

    def _read_property(self, line: str, following: Iterator[str]) -> None:
        key, _, value = line.partition("=")
        try:
            path = property_path(key.strip())
        except Problem as problem:
            problem.fix = f"Write KEY=VALUE. {problem.fix}"
            raise _likelier_mistake(line) or problem from None
        value = value.strip()
        if value.startswith(QUOTES):
            value = self._quoted(line, value[len(QUOTES) :], following)
        self._line_of_value.setdefault(value, self.line_number)
        self._properties.put(path, value)

    def _quoted(self, opening: str, line: str, following: Iterator[str]) -> str:
        pieces: list[str] = []
        while QUOTES not in line:
            pieces.append(line)
            taken = next(following, None)
            if taken is None:
                raise _never_closed()
            line = taken
        if pieces and _OPENS_QUOTES.match(line):
            self._doubtful_quotes = (self.line_number, opening)
        last, _, after = line.partition(QUOTES)
        is_code = opening.partition("=")[0].strip() == CODE_PROPERTY
        if after.strip():
            self.line_number += len(pieces)
            message = f"'{clip(after.strip())}' follows the closing {QUOTES}"
            fix = f"End the line at the closing {QUOTES}."
            if is_code:
                fix += f" {_OTHER_QUOTES}"
            raise Problem("bad-property", message, fix, line=line.strip())
        value = "\n".join([*pieces, last.strip()]).strip()
        self._untrimmed[value] = "\n".join([*pieces, last])
        if is_code and pieces:
            is_cut = bool(last) and syntax_tree(textwrap.dedent(self._untrimmed[value])) is None
            self._code_end = self.line_number + len(pieces), line.strip(), is_cut
        return value


def _code_cut_short() -> Problem:
    return Problem("bad-property", f"This {QUOTES} ends the Python code, though more of it follows", _OTHER_QUOTES)


def _never_closed() -> Problem:
    fix = f"Add a line that holds only {QUOTES} after the value's last line."
    return Problem("unquoted-multiline", f"The {QUOTES} that opens this value is never closed", fix)


def _likelier_mistake(line: str) -> Problem | None:
    """What a line that is no property was probably meant to be."""
    if _IF_PART.match(line):
        return Problem(
            "unquoted-multiline",
            f"'{clip(line)}' stands outside its statement, because a value ends with its line",
            f"Wrap the statement in triple quotes: statement[]={QUOTES}\nIF: TEST\nTHEN: NODE\nELSE: NODE\n{QUOTES}",
        )
    if _ANOTHER_COMMAND.match(line):
        fix = "Send one command at a time, or give them all to the build tool as a script."
        return Problem("bad-command", f"'{clip(line)}' starts a second command", fix)
    if line.startswith("#"):
        return Problem("bad-property", "A command cannot hold comments", "Remove the line, or write purpose=TEXT.")
    return None
