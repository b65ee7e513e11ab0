"""Dictionary and Provider nodes: from a fetcher's parameters to the parts of an HTTP request."""

from collections.abc import Callable
from dataclasses import dataclass, field

from engine.base.errors import Site
from engine.base.text_forms import plain_form
from engine.base.values import Value
from engine.language.paths import find
from engine.language.plan.entry import Entry, Parameter
from engine.language.plan.node_plan import Fetch, NodePlan
from engine.language.sources import PathRead, Source
from engine.language.state import State
from engine.runtime.compile.call_mappings import CompiledLine, Request, compile_dictionary_outputs, compile_lines
from engine.runtime.compile.sources import compile_source

Parameters = dict[str, Value]


@dataclass(slots=True)
class RequestParts:
    fields: Request
    headers: dict[str, str]
    path_parameters: dict[str, str] = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict)
    whole_body: Value = None

    def set_header(self, name: str, text: str) -> None:
        self.headers = {key: value for key, value in self.headers.items() if key.lower() != name.lower()}
        self.headers[name] = text


@dataclass(frozen=True, slots=True)
class Provider:
    alias: str
    method: str
    url: str
    features: list[str]
    effect: str | None
    inputs: list[CompiledLine]  # applied to (state, parameters, parts)


@dataclass(frozen=True, slots=True)
class Dictionary:
    alias: str
    provider: Provider
    parameters: list[CompiledLine]  # applied to (state, given, picked, count)
    outputs: list[CompiledLine]


def compile_dictionary(fetch: Fetch, fetcher: NodePlan) -> Dictionary:
    dictionary, provider, problem = fetch
    if problem is not None:
        raise problem.again()
    assert dictionary is not None and provider is not None
    # Under for_each, a parameter that the fetcher names never falls back on its default.
    named = {entry.target for entry in fetcher.lines("input")} if fetcher.iterates else set()
    parameters = [
        CompiledLine(entry.site, _parameter(entry.parameter, entry.site, entry.parameter.name not in named))
        for entry in dictionary.entries
        if entry.parameter
    ]
    return Dictionary(
        dictionary.alias, _provider(provider), parameters, compile_dictionary_outputs(dictionary, fetcher)
    )


def _provider(plan: NodePlan) -> Provider:
    features = [entry.text.strip() for entry in plan.lines("feature")]
    inputs = compile_lines(plan.lines("input"), _part)
    return Provider(plan.alias, plan.text("method"), plan.text("url"), features, plan.text("effect") or None, inputs)


def _parameter(parameter: Parameter, site: Site, has_default: bool) -> Callable[..., None]:
    name, default, source = parameter
    read = compile_source(source, site, optional=True) if source and has_default else None

    def pick(state: State, given: Parameters, picked: Parameters, count: Callable[[Value], None]) -> None:
        value = given.get(name)
        if value is None and read is not None:
            value = read(state)
            value = default if value is None else value
            count(value)
        if value is not None:
            picked[name] = value

    return pick


def _part(entry: Entry, source: Source) -> Callable[[State, Parameters, RequestParts], None]:
    site, place, key, source_text = entry.site, entry.place, entry.field, source.text
    is_path = isinstance(source, PathRead)
    read = compile_source(source, site, optional=is_path)

    def add(state: State, parameters: Parameters, parts: RequestParts) -> None:
        value = read(state)
        if value is None and is_path:
            value = find(parameters, source_text)
        if value is None:
            if is_path and source_text.startswith(("input.", "model.")):
                state.host.missing(site, source_text, state)
        elif place == "body":
            parts.whole_body = value
        elif place == "field":
            parts.fields.put(key, value)
        elif place == "path_parameter":
            parts.path_parameters.setdefault(key, parts.fields.keep(plain_form(value)))
        elif place == "query":
            parts.query[key] = parts.fields.keep(plain_form(value))
        else:
            parts.set_header(key, parts.fields.keep(plain_form(value)))

    return add
