"""The statements of a graph.math node.

Some mistakes stop a node before its first statement (`Program.refusals`). The others fail only when their line is
reached: a `Malformed` statement, and any error in an expression, which is therefore kept as text here.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.base.errors import Problem, Site, clip
from engine.base.limits import Limits
from engine.base.suggest import nearest
from engine.language.memo import parsed_once
from engine.language.model import MATH, Graph, Node, unknown_node
from engine.language.templates import Template, parse_template

NEXT = "next"
SINK = ".sink"

_WORKING = ("if", "compute", "execute", "reset", "delay")  # a node needs one of these
_KEYWORDS = (*_WORKING, "mapping", "next")
_MARKERS = ("begin", "end")
_IF_PART = re.compile(r"\s*+(if|then|else):", re.IGNORECASE | re.ASCII)
_INDENTED_TARGET = re.compile(r"\n[^\S\n]++(?:then|else):", re.IGNORECASE)
_NEXT_PIECE = re.compile(r"[^ ,]+")
_RESET_PIECE = re.compile(r"[^ ,;\[\]]+")
_IF_FORM = "Write one statement of three lines, between ''' in a script: IF: TEST, then THEN: NODE, then ELSE: NODE."
_DEFAULT_LIMITS = Limits()


@dataclass(frozen=True, slots=True)
class Compute:
    text: str
    name: str  # a path under the node's `result`
    expression: str


@dataclass(frozen=True, slots=True)
class If:
    text: str
    condition: str
    then: Template  # read with `if_target` once it is filled
    otherwise: Template
    indented: bool = False  # a THEN: or ELSE: is, which Mercury misreads


@dataclass(frozen=True, slots=True)
class Next:
    text: str
    target: Template  # read with `next_target`


@dataclass(frozen=True, slots=True)
class MappingStatement:
    text: str
    mapping: str  # for `parse_mapping`


@dataclass(frozen=True, slots=True)
class Reset:
    text: str
    names: Template  # read with `reset_names`


@dataclass(frozen=True, slots=True)
class Delay:
    text: str
    milliseconds: Template


@dataclass(frozen=True, slots=True)
class Execute:
    text: str
    node: str


@dataclass(frozen=True, slots=True)
class Begin:
    text: str


@dataclass(frozen=True, slots=True)
class End:
    text: str


@dataclass(frozen=True, slots=True)
class Malformed:
    """A known keyword with the wrong text after it. Only `expand_statements` makes these."""

    text: str
    problem: Problem


Statement = Compute | If | Next | MappingStatement | Reset | Delay | Execute | Begin | End | Malformed


class Line(NamedTuple):
    statement: Statement  # as it runs
    site: Site  # the node that holds it and the text as the author wrote it
    lowered: bool = False  # its node has an EXECUTE, and so it lost capitals that matter


class Program(NamedTuple):
    lines: tuple[Line, ...]  # with no Execute left
    refusals: tuple[Problem, ...]  # each already placed; any of them fails the node before its first statement
    executed: tuple[Node, ...]  # the nodes whose statements were borrowed


class Blocks(NamedTuple):
    pre: tuple[Line, ...]
    body: tuple[Line, ...]
    post: tuple[Line, ...]


def keyword_of(text: str) -> str | None:
    """The statement's keyword in lower case, if it has a known one."""
    word, colon, _ = text.strip().partition(":")
    word = word.lower()
    return word if word in (_KEYWORDS if colon else _MARKERS) else None


@parsed_once
def parse_statement(text: str) -> Statement:
    """Raises Problem for an unknown keyword, a missing arrow or an incomplete IF."""
    keyword = keyword_of(text)
    if keyword == "if":
        return _if(text)
    rest = text.partition(":")[2].replace("\n", " ").strip()
    match keyword:
        case "compute":
            return Compute(text, *_sides(rest, "COMPUTE", "NAME -> EXPRESSION"))
        case "mapping":
            _sides(rest, "MAPPING", "SOURCE -> TARGET")
            return MappingStatement(text, rest)
        case "next":
            return Next(text, parse_template(rest))
        case "reset":
            return Reset(text, parse_template(rest))
        case "delay":
            return Delay(text, parse_template(rest))
        case "execute":
            return Execute(text, rest)
        case "begin":
            return Begin(text)
        case "end":
            return End(text)
    raise _unknown_keyword(text.strip())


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


def expand_statements(node: Node, graph: Graph, limits: Limits = _DEFAULT_LIMITS) -> Program:
    """What the node runs, with each EXECUTE replaced by the statements that it names. Never raises."""
    own, refusals = _own_lines(node)
    lines: list[Line] = []
    modules: dict[Node, list[Line]] = {}
    for line in own:
        if not isinstance(line.statement, Execute):
            lines.append(line)
            continue
        try:
            module = _module(line.site.line, graph)
            if module not in modules:
                modules[module], faults = _own_lines(module)
                refusals += faults
            if len(lines) + len(modules[module]) > limits.loop_items:
                raise limits.exceeded("loop_items", "EXECUTE brings in too many statements")
            lines += modules[module]
        except Problem as problem:
            refusals.append(problem.at(line.site))
    return Program(tuple(lines), tuple(refusals), tuple(modules))


