"""A plugin's one declaration is its entry in catalog/plugins.json. This reads it, for the runtime and the checker.

signature     as help shows it. `?` marks an argument that may be left out, and `…` any number of further ones
takes         the kind of each argument (see `KINDS`); the last stands for all further ones. Default: any
gives         the result's JSON Schema type, if it is always the same
returns       the positions, from 0, of the arguments among which it chooses its result
traits        any of `any-count`, `ignores-extra` (arguments), `converts-each`, `keeps` and `asks-host` (see `Plugin`)
other_names   what other languages call it, where spelling alone would not find it or would find another
since         the dialect that brought it. Default: 4.11
changed       the fields that a later dialect replaces, with its `since`
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from engine.base.errors import Problem
from engine.base.values import Value

Function = TypeVar("Function", bound=Callable[..., Value])

FIRST_SET = "4.11"
_INNER_BRACKETS = re.compile(r"\([^()]*\)")
_FUNCTIONS: dict[tuple[str, str | None], Callable[..., Value]] = {}


class Argument(NamedTuple):
    """What a plugin wants of one argument."""

    kind: str
    type: str | None = None  # the JSON Schema type that is meant
    required: bool = False  # the call fails if there is no value
    exact: bool = False  # the call fails if the value has another type
    guarded: bool = False  # by using this plugin the author has provided for its absence
    tested: bool = False  # asking whether it is absent is the point, so its absence is never reported


KINDS = {
    argument.kind: argument
    for argument in (
        Argument("any"),
        Argument("value", required=True),
        Argument("tested", guarded=True, tested=True),
        Argument("fallback", guarded=True),
        Argument("number", "number", required=True),  # text that holds a number will do
        Argument("boolean", "boolean", required=True),
        Argument("boolean if reached", "boolean"),
        Argument("list", "array", required=True, exact=True),
        Argument("list or nothing", "array"),
        Argument("as text", "string"),
        Argument("as whole", "integer"),
        Argument("json", "string", required=True),
        Argument("decimal", required=True),  # a number, or text that spells a decimal
        Argument("count", "integer", required=True),
        Argument("places", "integer", required=True),
        Argument("rounding mode", "string", required=True, exact=True),
        Argument("modifier", "string", required=True, exact=True),
        Argument("date", "string", required=True, exact=True),
        Argument("map or list", required=True),
        Argument("table", required=True),
        Argument("range table", required=True),
        Argument("range", "string"),
    )
}


@dataclass(frozen=True, slots=True)
class Plugin:
    name: str
    signature: str
    apply: Callable[..., Value]  # (state, *arguments), for a count that `count_problem` accepts
    least: int
    most: int | None
    takes: tuple[Argument, ...]
    kinds: frozenset[str]  # of those arguments
    gives: str | None
    returns: tuple[int, ...]
    converts_each: bool  # given several arguments, it gives a list of results
    keeps: bool  # the result can be, or hold, a map or list from the arguments
    asks_host: bool  # it reads the clock, the zone or an id, or writes a setting
    since: str
    other_names: tuple[str, ...]

    def argument(self, position: int) -> Argument:
        """`position` counts from 0."""
        return self.takes[position if position < len(self.takes) else -1]

    def result_type(self, count: int) -> str | None:
        """The JSON Schema type that it gives for that many arguments, if that is certain."""
        return "array" if self.converts_each and count > 1 else self.gives

    def count_problem(self, count: int) -> Problem | None:
        if count >= self.least and (self.most is None or count <= self.most):
            return None
        if self.most is None:
            wanted = f"at least {self.least}"
        else:
            wanted = str(self.most) if self.least == self.most else f"{self.least} to {self.most}"
        noun = "argument" if wanted in ("1", "at least 1") else "arguments"
        return Problem("plugin-arguments", f"f:{self.name} takes {wanted} {noun}, not {count}", self.signature)


def implements(name: str, changed_in: str | None = None) -> Callable[[Function], Function]:
    """Marks the function behind the catalog's entry of that name, or behind the `changed` part of it."""

    def register(function: Function) -> Function:
        _FUNCTIONS[name, changed_in] = function
        return function

    return register


def declared(entry: dict[str, Any]) -> Plugin:
    name, since, traits = entry["name"], entry.get("since", FIRST_SET), entry.get("traits", ())
    least, most = (0, None) if "any-count" in traits else _counts(entry["signature"])
    kinds = entry.get("takes", ("any",))
    return Plugin(
        name=name,
        signature=entry["signature"],
        apply=_FUNCTIONS.get((name, since)) or _FUNCTIONS[name, None],
        least=least,
        most=None if "ignores-extra" in traits else most,
        takes=tuple(KINDS[kind] for kind in kinds),
        kinds=frozenset(kinds),
        gives=entry.get("gives"),
        returns=tuple(entry.get("returns", ())),
        converts_each="converts-each" in traits,
        keeps="keeps" in traits or "returns" in entry,
        asks_host="asks-host" in traits,
        since=since,
        other_names=tuple(entry.get("other_names", ())),
    )


def _counts(signature: str) -> tuple[int, int | None]:
    inside = _INNER_BRACKETS.sub("", signature.partition("(")[2].removesuffix(")"))
    names = inside.split(", ") if inside else []
    return sum(not name.endswith(("?", "…")) for name in names), None if "…" in names else len(names)
