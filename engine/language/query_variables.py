"""Variables in a JSONPath query, where `placed_query_variables` holds. Each is data, of the kind its place needs."""

import math
import re
from dataclasses import replace
from json.encoder import encode_basestring

from engine.base.errors import Problem, clip
from engine.base.text_forms import quoted, variable_form
from engine.base.values import Value, kind_of
from engine.language.templates import QueryPlace, Template, Variable

_NAME_CHARACTER = r"(?:[A-Za-z0-9_-]|[^\x00-\x7f])"  # a range over all of Unicode would be slow to compile
_IN_NAME = re.compile(_NAME_CHARACTER)
_NAME = rf"{_NAME_CHARACTER}++(?:\[[0-9]++\])*+"
_NAMES = re.compile(rf"{_NAME}(?:\.{_NAME})*+")
_INDEX = re.compile(r"-?[0-9]+")
_ESCAPE = r"\\(?:[bfnrt/\\]|u[0-9a-fA-F]{4})"
_LITERAL = re.compile(
    rf"""true | false | null
    | -?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?
    | '(?:[^'\\\x00-\x1f]|\\'|{_ESCAPE})*+' | "(?:[^"\\\x00-\x1f]|\\"|{_ESCAPE})*+"
    """,
    re.VERBOSE,
)
_STAND_INS: dict[QueryPlace, str] = {"string": "x", "name": "x", "literal": "'x'", "index": "0", "nowhere": "{…}"}


def place_variables(query: Template) -> Template:
    """The template with each variable's `place` set."""
    reader = _PlaceReader()
    parts: list[str | Variable] = []
    for part in query.parts:
        if isinstance(part, str):
            reader.read(part)
        elif part.form != "index":  # a flow's `[model.k]` is always a whole number
            part = replace(part, place=reader.place)
        parts.append(part)
    return Template(query.text, tuple(parts))


def with_stand_ins(query: Template) -> str:
    """The query with a harmless value for each variable, to see whether the author's own text is valid."""
    return "".join(part if isinstance(part, str) else _STAND_INS[part.place or "index"] for part in query.parts)


def query_text(variable: Variable, value: Value) -> str:
    """What the value adds to the query. Raises Problem if it does not fit the variable's place."""
    if type(value) in (list, dict):
        raise _unfit(variable, value, f"and {kind_of(value)} cannot be part of a query", "Name one value in it.")
    text = variable_form(value)
    match variable.place:
        case "string":
            return _escaped(text)
        case "name" if not _NAMES.fullmatch(text):
            fix = f"For any other key, write ['{{{variable.key}}}'] in place of .{{{variable.key}}}."
            raise _unfit(variable, value, "and after a dot it must be a name or a path of names", fix)
        case "literal" if type(value) in (str, bytes):
            is_of_flow = variable.form == "scalar"
            return text if is_of_flow and _LITERAL.fullmatch(text) else f"'{_escaped(text)}'"
        case "literal" if isinstance(value, float) and not math.isfinite(value):
            raise _unfit(variable, value, "and a filter takes only finite numbers", "Give it another value.")
        case "index" if not _INDEX.fullmatch(text):
            fix = f"Convert it with f:int first or, for a key, put it in quotes: ['{{{variable.key}}}']."
            raise _unfit(variable, value, "and an index must be a whole number", fix)
        case "nowhere":
            raise misplaced(variable)
    return text


def misplaced(variable: Variable) -> Problem:
    message = f"{{{clip(variable.key)}}} stands where a JSONPath query can have no variable"
    return Problem("bad-mapping", message, "Put it after a dot, in brackets, in quotes, or in a filter's comparison.")


def _escaped(text: str) -> str:
    """Fit for either kind of quotes."""
    return encode_basestring(text)[1:-1].replace('\\"', "\\u0022").replace("'", "\\u0027")


def _unfit(variable: Variable, value: Value, complaint: str, fix: str) -> Problem:
    found = "has no value" if value is None else f"is {quoted(value)}"
    return Problem("wrong-type", f"{{{clip(variable.key)}}} {found}, {complaint}", fix)


class _PlaceReader:
    """Follows the author's text, and knows what may come next."""

    def __init__(self) -> None:
        self.quote = ""
        self.after_backslash = False
        self.in_name = False
        self.brackets: list[bool] = []  # for each open `[`, whether it is or is inside a filter

    @property
    def place(self) -> QueryPlace:
        if self.quote:
            return "nowhere" if self.after_backslash else "string"
        if self.in_name:
            return "name"
        if not self.brackets:
            return "nowhere"
        return "literal" if self.brackets[-1] else "index"

    def read(self, text: str) -> None:
        for character in text:
            if self.quote:
                if character == self.quote and not self.after_backslash:
                    self.quote = ""
                self.after_backslash = character == "\\" and not self.after_backslash
                continue
            self.in_name = character == "." or (self.in_name and _IN_NAME.match(character) is not None)
            if character in "'\"":
                self.quote = character
            elif character == "[":
                self.brackets.append(self.brackets[-1] if self.brackets else False)
            elif character == "]" and self.brackets:
                self.brackets.pop()
            elif character == "?" and self.brackets:
                self.brackets[-1] = True
