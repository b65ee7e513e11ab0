"""Text with `{variables}` in it."""

import re
from collections.abc import Callable
from typing import Literal

from engine.base.errors import Problem, clip
from engine.base.records import record

_BRACES = re.compile(r"\{([^}]*)\}")
_ONE_VARIABLE = re.compile(r"([\w ,-]*+)\{([\w.-]++)\}([\w ,-]*+)")  # among names, as in a jump or a RESET
_NOT_A_VARIABLE = re.compile(r"[:\t\r\n]")

QueryPlace = Literal["string", "name", "literal", "index", "nowhere"]


@record
class Variable:
    key: str  # read as a mapping source
    start: int  # the span it replaces, braces included
    end: int
    wrapped: bool = False  # text goes in between apostrophes
    form: str = "any"  # flows narrow what is inserted: "scalar" (text or number, else null) or "index"
    place: QueryPlace | None = None  # in a query whose dialect checks variables by their place
    doubles_backslashes: bool = False  # of the text that is wrapped


@record
class Template:
    text: str  # as written
    parts: tuple[str | Variable, ...]

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple([part for part in self.parts if type(part) is Variable])

    @property
    def is_fixed(self) -> bool:
        return Variable not in map(type, self.parts)


Scanner = Callable[[str], list[Variable]]


def is_logical(text: str) -> bool:
    """Whether Mercury would take the text for a condition, and so quote the text it inserts."""
    return "<" in text or ">" in text or "!" in text or "==" in text or "&&" in text or "||" in text


def scan_variables(text: str) -> list[Variable]:
    """The variables of a graph's source, expression or jump target."""
    if "{" not in text:
        return []
    quoting = is_logical(text) or (text.startswith("$.") and "@" in text)
    found = []
    for match in _BRACES.finditer(text, 0, text.rfind("}") + 1):
        if not _NOT_A_VARIABLE.search(key := match[1]):
            start, end = match.span()
            wrapped = quoting and text[start - 1 : start] != "." and text[end : end + 1] != "."
            found.append(Variable(key, start, end, wrapped))
    return found


def query_variable_problem(text: str) -> Problem | None:
    """The refusal of the text's first variable that is a JSONPath, for dialects that have no such variables."""
    for variable in scan_variables(text) if "$" in text else ():
        if variable.key.lstrip().startswith("$"):
            key = clip(variable.key.strip())
            fix = f"Map it first, {key} -> model.value, and write {{model.value}} here."
            return Problem("bad-mapping", f"{{{key}}} is a JSONPath, and a variable cannot be one", fix)
    return None


def no_variables(text: str) -> list[Variable]:
    """The scanner for places where braces are plain text."""
    return []


def parse_template(text: str) -> Template:
    if "{" not in text:
        return Template(text, (text,) if text else ())
    if plain := _ONE_VARIABLE.fullmatch(text):
        before, key, after = plain.groups()
        variable = Variable(key, len(before), len(text) - len(after))
        return Template(text, tuple(filter(None, (before, variable, after))))
    return cut_template(text, scan_variables(text), 0, len(text))


def cut_template(text: str, variables: list[Variable], start: int, end: int) -> Template:
    """The template of `text[start:end]`, given the variables of the whole text."""
    if not variables:
        plain = text[start:end]
        return Template(plain, (plain,) if plain else ())
    parts: list[str | Variable] = []
    position = start
    for variable in variables:
        if start <= variable.start and variable.end <= end:
            if position < variable.start:
                parts.append(text[position : variable.start])
            parts.append(variable)
            position = variable.end
    if position < end:
        parts.append(text[position:end])
    return Template(text[start:end], tuple(parts))
