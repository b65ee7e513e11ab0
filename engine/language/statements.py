"""The statements of a graph.math node, one at a time. `plan.statement_lines` works out what they mean together."""

import re
from dataclasses import replace
from typing import Literal

from engine.base.errors import Problem, clip
from engine.base.records import record
from engine.base.suggest import nearest
from engine.language.dialects import DIALECTS, Dialect, too_old_for
from engine.language.memo import parsed_once_in_dialect
from engine.language.templates import Template, Variable, parse_template

NEXT = "next"
SINK = ".sink"

_WORKING_KEYWORDS = ("compute", "if", "execute", "reset", "delay")
_TYPED_KEYWORDS = ("condition", "decimal")
_OTHER_KEYWORDS = ("mapping", "next")
_UNTYPED_KEYWORDS = frozenset(_WORKING_KEYWORDS + _OTHER_KEYWORDS)
_MARKERS = ("begin", "end")
_IF_PART = re.compile(r"\s*+(if|then|else):", re.IGNORECASE | re.ASCII)
_PLAIN_IF = re.compile(r"IF: (\S.*+)\nTHEN: (\S++)\nELSE: (\S++)")
_INDENTED_TARGET = re.compile(r"\n[^\S\n]++(?:then|else):", re.IGNORECASE)
_NEXT_PIECE = re.compile(r"[^ ,]+")
_RESET_PIECE = re.compile(r"[^ ,;\[\]]+")
_IF_FORM = "Write one statement of three lines, between ''' in a script: IF: TEST, then THEN: NODE, then ELSE: NODE."


@record
class Compute:
    """COMPUTE, CONDITION or DECIMAL: they differ only in what they make of the expression."""

    text: str
    name: str  # a path under the node's `result`
    expression: str
    keyword: Literal["compute", "condition", "decimal"] = "compute"


@record
class If:
    text: str
    condition: str
    then: Template  # read with `if_target` once it is filled
    otherwise: Template
    indented: bool = False  # a THEN: or ELSE: is, which Mercury misreads


@record
class Next:
    text: str
    target: Template  # read with `next_target`


@record
class MappingStatement:
    text: str
    mapping: str  # SOURCE -> TARGET


@record
class Reset:
    text: str
    names: Template  # read with `reset_names`


@record
class Delay:
    text: str
    milliseconds: Template


@record
class Execute:
    text: str
    node: str


@record
class Begin:
    text: str


@record
class End:
    text: str


Statement = Compute | If | Next | MappingStatement | Reset | Delay | Execute | Begin | End


def working_keywords(dialect: Dialect) -> tuple[str, ...]:
    """A node needs a statement with one of these."""
    return _WORKING_KEYWORDS + _TYPED_KEYWORDS if dialect.typed_statements else _WORKING_KEYWORDS


def keyword_of(text: str, dialect: Dialect) -> str | None:
    """The statement's keyword in lower case, if it has one that the dialect knows."""
    word, colon, _ = text.strip().partition(":")
    word = word.lower()
    if not colon:
        return word if word in _MARKERS else None
    return word if word in _UNTYPED_KEYWORDS or (dialect.typed_statements and word in _TYPED_KEYWORDS) else None


@parsed_once_in_dialect
def parse_statement(text: str, dialect: Dialect) -> Statement:
    """Raises Problem for an unknown keyword, a missing arrow or an incomplete IF."""
    keyword = keyword_of(text, dialect)
    if keyword == "if":
        return _if(text, dialect)
    rest = text.partition(":")[2].replace("\n", " ").strip()
    match keyword:
        case "compute" | "condition" | "decimal":
            return Compute(text, *_sides(rest, keyword.upper(), "NAME -> EXPRESSION"), keyword)
        case "mapping":
            _sides(rest, "MAPPING", "SOURCE -> TARGET")
            return MappingStatement(text, rest)
        case "next":
            return Next(text, _template(rest, dialect))
        case "reset":
            return Reset(text, _template(rest, dialect))
        case "delay":
            return Delay(text, _template(rest, dialect))
        case "execute":
            return Execute(text, rest)
        case "begin":
            return Begin(text)
        case "end":
            return End(text)
    raise _unknown_keyword(text.strip(), dialect)


