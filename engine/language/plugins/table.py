"""Every plugin by name, with the arguments it takes."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.base.errors import Problem, clip
from engine.base.suggest import nearest
from engine.base.values import Value
from engine.language.plugins import arithmetic, conversions, lists, logic, session, text, times, validation


@dataclass(frozen=True, slots=True)
class Plugin:
    name: str
    parameters: str
    apply: Callable[..., Value]  # (state, *arguments), for a count that `count_problem` accepts
    least: int = 0
    most: int | None = None
    keeps: bool = False  # the result can be, or hold, a map or list from the arguments

    @property
    def signature(self) -> str:
        return f"f:{self.name}({self.parameters})"

    def count_problem(self, count: int) -> Problem | None:
        if count >= self.least and (self.most is None or count <= self.most):
            return None
        if self.most is None:
            wanted = f"at least {self.least}"
        else:
            wanted = str(self.most) if self.least == self.most else f"{self.least} to {self.most}"
        noun = "argument" if wanted in ("1", "at least 1") else "arguments"
        return Problem("plugin-arguments", f"f:{self.name} takes {wanted} {noun}, not {count}", self.signature)


PLUGINS: dict[str, Plugin] = {
    plugin.name: plugin
    for plugin in (
        Plugin("text", "value, more…", conversions.to_text, 1),
        Plugin("int", "value, more…", conversions.to_int, 1),
        Plugin("long", "value, more…", conversions.to_long, 1),
        Plugin("double", "value, more…", conversions.to_double, 1),
        Plugin("float", "value, more…", conversions.to_float, 1),
        Plugin("boolean", "value, more…", conversions.to_boolean, 1),
        Plugin("binary", "value, more…", conversions.to_binary, 1),
        Plugin("b64", "value, more…", conversions.switch_base64, 1, keeps=True),
        Plugin("length", "value", text.length, 1, 1),
        Plugin("concat", "a, b, more…", text.concat, 2),
        Plugin("substring", "text, start?, end?", text.substring, 1, 3),
        Plugin("startsWith", "text, prefix", text.starts_with),
        Plugin("endsWith", "text, suffix", text.ends_with),
        Plugin("includes", "list or text, item", text.includes),
        Plugin("not", "condition", logic.negate, 1, 1),
        Plugin("and", "a, b, more…", logic.all_true, 2),
        Plugin("or", "a, b, more…", logic.any_true, 2),
        Plugin("isNull", "value", logic.is_null, 1, 1),
        Plugin("notNull", "value", logic.not_null, 1, 1),
        Plugin("eq", "a, b, more…", logic.all_equal, 2),
        Plugin("ne", "a, b, more…", logic.any_differs, 2),
        Plugin("ternary", "condition, if true, if false", logic.ternary, 3, 3, keeps=True),
        Plugin("defaultValue", "value, default", logic.default_value, keeps=True),
        Plugin("gt", "a, b", arithmetic.greater, 2, 2),
        Plugin("lt", "a, b", arithmetic.less, 2, 2),
        Plugin("add", "a, b, more…", arithmetic.add, 2),
        Plugin("subtract", "a, b, more…", arithmetic.subtract, 2),
        Plugin("multiply", "a, b, more…", arithmetic.multiply, 2),
        Plugin("div", "dividend, divisor, more…", arithmetic.divide, 2),
        Plugin("mod", "dividend, divisor", arithmetic.remainder, 2, 2),
        Plugin("increment", "number", arithmetic.increment, 1, 1),
        Plugin("decrement", "number", arithmetic.decrement, 1, 1),
        Plugin("round", "number, places?", arithmetic.round_half_away, 1, 2),
        Plugin("isEmpty", "list, map or text", lists.is_empty, 1, 1),
        Plugin("getFirst", "list", lists.first_item, 1, 1, keeps=True),
        Plugin("getLast", "list", lists.last_item, 1, 1, keeps=True),
        Plugin("uniqueSet", "list", lists.unique_items, keeps=True),
        Plugin("removeKey", "map or list, key, more…", lists.remove_keys, keeps=True),
        Plugin("listOfMap", "columns, more…", lists.rows_from_columns, keeps=True),
        Plugin("updateListOfMap", "rows, columns, more…", lists.add_columns, keeps=True),
        Plugin("validate", "value, text(name; Type; min?; max?)", validation.validate, 2, 2, keeps=True),
        Plugin("now", "kind?", times.now, 0, 1),
        Plugin("dateTime", "pattern?, zone?", times.format_now, 0, 2),
        Plugin("parseDate", "text, text(pattern; kind?)", times.parse_date, 2, 2),
        Plugin("parseDateTime", "text, text(pattern; kind?)", times.parse_date_time, 2, 2),
        Plugin("uuid", "", session.uuid),
        Plugin("setConfig", "key, value", session.set_config),
    )
}

# What other languages call a plugin, where spelling alone would not find it or would find another.
_OTHER_NAMES = {
    "add": "plus sum",
    "subtract": "minus sub",
    "multiply": "mul times product",
    "div": "divide",
    "mod": "modulo modulus remainder",
    "increment": "inc",
    "decrement": "dec",
    "text": "string str tostring stringify",
    "int": "integer parseint toint",
    "double": "number parsefloat tonumber",
    "b64": "base64",
    "length": "len size count",
    "concat": "join append",
    "substring": "slice substr",
    "includes": "contains in has",
    "eq": "equal equals",
    "ne": "neq notequal notequals",
    "gt": "greater greaterthan",
    "lt": "less lessthan",
    "notNull": "exists isnotnull",
    "ternary": "if iif ifelse",
    "defaultValue": "coalesce default ifnull",
    "getFirst": "first head",
    "getLast": "last",
    "uniqueSet": "distinct unique dedupe",
    "removeKey": "omit delete",
    "listOfMap": "zip",
    "now": "timestamp time",
    "dateTime": "date today formatdate",
}
_MEANT = {guess: name for name, guesses in _OTHER_NAMES.items() for guess in guesses.split()}


def unknown_plugin(name: str, well_formed: bool) -> Problem:
    """Why `f:name` cannot be called: no plugin has the name, or the call lacks a bracket."""
    if name in PLUGINS and not well_formed:
        return Problem("unknown-plugin", f"f:{name} needs both brackets", f"Write {PLUGINS[name].signature}.")
    guess = name.strip().lower()
    meant = [_MEANT[guess]] if guess in _MEANT else nearest(guess, PLUGINS)
    fix = f"Did you mean {PLUGINS[meant[0]].signature}?" if meant else f"Use one of: {', '.join(PLUGINS)}."
    return Problem("unknown-plugin", f"There is no plugin named '{clip(name)}'", fix)
