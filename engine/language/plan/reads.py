"""The places in the state that a source or a template reads."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from engine.language.dialects import Dialect
from engine.language.plan.keys import Keys, keys_of
from engine.language.plugins import plugins_of
from engine.language.sources import Constant, PathRead, PluginCall, Query, Source, Suffixed, parse_key, templates_of
from engine.language.templates import Template, Variable

Use = Literal["source", "argument", "variable"]

_QUERY_NAMES = re.compile(r"\$\.([\w-]+(?:\.[\w-]+)*)")


class Read(NamedTuple):
    keys: Keys  # cut at a variable or a JSONPath operator; empty if nothing is left, so that it may read anything
    path: str  # as written
    source: PathRead | Suffixed | Query
    use: Use
    optional: bool = False  # its plugin expects that there may be no value


def source_reads(source: Source, dialect: Dialect, use: Use = "source", optional: bool = False) -> list[Read]:
    if "{" not in source.text:  # nearly every source is one of these two
        if type(source) is PathRead:
            return [Read(keys_of(source.text), source.text, source, use, optional)]
        if type(source) is Constant:
            return []
    reads = []
    if isinstance(source, PathRead):
        reads.append(Read(_fixed_keys(source.path), source.text, source, use, optional))
    elif isinstance(source, PluginCall):
        plugin = plugins_of(dialect).get(source.name)
        for position, argument in enumerate(source.arguments):
            if type(argument) is Constant and "{" not in argument.text:
                continue
            is_tested = bool(plugin and plugin.takes and plugin.argument(position).tested)
            reads += source_reads(argument, dialect, "argument", is_tested)
    elif isinstance(source, Suffixed):
        reads.append(Read(_fixed_keys(source.path), source.path.text, source, use, source.name in ("boolean", "uuid")))
        for piece in source.pieces if source.name in ("and", "or", "concat") else ():
            reads += source_reads(piece, dialect, "argument", optional=True) if piece.text.startswith("model.") else ()
    elif isinstance(source, Query):
        reads.append(Read(_query_keys(source.query), source.text, source, use, optional))
    if "{" in source.text:
        for template in templates_of(source):
            reads += variable_reads(template.variables, dialect)
    return reads


def variable_reads(variables: Iterable[Variable], dialect: Dialect) -> tuple[Read, ...]:
    reads: list[Read] = []
    for variable in variables:
        reads += source_reads(parse_key(variable.key), dialect, "variable")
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
