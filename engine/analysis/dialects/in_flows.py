"""The rules of a flow that depend on the workspace's dialect."""

from collections.abc import Iterator

from engine.analysis.dialects.in_sources import Readings
from engine.analysis.dialects.newer import newer_in_source
from engine.analysis.dialects.sighting import Feature, Sighting
from engine.analysis.dialects.table import IN_SOURCES
from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.language.dialects import MERCURY_4_11
from engine.language.sources import PathRead, Source
from engine.runtime.flows.definition import Flow, WrittenRule
from engine.runtime.flows.rules import parse_rules, scan_model_variables


def differing_rules(flow: Flow, limits: Limits) -> list[Sighting]:
    found = [
        Sighting(difference, rule.task, rule.written, feature, rule.line_number)
        for rule in flow.written_rules
        for source in _sources(rule)
        for difference, feature in _differences(rule, source, limits)
    ]
    return list(dict.fromkeys(found))


def _sources(rule: WrittenRule) -> list[Source]:
    try:
        return [each.source for each in parse_rules(rule.text, MERCURY_4_11)]
    except Problem:  # it disables its task in either dialect
        return []


def _differences(rule: WrittenRule, source: Source, limits: Limits) -> Iterator[tuple[str, Feature | None]]:
    if newer := newer_in_source(source, scan_model_variables):
        yield newer
    elif readings := Readings.of(source, scan_model_variables, limits):
        yield from ((difference, None) for difference, differs in IN_SOURCES.items() if differs(readings))
    is_header = rule.key == "input" and type(source) is PathRead and source.text.startswith("input.header.")
    if is_header and source.text != source.text.lower():
        yield "flow_headers_in_any_case", None
