"""`f:validate(value, text(name; Type; min; max; required; evaluate))`."""

from collections.abc import Callable

from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean
from engine.base.text_forms import quoted
from engine.base.values import Float32, Value, kind_of
from engine.language.numbers import parse_double
from engine.language.plugins.arguments import bad_argument, exact_whole, rule_parts
from engine.language.plugins.declaration import implements
from engine.language.state import State

_TYPES: dict[str, tuple[type, ...]] = {
    "String": (str,),
    "Integer": (int,),
    "Long": (int,),
    "Float": (float, Float32),
    "Double": (float, Float32),
    "Boolean": (bool,),
    "Map": (dict,),
    "List": (list,),
}
_BOUND_READERS: dict[type, Callable[[str], Value]] = {
    str: str,
    int: exact_whole,
    float: parse_double,
    Float32: parse_double,
}


class InvalidValue(Problem):
    def __init__(self, value: Value, fault: str) -> None:
        message = f"Argument 1 of f:validate is {quoted(value)}, but {fault}"
        super().__init__(
            "plugin-failed", message, "Send a value that fits, or end the rule with '; evaluate' to branch."
        )
        self.fault = fault  # such as "age is required"
        self.is_of_request = False  # whether the value was read straight from the input


@implements("validate")
def validate(state: State, value: Value, rule: Value) -> Value:
    parts = rule_parts(rule)
    if len(parts) < 2:
        fix = "Separate the parts with semicolons, as in text(age; Integer; 0; 120; required)."
        raise bad_argument("validate", 2, rule, "which lacks a name or a type", fix)
    evaluate = parts[-1].lower() == "evaluate"
    if evaluate:
        parts.pop()
    terms = [part for part in parts if part.lower() != "required"]
    name, type_name = (*terms, "", "")[:2]
    if value is None:
        fault = "is required" if len(terms) < len(parts) else None
    elif type_name in _TYPES:
        fault = _fault(value, type_name, terms[2:4])
    else:
        fix = did_you_mean(type_name, _TYPES, f"Use one of: {', '.join(_TYPES)}.")
        raise bad_argument("validate", 2, rule, f"whose type '{clip(type_name)}' is unknown", fix)
    if evaluate:
        return fault is None
    if fault is not None:
        raise InvalidValue(value, f"{clip(name)} {fault}")
    return value


def _fault(value: Value, type_name: str, bounds: list[str]) -> str | None:
    if type(value) not in _TYPES[type_name]:
        return f"must be of type {type_name}, not {kind_of(value)}"
    read = _BOUND_READERS.get(type(value))
    if read is None:
        return None
    least, most = (*map(read, bounds), None, None)[:2]
    order = " in alphabetical order" if type(value) is str else ""
    if least is not None and value < least:
        return f"must be at least {quoted(least)}{order}"
    if most is not None and value > most:
        return f"must be at most {quoted(most)}{order}"
    return None
