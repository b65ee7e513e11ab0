"""Sources that can never have a value."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.analysis.checks.clues import CALL_SHAPED
from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.base.suggest import nearest
from engine.language import pattern_braces
from engine.language.model import NAME, RESERVED_NAMES
from engine.language.numbers import parse_double, parse_whole
from engine.language.paths import parse_path
from engine.language.plan.keys import NAMESPACES
from engine.language.plan.node_plan import DICTIONARY, PROVIDER, NodePlan
from engine.language.plan.reads import Read
from engine.language.sources import Query
from engine.language.statements import Compute

_PARTS = {
    "input": ("body", "header", "query", "path_parameter", "method", "uri", "ip"),
    "error": ("source", "code", "message", "stack"),
}
_PARTS_WITH_CALLER = _PARTS | {"input": (*_PARTS["input"], "cookie", "session", "parent_graph")}
_ERROR_SYNONYMS = {"status": "code", "body": "message"} | dict.fromkeys(("node", "from", "origin", "step"), "source")
_PLAINLY_RIGHT = re.compile(r"(?:model|input\.body|error\.source)(?:\.[\w-]++)*+")  # most reads
_DOTTED = re.compile(r"[A-Za-z][\w-]*+(?:\.[\w-]++)+")
_OPERATOR = re.compile(r"\s[-/%?]\s|[+*<>]|[=!]=|&&|\|\||\?\?|/(?:[0-9]|input\.|model\.)|^[!(]")
_ONE_OPERATION = re.compile(r"([\w.\[\]-]+) ?([+*/]| -) ?([\w.\[\]-]+)")
_PLUGINS = {"+": "add", " -": "subtract", "*": "multiply", "/": "div"}


class Fault(NamedTuple):
    reason: str
    fix: str = ""
    meant: str | None = None  # the source to write instead
    awaits: str = ""


@neighbour_rule("bad-source", when=lambda node: node.entries)
def bad_source(review: Review, plan: NodePlan) -> Iterator[Report]:
    right: set[str] = review.kept.setdefault("plainly right paths", set())  # most are read by several lines
    for entry in plan.entries:
        for read in entry.reads:
            if read.path in right or (read.path == "result" and read.keys[0] == plan.alias):
                continue
            if _PLAINLY_RIGHT.fullmatch(read.path):
                right.add(read.path)
                continue
            if plan.role == PROVIDER and read.use == "source" and not (read.keys and read.keys[0] in _PARTS):
                continue  # it may be a parameter
            if fault := _pattern_fault(read, entry.text) or _form_fault(read) or _root_fault(review, plan, read):
                name = f"{{{clip(read.path)}}}" if read.use == "variable" else clip(read.path) or "An empty argument"
                ready = entry.with_source(read.path, fault.meant) if fault.meant else None
                fix = fault.fix or f"Write {clip(fault.meant or '')}."
                report = report_line(
                    entry, "bad-source", f"{name} has no value: {fault.reason}", fix, ready, fault.awaits
                )
                # Every line that reads a node that is not there has the same remedy.
                absent = read.keys[1:] and read.keys[0] not in NAMESPACES and read.keys[0] not in review.by_alias
                yield report.because(read.keys[0]) if absent else report


def _pattern_fault(read: Read, line: str) -> Fault | None:
    is_pattern = read.use == "variable" and pattern_braces.is_part_of_pattern(read.path, line)
    return Fault(pattern_braces.REASON, pattern_braces.FIX) if is_pattern else None


def _form_fault(read: Read) -> Fault | None:
    text = read.path
    if _DOTTED.fullmatch(text) or "{" in text or isinstance(read.source, Query):
        return None
    if constant := _constant_for(text):
        return Fault("a literal must be written as a constant", meant=constant)
    if _OPERATOR.search(text.replace("[*]", "")):
        operation = _ONE_OPERATION.fullmatch(text) if read.use == "source" else None
        operands = (_constant_for(operation[at]) or operation[at] for at in (1, 3)) if operation else ()
        meant = f"f:{_PLUGINS[operation[2]]}({', '.join(operands)})" if operation else None
        fix = "Use a plugin such as f:add(a, b), or COMPUTE in a graph.math node, with each path in its own braces."
        return Fault("a path cannot calculate", fix, meant)
    path = parse_path(text)
    if path is None or None in path.steps:
        fix = "Index with [0] or [{model.i}]. For every item use $.PATH[*], and for the last f:getLast(PATH)."
        return Fault("it is not a valid path", fix if "[" in text else "Write a path such as input.body.KEY.")
    return None


def _constant_for(text: str) -> str | None:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return f"text({text[1:-1]})"
    if text.lower() in ("true", "false"):
        return f"boolean({text.lower()})"
    if text.lower() == "null":
        return "model.none"
    if text[-1:].isdigit() and parse_double(text) is not None:
        return f"{'double' if '.' in text or parse_whole(text, 32) is None else 'int'}({text})"
    return None


def _root_fault(review: Review, plan: NodePlan, read: Read) -> Fault | None:
    if not read.keys:
        return None
    root, path = read.keys[0], read.path
    parts = (_PARTS_WITH_CALLER if plan.dialect.caller_in_input else _PARTS).get(root)
    if parts and len(read.keys) > 1 and read.keys[1] not in parts:
        return _unknown_part(root, read.keys[1], path, parts)
    if root in NAMESPACES or root in review.by_alias or CALL_SHAPED.fullmatch(path):
        return None
    if root == "response" and plan.role == DICTIONARY and read.use == "source":
        return None
    if root in ("result", "response"):
        return _misplaced_answer(plan, root, path)
    if plan.role == PROVIDER:
        fix = "Call the plugin in the fetcher's input[], and pass its result as the parameter."
        return Fault("a plugin reads the state, and a parameter is not there", fix)
    reason = "a path starts with input, model, output, error or a node's name"
    if named := review.nodes.get(root.lower()):
        return Fault("a node's name is read in its exact case", meant=path.replace(root, named.alias, 1))
    if any(isinstance(other.statement, Compute) and other.writes[1:2] == (root,) for other in plan.statements):
        return Fault(reason, meant=path.replace(root, f"{plan.alias}.result.{root}", 1))
    if root in _PARTS["input"][:3] and len(read.keys) > 1:
        return Fault(reason, meant=path.replace(root, f"input.{root}", 1))
    awaits = root if NAME.fullmatch(root) and root.lower() not in RESERVED_NAMES else ""
    if len(read.keys) == 1 or not review.shows(awaits):
        word = clip(root)
        return Fault(
            reason, f"Write input.body.{word} or model.{word} to read it, or text({word}) for text.", None, awaits
        )
    near = review.nearest(root, NAMESPACES, cutoff=0.8) or review.nearest(root, review.by_alias)
    if near is None:
        return Fault(reason, f"Put input.body. or model. before it, or create the node {clip(root)}.", None, awaits)
    return Fault(reason, f"Did you mean {near}?", path.replace(root, near, 1), awaits)


def _unknown_part(root: str, part: str, path: str, parts: tuple[str, ...]) -> Fault:
    reason = f"{root} holds only {', '.join(parts)}"
    synonym = _ERROR_SYNONYMS.get(part.lower()) if root == "error" else None
    near = [synonym] if synonym else nearest(part, parts, cutoff=0.75)
    if near or root == "input":
        return Fault(reason, meant=path.replace(f"{root}.{part}", f"{root}.{near[0] if near else f'body.{part}'}", 1))
    return Fault(reason, "The failed call's body is error.message.")


def _misplaced_answer(plan: NodePlan, root: str, path: str) -> Fault:
    reason = f"the short name {root} works only as a whole source in output[]"
    if plan.role == DICTIONARY:
        return Fault(reason, "Map it to a model key on the line before, and use that key here.")
    has_result = plan.lines("output") or any(entry.formula and entry.writes for entry in plan.statements)
    if root == "result" and has_result and not path.startswith("result.result."):
        return Fault(reason, meant=path.replace(root, f"{plan.alias}.result", 1))
    return Fault(reason, "Name the node that made it: NODE.result.KEY.")
