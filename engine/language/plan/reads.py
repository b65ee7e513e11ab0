"""The places in the state that a source or a template reads."""

import re
from collections.abc import Iterable
from typing import Literal

from engine.base.records import record
from engine.language.memo import parsed_once
from engine.language.plan.keys import Keys, keys_of
from engine.language.sources import Constant, PathRead, PluginCall, Query, Source, Suffixed, parse_key, templates_of
from engine.language.templates import Template, Variable

Use = Literal["source", "argument", "variable"]

_QUERY_NAMES = re.compile(r"\$\.([\w-]+(?:\.[\w-]+)*)")


@record
class Read:
    keys: Keys  # cut at a variable or a JSONPath operator; empty if nothing is left, so that it may read anything
    path: str  # as written
    source: PathRead | Suffixed | Query
    use: Use
    optional: bool = False  # its plugin expects that there may be no value


def source_reads(source: Source, use: Use = "source", optional: bool = False) -> tuple[Read, ...]:
    reads: tuple[Read, ...] = ()
    if type(source) is PathRead:
        if "{" not in source.text:  # most sources
            return (Read(keys_of(source.text), source.text, source, use, optional),)
        reads = (Read(_fixed_keys(source.path), source.text, source, use, optional),)
    elif type(source) is PluginCall:
        return _argument_reads(source)
    elif type(source) is Suffixed:
        reads = (Read(_fixed_keys(source.path), source.path.text, source, use, source.name in ("boolean", "uuid")),)
        pieces = source.pieces if source.name in ("and", "or", "concat") else ()
        from_model = (piece for piece in pieces if piece.text.startswith("model."))
        reads += tuple(read for piece in from_model for read in source_reads(piece, "argument", optional=True))
    elif type(source) is Query:
        reads = (Read(_query_keys(source.query), source.text, source, use, optional),)
    if "{" in source.text:
        reads += tuple([read for template in templates_of(source) for read in variable_reads(template.parts)])
    return reads


def variable_reads(parts: Iterable[str | Variable]) -> tuple[Read, ...]:
    """Of the variables among the parts of a template."""
    reads: list[Read] = []
    for part in parts:
        if type(part) is Variable:
            reads += _key_reads(part.key)
    return tuple(reads)


@parsed_once
def _key_reads(key: str) -> tuple[Read, ...]:
    return source_reads(parse_key(key), "variable")


def _argument_reads(call: PluginCall) -> tuple[Read, ...]:
    reads: list[Read] = []
    for position, argument in enumerate(call.arguments):
        if type(argument) is not Constant or "{" in argument.text:
            is_tested = call.plugin is not None and bool(call.plugin.takes) and call.plugin.argument(position).tested
            reads += source_reads(argument, "argument", is_tested)
    return tuple(reads)


def _fixed_keys(path: Template) -> Keys:
    if "{" not in path.text or path.is_fixed:
        return keys_of(path.text)
    start = path.parts[0] if path.parts else None
    if not isinstance(start, str):
        return ()
    return keys_of(start if start.endswith("[") else start.rpartition(".")[0])


def _query_keys(query: Template) -> Keys:
    names = _QUERY_NAMES.match(query.text)
    if names is None:
        return ()
    return keys_of(names[1].rpartition(".")[0] if query.text.startswith("{", names.end()) else names[1])
