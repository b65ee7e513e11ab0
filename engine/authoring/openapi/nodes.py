"""The properties of an endpoint's Provider and Dictionary, and the fetcher that uses them."""

from collections.abc import Callable
from typing import NamedTuple

from engine.authoring.openapi.endpoints import Endpoint
from engine.authoring.openapi.parameters import Parameter
from engine.authoring.openapi.texts import Json, free_name, one_line, word_name
from engine.language.model import FETCHER, RESERVED_NAMES, Node
from engine.language.plan.mapping_lines import split_parameter

# A Provider reads the state before its parameters, so these would be sent in place of a parameter of that name.
IN_STATE = RESERVED_NAMES | {"root", "end", "suspend", "resume", "cache"}
_LITERALS = frozenset({"true", "false", "null", "nan", "inf", "infinity"})


class Pair(NamedTuple):
    provider: Json
    dictionary: Json
    signature: str


def pair_of(endpoint: Endpoint, provider_alias: str, is_alias: Callable[[str], bool]) -> Pair:
    named = _named(endpoint.parameters, is_alias)
    response = endpoint.response
    whole = free_name(lambda key: key in response.fields, "body", "whole") if response.whole else None
    provider = {
        "method": endpoint.method,
        "url": endpoint.url,
        "input": [f"{name} -> {each.target}" for name, each in named.items()] + endpoint.fixed_lines,
    }
    dictionary = {
        "purpose": endpoint.purpose,
        "provider": provider_alias,
        "input": [f"{name}:{each.default}" if each.default else name for name, each in named.items()],
        "output": [f"response.{name} -> result.{name}" for name in response.fields],
        "optional": [name for name, each in named.items() if not (each.required or each.default)]
        + [f"response.{name}" for name in response.fields if name in response.optional],
    }
    takes = [_typed(name, each.required and not each.default, each.type) for name, each in named.items()]
    gives = [_typed(name, name not in response.optional, field.type) for name, field in response.fields.items()]
    if whole:
        dictionary["output"] = [*dictionary["output"], f"response -> result.{whole}"]
        gives.append(_typed(whole, True, response.whole))
    if not dictionary["output"]:  # the answer has no body, so all there is to give is that the call was made
        dictionary["output"], gives = ["boolean(true) -> result.done"], ["done: boolean"]
    return Pair(_filled(provider), _filled(dictionary), f"({', '.join(takes)}) -> {{{', '.join(gives)}}}")


def fetcher_lines(dictionary: Node) -> list[str]:
    """From the node as it stands, which its author may have changed."""
    lines = [f"skill={FETCHER}", f"dictionary[]={dictionary.alias}"]
    for name, default in map(split_parameter, dictionary.lines("input")):
        may_lack = default is not None or name in dictionary.lines("optional")
        source = f"f:defaultValue(input.body.{name}, model.none)" if may_lack else f"input.body.{name}"
        lines.append(f"input[]={source} -> {name}")
    return [*lines, "output[]=result -> output.body"]


def _named(parameters: list[Parameter], is_alias: Callable[[str], bool]) -> dict[str, Parameter]:
    named: dict[str, Parameter] = {}
    used = set(IN_STATE | _LITERALS)
    for parameter in parameters:
        place = parameter.target.partition(".")[0].removesuffix("_parameter")
        word = word_name(parameter.name) or "value"
        plain = "" if word[0].isdigit() else word
        name = free_name(lambda key: key in used or is_alias(key), plain, f"{place}_{word}")
        used.add(name.lower())
        named[name] = parameter
    return named


def _typed(name: str, required: bool, shown: str | None) -> str:
    return (
        name + ("" if required else "?") + (f": {one_line(shown, 10)}" if shown not in (None, "any") and shown else "")
    )


def _filled(properties: Json) -> Json:
    return {key: value for key, value in properties.items() if value}
