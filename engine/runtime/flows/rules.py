"""A flow's mapping rules: their shorthands, their variables, and what each side may be."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.language.dialects import Dialect
from engine.language.mappings import engine_key_of, split_mapping
from engine.language.plugins import unknown_plugin
from engine.language.sources import Constant, MapConstant, PluginCall, Query, Source, parse_source
from engine.language.suffixes import rewrite_suffix
from engine.language.templates import Template, Variable, cut_template

EXTERNAL = "ext:"

_VARIABLE = re.compile(r"\{(model\.[^{}]*)\}|\[(model\.[^\[\]]*)\]")
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_WHOLE_MODELS = ("model", "model.parent", "model.root")
_INPUT_SOURCE = re.compile(r"input\Z|(?:input|model|error)\.")
_OUTPUT_SOURCE = re.compile(r"(?:input|result|status|header|datatype)\Z|(?:input|model|result|header)\.")


class Rule(NamedTuple):
    source: Source
    target: Template

    @property
    def writes_file(self) -> bool:
        """Meaningful among output rules only: an input rule would take this target for a key of the body."""
        return self.target.text.startswith("file(") and self.target.text.endswith(")")


def scan_model_variables(text: str) -> list[Variable]:
    """Each `{model.k}`, and the inside of each `[model.k]`."""
    return [
        Variable(match[1], *match.span(), form="scalar")
        if match[1]
        else Variable(match[2], *match.span(2), form="index")
        for match in _VARIABLE.finditer(text)
    ]


def unfinished_side(text: str) -> str | None:
    """The side that ends in a dot or, being a target, in a colon. Unlike other faults, this one refuses the flow."""
    sides = _sides(text)
    if len(sides) < 2:
        return None
    return next((side for index, side in enumerate(sides) if side.endswith((".", ":") if index else ".")), None)


def parse_rules(text: str, dialect: Dialect) -> list[Rule]:
    """The one or two plain rules that a written rule stands for."""
    rules = []
    for source, target in _halves(_BRACKETS.sub(lambda match: f"[{match[1].strip()}]", text)):
        if source.startswith("!model."):
            source = f"f:not({source[1:]})"
        if target.startswith("!model."):
            source, target = f"f:not({source})", target[1:]
        source, target = split_mapping(rewrite_suffix(f"{source} -> {target}"))
        template = cut_template(target, scan_model_variables(target), 0, len(target))
        rules.append(Rule(parse_source(source, scan_model_variables, dialect), template))
    return rules


def check_input(rule: Rule) -> None:
    if isinstance(rule.source, PluginCall):
        if problem := plugin_problem(rule):
            raise problem
        return  # Mercury looks no further, so a bad target here is a mapping error when the rule runs
    _check_sides(rule, _INPUT_SOURCE, "input, input.KEY, model.KEY, error.KEY")


def check_output(rule: Rule, *, decides: bool) -> None:
    _check_sides(rule, _OUTPUT_SOURCE, "result, result.KEY, status, header, header.NAME, input, input.KEY, model.KEY")
    target = rule.target.text
    if target == "decision":
        if not decides:
            raise _invalid("only a decision task can write decision", "Set execution: decision.")
    elif not (target.startswith(("output.", "model.", EXTERNAL)) or rule.writes_file):
        fix = "Write to output.body, output.status, output.header, model.KEY, decision, file(PATH) or ext:KEY."
        raise _invalid(f"an output rule cannot write '{clip(target)}'", fix)


def plugin_problem(rule: Rule) -> Problem | None:
    call = rule.source
    if isinstance(call, PluginCall) and not (call.well_formed and call.plugin):
        return unknown_plugin(call.name, call.well_formed, call.dialect, in_flow=True)
    return None


def check_model_target(target: str) -> None:
    if target in _WHOLE_MODELS:
        raise _invalid(f"the whole of {target} cannot be written", f"Write to {target}.KEY.")
    key = engine_key_of(target)
    if key and key not in ("parent", "root"):
        raise _invalid(f"model.{key} belongs to the engine", f"Use another key, such as model.my_{key}.")


def _sides(text: str) -> list[str]:
    return [side.strip() for side in (text.rsplit("->", 1) if text.startswith("text(") else text.split("->"))]


def _halves(text: str) -> Iterator[tuple[str, str]]:
    sides = _sides(text)
    if len(sides) not in (2, 3) or not all(sides):
        raise _invalid("a rule needs two or three parts", "Write SOURCE -> TARGET, or SOURCE -> model.KEY -> TARGET.")
    yield sides[0], sides[1]
    if len(sides) == 3:
        middle = sides[1].removeprefix("!").partition(":")[0].strip()
        if not middle.startswith("model."):
            raise _invalid(f"the middle part '{clip(sides[1])}' is not a model key", "Write model.KEY there.")
        yield middle, sides[2]


def _check_sides(rule: Rule, readable: re.Pattern[str], listed: str) -> None:
    source, target = rule.source, rule.target.text
    if source.text == target:
        raise _invalid("both sides are the same", "Remove the rule.")
    if source.text in _WHOLE_MODELS:
        raise _invalid(f"the whole of {source.text} cannot be read", f"Read {source.text}.KEY.")
    if not (isinstance(source, Constant | MapConstant | Query | PluginCall) or readable.match(source.text)):
        fix = f"Read {listed}, a $ query, a constant such as text(…), or a plugin."
        raise _invalid(f"'{clip(source.text)}' cannot be read here", fix)
    keys = _map_keys(source)
    if not all(keys) or len(set(keys)) < len(keys):
        raise _invalid("map() has an empty or repeated key", "Give each entry a key of its own.")
    if target.startswith("f:"):
        raise _invalid("a plugin cannot be a target", "Put the plugin on the left of the arrow.")
    check_model_target(target)


def _map_keys(source: Source) -> list[str]:
    if isinstance(source, MapConstant):
        return [key.text.strip() for key, _ in source.entries]
    return [source.body.text.strip()] if isinstance(source, Constant) and source.kind == "map" else []


def _invalid(message: str, fix: str) -> Problem:
    return Problem("bad-mapping", message, fix)
