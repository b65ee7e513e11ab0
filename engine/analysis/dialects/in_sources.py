"""Finding the differences in a mapping's source. A flow's rules have the same sources as a graph's lines."""

from typing import NamedTuple

from engine.base.limits import Limits
from engine.language.dialects import MERCURY_4_12
from engine.language.query_variables import with_stand_ins
from engine.language.sources import PluginCall, Query, Source, invalid_query, parse_source, templates_of
from engine.language.templates import Scanner


class Readings(NamedTuple):
    """One source, as each dialect parses it."""

    old: Source
    new: Source
    limits: Limits

    @classmethod
    def of(cls, old: Source, scan: Scanner, limits: Limits) -> "Readings | None":
        """None for a source with no query, variable or long comparison, which is most of them."""
        is_long_comparison = type(old) is PluginCall and old.name in ("eq", "ne") and len(old.arguments) > 2
        if is_long_comparison or "$" in old.text or "{" in old.text:
            return cls(old, parse_source(old.text, scan, MERCURY_4_12), limits)
        return None


def plugin_sets(source: Readings) -> bool:
    return type(source.new) is PluginCall and source.new.name in ("eq", "ne") and len(source.new.arguments) > 2


def bare_source_variables(source: Readings) -> bool:
    templates = (each for part in _parts(source.old) if type(part) is not Query for each in templates_of(part))
    return any(variable.wrapped for template in templates for variable in template.variables)


def indefinite_queries_give_lists(source: Readings) -> bool:
    queries = [part for part in _queries(source.new) if not invalid_query(part, source.limits)]
    if not queries:
        return False
    from engine.language.jsonpath import parse_query  # most graphs have no query

    return not all(parse_query(with_stand_ins(part.query), source.limits).is_definite for part in queries)


def placed_query_variables(source: Readings) -> bool:
    """A value goes in as before if 4.11 quotes text just where 4.12 takes it for a literal."""
    old, new = ([v for part in _queries(each) for v in part.query.variables] for each in (source.old, source.new))
    return any(was.wrapped != (now.place == "literal") for was, now in zip(old, new, strict=False))


def whole_query_arguments(source: Readings) -> bool:
    return len(_parts(source.old)) != len(_parts(source.new))


def queries_checked_first(source: Readings) -> bool:
    return invalid_query(source.new, source.limits) is not None


def _parts(source: Source) -> tuple[Source, ...]:
    return source.arguments if type(source) is PluginCall else (source,)


def _queries(source: Source) -> list[Query]:
    return [part for part in _parts(source) if type(part) is Query]