def split_blocks(lines: Sequence[Line]) -> Blocks:
    """The parts of a node that has `for_each`. Markers that cut nothing stay in them, and do nothing."""
    kinds = [type(line.statement) for line in lines]
    if Begin not in kinds:
        return Blocks((), tuple(lines), ())
    begin = kinds.index(Begin)
    end = [*kinds, End].index(End, begin)
    return Blocks(tuple(lines[:begin]), tuple(lines[begin + 1 : end]), tuple(lines[end + 1 :]))


def _own_lines(node: Node) -> tuple[list[Line], list[Problem]]:
    texts = node.lines("statement")
    if not texts:
        lack = "is not a list of statements" if node.text("statement") not in ("", "[]") else "has no entries"
        fix = "Write each on its own line, with the brackets: statement[]=COMPUTE: NAME -> EXPRESSION."
        return [], [Problem("missing-property", f"The property 'statement' {lack}", fix, node=node.alias)]
    keywords = list(map(keyword_of, texts))
    lowering = "execute" in keywords
    lines, refusals = [], []
    for written, keyword in zip(texts, keywords, strict=True):
        site = Site(node.alias, written)
        text = written.lower() if lowering and keyword else written
        try:
            lines.append(Line(parse_statement(text), site, text != written and _case_matters(written)))
        except Problem as problem:
            if keyword is None:
                refusals.append(problem.at(site))
            else:
                lines.append(Line(Malformed(text, problem.at(site).again()), site))
    if not refusals and set(keywords).isdisjoint(_WORKING):
        message = "A graph.math node needs at least one IF, COMPUTE, EXECUTE, RESET or DELAY"
        fix = "To map only, use skill=graph.data.mapper with mapping[]. To jump only, add DELAY: 0."
        refusals.append(Problem("bad-statement", message, fix, node=node.alias))
    return lines, refusals


def _case_matters(written: str) -> bool:
    """Keywords and the targets of jumps match in any case. All else does not."""
    match statement := parse_statement(written):
        case If():
            variables = (*statement.then.variables, *statement.otherwise.variables)
            text = statement.condition + "".join(variable.key for variable in variables)
        case Next():
            text = "".join(variable.key for variable in statement.target.variables)
        case Execute():
            text = ""
        case _:
            text = written.partition(":")[2]
    return text != text.lower()


def _module(execute: str, graph: Graph) -> Node:
    name = execute.partition(":")[2].replace("\n", " ").strip()
    module = graph.find(name)
    if module is None:
        raise unknown_node(name, graph.nodes)
    if module.skill != MATH:
        message = f"EXECUTE borrows the statements of a graph.math node, and {module.alias} is not one"
        raise Problem("bad-statement", message, f"Connect to {module.alias}, or jump there with NEXT: {module.alias}.")
    if any(keyword_of(text) == "execute" for text in module.lines("statement")):
        message = f"{module.alias} cannot be executed, because it has an EXECUTE itself"
        raise Problem("bad-statement", message, "List every EXECUTE in the calling node.")
    return module


def _sides(text: str, keyword: str, form: str) -> tuple[str, str]:
    left, arrow, right = map(str.strip, text.rpartition("->"))
    if not (left and right):
        lack = "no ->" if not arrow else f"nothing {'after' if left else 'before'} its ->"
        raise Problem("bad-statement", f"The {keyword} has {lack}", f"Write {keyword}: {form}.")
    return left, right


def _if(text: str) -> If:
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
    return If(text, condition, parse_template(then), parse_template(otherwise), bool(_INDENTED_TARGET.search(text)))


def _unknown_keyword(text: str) -> Problem:
    word, colon, _ = text.partition(":")
    word = word.strip().lower()
    if colon and word in ("then", "else"):
        return Problem("incomplete-if", f"{word.upper()}: is a statement of its own, apart from its IF", _IF_FORM)
    first_word = word.split(maxsplit=1)[0] if word else ""
    if first_word in _MARKERS:
        fix = f"Write {first_word.upper()} alone, with no colon."
    elif near := nearest(first_word, _KEYWORDS, cutoff=0.8):
        fix = f"Start it with {near[0].upper()}: and put no space before the colon."
    elif "->" in text:
        fix = "Start it with MAPPING: to copy a value, or with COMPUTE: to calculate one."
    else:
        fix = "Start it with COMPUTE:, IF:, MAPPING:, NEXT:, RESET:, DELAY: or EXECUTE:, or write BEGIN or END."
    return Problem("bad-statement", f"The statement '{clip(text)}' has no known keyword", fix)