def if_target(text: str) -> str:
    """The name in a filled THEN or ELSE. `next` in any case means the following statement."""
    return text.strip().partition(" ")[0]


def next_target(text: str) -> str:
    """The name in a filled NEXT; empty if there is none. Only `next` in lower case follows the connections."""
    piece = _NEXT_PIECE.search(text)
    return piece[0] if piece else ""


def reset_names(text: str) -> list[str]:
    """The names in a filled RESET. Only an alias in its exact case does anything."""
    return _RESET_PIECE.findall(text)


def _sides(text: str, keyword: str, form: str) -> tuple[str, str]:
    left, arrow, right = text.rpartition("->")
    left, right = left.strip(), right.strip()
    if not (left and right):
        lack = "no ->" if not arrow else f"nothing {'after' if left else 'before'} its ->"
        raise Problem("bad-statement", f"The {keyword} has {lack}", f"Write {keyword}: {form}.")
    return left, right


@parsed_once_in_dialect
def _template(text: str, dialect: Dialect) -> Template:
    template = parse_template(text)
    if not dialect.escaped_target_backslashes or template.is_fixed:
        return template
    parts = [
        replace(part, doubles_backslashes=True) if type(part) is Variable and part.wrapped else part
        for part in template.parts
    ]
    return Template(text, tuple(parts))


def _if(text: str, dialect: Dialect) -> If:
    if plain := _PLAIN_IF.fullmatch(text):  # as nearly every IF is written
        return If(text, plain[1].rstrip(), _template(plain[2], dialect), _template(plain[3], dialect))
    parts: dict[str, list[str]] = {}
    part: list[str] = []
    for line in text.strip().split("\n"):
        if opening := _IF_PART.match(line.lstrip()):
            part = [opening.string[opening.end() :]]
            parts.setdefault(opening[1].lower(), part)
        else:
            part.append(line)
    condition, then, otherwise = [" ".join(parts.get(name, ())).strip() for name in ("if", "then", "else")]
    if not condition:
        raise Problem("incomplete-if", "The IF has no condition", _IF_FORM)
    for label, target in (("THEN", then), ("ELSE", otherwise)):
        if not target:
            lack = f"no target after {label}:" if label.lower() in parts else f"no line that starts with {label}:"
            raise Problem("incomplete-if", f"The IF has {lack}", f"{_IF_FORM} The target next goes on with the list.")
    indented = bool(_INDENTED_TARGET.search(text))
    return If(text, condition, _template(then, dialect), _template(otherwise, dialect), indented)


def _unknown_keyword(text: str, dialect: Dialect) -> Problem:
    word, colon, _ = text.partition(":")
    word = word.strip().lower()
    if colon and word in ("then", "else"):
        return Problem("incomplete-if", f"{word.upper()}: is a statement of its own, apart from its IF", _IF_FORM)
    if other := next((each for each in DIALECTS.values() if keyword_of(text, each)), None):
        return too_old_for("bad-statement", word.upper(), dialect, other)
    first_word = word.split(maxsplit=1)[0] if word else ""
    keywords = working_keywords(dialect) + _OTHER_KEYWORDS
    if first_word in _MARKERS:
        fix = f"Write {first_word.upper()} alone, with no colon."
    elif near := nearest(first_word, keywords, cutoff=0.8):
        fix = f"Start it with {near[0].upper()}: and put no space before the colon."
    elif "->" in text:
        fix = "Start it with MAPPING: to copy a value, or with COMPUTE: to calculate one."
    else:
        fix = f"Start it with {', '.join(f'{each.upper()}:' for each in keywords)}, or write BEGIN or END."
    return Problem("bad-statement", f"The statement '{clip(text)}' has no known keyword", fix)
