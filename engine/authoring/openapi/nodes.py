"""The properties of an endpoint's Provider and Dictionary, and the fetcher that uses them."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from engine.authoring.openapi.credentials import secret_lines
from engine.authoring.openapi.endpoints import Endpoint
from engine.authoring.openapi.parameters import CLEAR, Parameter
from engine.authoring.openapi.texts import Json, free_name, one_line, word_name
from engine.language.model import FETCHER, RESERVED_NAMES, Node
from engine.language.plan.mapping_lines import split_parameter
from engine.runtime.http import METHODS_WITH_BODY

# A Provider reads the state before its parameters, so these would be sent in place of a parameter of that name.
IN_STATE = RESERVED_NAMES | {"root", "end", "suspend", "resume", "cache"}
_LITERALS = frozenset({"true", "false", "null", "nan", "inf", "infinity"})
_COMPARISONS = str.maketrans({"<": "_lt_", ">": "_gt_", "!": "_not_"})  # StartTime< and StartTime> must stay apart


class Pair(NamedTuple):
    provider: Json
    dictionary: Json
    signature: str


def pair_of(
    endpoint: Endpoint, provider_alias: str, is_alias: Callable[[str], bool], in_secrets: Collection[str]
) -> Pair:
    """`in_secrets` names the credentials that are read from `[secrets]`, and not from an `[auth]` table."""
    named = _named(endpoint.parameters, is_alias)
    response = endpoint.response
    whole = free_name(lambda key: key in response.fields, "body", "whole") if response.whole else None
    provider = _provider(endpoint, named, in_secrets)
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


def _provider(endpoint: Endpoint, named: dict[str, Parameter], in_secrets: Collection[str]) -> Json:
    body, has_body = endpoint.body, endpoint.body.content_type is not None
    signing = [each for each in endpoint.credentials if each.secret not in in_secrets]
    inputs = [f"{name} -> {each.target}" for name, each in named.items() if each.target != CLEAR]
    inputs += secret_lines([each for each in endpoint.credentials if each.secret in in_secrets]) + endpoint.fixed_lines
    may_lack_body = any(
        each.target == "body" and not each.required and each.type != "object" for each in named.values()
    )
    if (
        inputs
        and endpoint.method in METHODS_WITH_BODY
        and (not has_body or (may_lack_body and "body: json" not in body.styles))
    ):
        inputs.insert(0, "text() -> body")  # or else the body would be {}
    return {
        "method": endpoint.method,
        "url": endpoint.url,
        "input": inputs,
        "style": [f"{each.target}: {each.style}" for each in named.values() if each.style] + list(body.styles),
        "clear": [name for name, each in named.items() if each.target == CLEAR]
        + [f"text({name})" for name in body.null_if_absent],
        "send_body": "true" if has_body and endpoint.method not in METHODS_WITH_BODY else None,
        "feature": [each.table for each in signing],
        "optional": [each.table for each in signing if each.optional],
    }


def _named(parameters: list[Parameter], is_alias: Callable[[str], bool]) -> dict[str, Parameter]:
    named: dict[str, Parameter] = {}
    used = set(IN_STATE | _LITERALS)
    for parameter in parameters:
        place = parameter.target.partition(".")[0].removesuffix("_parameter")
        word = word_name(parameter.name.translate(_COMPARISONS)) or "value"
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
