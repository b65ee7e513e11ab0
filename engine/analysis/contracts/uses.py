"""What a source or an expression reads, and what it shows about each value."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.language.dialects import Dialect
from engine.language.expressions import tree
from engine.language.paths import Step, parse_path
from engine.language.plugins import plugins_of
from engine.language.sources import Constant, MapConstant, PathRead, PluginCall, Query, Source, parse_key, templates_of
from engine.language.templates import Template

Steps = tuple[Step, ...]


class Demand(NamedTuple):
    """What a reader wants of a value."""

    type: str | None = None
    fatal: bool = False  # the run fails if there is no value
    enforced: bool = False  # the run fails if the value has another type
    guarded: bool = False  # the author has provided for its absence

    def loosened(self) -> "Demand":
        return Demand(self.type, guarded=self.guarded)


class Use(NamedTuple):
    steps: Steps
    demand: Demand


ANY = Demand()
GUARDED = Demand(guarded=True)
LIST = Demand("array", fatal=True, enforced=True)
_VALUE = Demand(fatal=True)
_NUMBER = Demand("number", fatal=True)  # not enforced: text that holds a number will do

_CONSTANT_TYPES = {
    "text": "string", "int": "integer", "long": "integer", "float": "number", "double": "number", "boolean": "boolean",
}  # fmt: skip
_RULE_TYPES = {
    "String": "string", "Integer": "integer", "Long": "integer", "Float": "number", "Double": "number",
    "Boolean": "boolean", "Map": "object", "List": "array",
}  # fmt: skip
_LITERAL_TYPES: dict[type, str] = {tree.Number: "number", tree.String: "string", tree.Boolean: "boolean"}
_QUERY_STEP = re.compile(r"\.([\w-]+)|\['([^'.\[\]\\]+)'\]|\[(?:[0-9*]+|\?[^\[\]]*)\]")


def exact_path(source: Source) -> Steps | None:
    """The path, if the source is nothing but a fixed one."""
    path = parse_path(source.text) if isinstance(source, PathRead) and source.path.is_fixed else None
    return path.steps if path and None not in path.steps else None


def type_of(source: Source, dialect: Dialect) -> str | None:
    """The type that a constant or a plugin gives by its form."""
    match source:
        case MapConstant():
            return "object"
        case Constant():
            return _CONSTANT_TYPES.get(source.kind)
        case PluginCall(nested=False, name="validate", arguments=(_, rule)):
            parts = _rule_parts(rule)
            return "boolean" if parts and parts[-1].lower() == "evaluate" else _rule_demand(rule).type
        case PluginCall(nested=False) if plugin := plugins_of(dialect).get(source.name):
            return plugin.result_type(len(source.arguments))
    return None


def choices_of(source: Source, dialect: Dialect) -> tuple[Source, ...]:
    """The arguments that a plugin may give back unchanged."""
    if not isinstance(source, PluginCall) or not (plugin := plugins_of(dialect).get(source.name)):
        return ()
    return tuple(argument for position, argument in enumerate(source.arguments) if position in plugin.returns)


def source_uses(source: Source, dialect: Dialect, demand: Demand = ANY) -> Iterator[Use]:
    for template in templates_of(source):
        for variable in template.variables:
            yield from source_uses(parse_key(variable.key), dialect)
    if steps := exact_path(source):
        yield Use(steps, demand)
    elif isinstance(source, PluginCall):
        demands = _argument_demands(source, dialect, demand)
        for position, argument in enumerate(source.arguments):
            yield from source_uses(argument, dialect, demands[min(position, len(demands) - 1)])
    elif isinstance(source, Query):
        yield Use(_query_start(source.text), Demand(guarded=demand.guarded))
    elif not isinstance(source, Constant | MapConstant):
        yield Use(_fixed_start(source.path), Demand(guarded=demand.guarded))


def expression_uses(expression: tree.Expression, dialect: Dialect, *, computed: bool) -> Iterator[Use]:
    all_needed = dialect.required_variables
    pending = [(expression.root, _number_in(expression) if computed and not expression.logical else _VALUE, True)]
    while pending:
        term, demand, evaluated = pending.pop()
        if isinstance(term, tree.Alone):
            if not evaluated:
                demand = demand.loosened()._replace(fatal=all_needed)
            yield from source_uses(parse_key(term.variable.key), dialect, demand)
        elif isinstance(term, tree.String | tree.Joined):
            demand = _VALUE if all_needed else GUARDED if isinstance(term, tree.String) else ANY
            for part in term.parts:
                if not isinstance(part, str):
                    yield from source_uses(parse_key(part.key), dialect, demand)
        else:
            lazy = isinstance(term, tree.Choice) or (
                isinstance(term, tree.Chain) and term.operators[0] in tree.CONNECTIVES
            )
            wanted, inside = _operand_demand(term, expression), tree.children(term)
            pending += reversed([(child, wanted, evaluated and not (lazy and n)) for n, child in enumerate(inside)])


def _number_in(expression: tree.Expression) -> Demand:
    """A DECIMAL's numbers are as likely to come as text, which alone keeps their scale."""
    return _VALUE if expression.exact else _NUMBER


def _operand_demand(term: tree.Term, expression: tree.Expression) -> Demand:
    if isinstance(term, tree.Call) or (isinstance(term, tree.Unary) and term.operators[-1] != "!"):
        return _number_in(expression)
    if expression.exact or not isinstance(term, tree.Chain) or term.operators[0] in tree.CONNECTIVES:
        return _VALUE
    if term.operators[0] in tree.EQUALITIES | tree.ORDERINGS:
        literals = [side for side in term.operands if type(side) in _LITERAL_TYPES]
        if len(term.operands) > 2 or not literals:
            return _VALUE
        enforced = term.operators[0] in tree.EQUALITIES and not _takes_either_type(literals[0], expression)
        return Demand(_LITERAL_TYPES[type(literals[0])], fatal=True, enforced=enforced)
    may_join_text = "+" in term.operators and (expression.logical or tree.String in map(type, term.operands))
    return _VALUE if may_join_text else _NUMBER


def _takes_either_type(literal: tree.Term, expression: tree.Expression) -> bool:
    """Whether both a number and text can equal it."""
    if isinstance(literal, tree.Boolean):
        return expression.dialect.numeric_ternaries and not expression.logical  # the text true is a boolean there
    may_be_decimal = not isinstance(literal, tree.String) or not any(
        isinstance(part, str) and part.strip("-.0123456789") for part in literal.parts
    )
    return expression.dialect.decimal_text_comparison and may_be_decimal


def _argument_demands(call: PluginCall, dialect: Dialect, outer: Demand) -> tuple[Demand, ...]:
    if call.name == "validate" and len(call.arguments) == 2:
        return _rule_demand(call.arguments[1]), ANY
    if call.name == "defaultValue" and len(call.arguments) > 1:
        shown = type_of(call.arguments[1], dialect)
        return Demand(outer.type or ("number" if shown == "integer" else shown), guarded=True), GUARDED
    plugin = plugins_of(dialect).get(call.name)
    takes = plugin.takes if plugin else ()
    return tuple(Demand(each.type, each.required, each.exact, each.guarded) for each in takes) or (ANY,)


def _rule_parts(rule: Source) -> list[str]:
    if not (isinstance(rule, Constant) and rule.kind == "text" and rule.body.is_fixed):
        return []
    return [part for part in map(str.strip, rule.body.text.split(";")) if part]


def _rule_demand(rule: Source) -> Demand:
    parts = _rule_parts(rule)
    terms = [part for part in parts if part.lower() != "required"]
    shown = _RULE_TYPES.get(terms[1]) if len(terms) > 1 else None
    required = len(terms) < len(parts)
    if not parts or parts[-1].lower() == "evaluate":
        return Demand(shown, guarded=not required)
    return Demand(shown, fatal=required, enforced=shown is not None, guarded=not required)


def _fixed_start(template: Template) -> Steps:
    """The whole segments before the first variable."""
    text = template.text
    if not template.is_fixed:
        head = template.parts[0] if isinstance(template.parts[0], str) else ""
        text = f"{head}]" if head.endswith("[") else head.rpartition(".")[0]
    path = parse_path(text)
    return path.steps if path else ()


def _query_start(query: str) -> Steps:
    steps: list[Step] = []
    position = 1
    while match := _QUERY_STEP.match(query, position):
        steps.append(match[1] or match[2])
        position = match.end()
    return tuple(steps)
