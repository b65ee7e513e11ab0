"""Dictionary and Provider nodes: from a fetcher's parameters to the parts of an HTTP request."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from engine.base.errors import Site, clip
from engine.base.limits import Limits
from engine.base.text_forms import plain_form
from engine.base.values import Value, kind_of, without_nulls
from engine.language.paths import find
from engine.language.plan.entry import Entry, Parameter
from engine.language.plan.http_lines import is_on
from engine.language.plan.node_plan import Fetch, NodePlan
from engine.language.sources import PathRead, Source
from engine.language.state import State
from engine.language.styles import Style, Styles, style_of
from engine.runtime.compile.answer_heads import compile_answer_head
from engine.runtime.compile.call_mappings import CompiledLine, Request, compile_dictionary_outputs, compile_lines
from engine.runtime.compile.sources import compile_source
from engine.runtime.http import build_request
from engine.runtime.parameter_styles import is_structure
from engine.runtime.ports import HttpRequest

Parameters = dict[str, Value]


@dataclass(slots=True)
class RequestParts:
    fields: Request
    headers: dict[str, Value]  # here and below, a value is text unless it has a style
    path_parameters: dict[str, Value] = field(default_factory=dict)
    query: dict[str, Value] = field(default_factory=dict)
    whole_body: Value = None
    cleared: list[Value] = field(default_factory=list)

    def header_texts(self) -> dict[str, str]:
        return {name: plain_form(value) for name, value in self.headers.items()}

    def set_header(self, name: str, given: Value) -> None:
        self.headers = {key: value for key, value in self.headers.items() if key.lower() != name.lower()}
        self.headers[name] = given


@dataclass(frozen=True, slots=True)
class Provider:
    alias: str
    method: str
    url: str
    features: list[str]
    effect: str | None
    inputs: list[CompiledLine]  # applied to (state, parameters, parts)
    optional_features: set[str]
    styles: Styles
    send_body: bool
    follow_redirects: bool
    body_fields: list[tuple[str, str]]  # each source that is mapped to a field of the body, with that field

    def body_of(self, parts: RequestParts) -> Value:
        """With any `input[]` it starts as `{}`, unless it is to be one JSON value of any kind."""
        if parts.whole_body is not None or not self.inputs:
            return parts.whole_body
        return (parts.fields.body or None) if self.styles.get("body") == Style("json") else parts.fields.body

    def request(self, parts: RequestParts, cid: str | None, features: tuple[str, ...], limits: Limits) -> HttpRequest:
        """Raises Problem for what the client refuses."""
        return build_request(
            method=self.method,
            url=self.url,
            path_parameters=parts.path_parameters,
            query=list(parts.query.items()),
            headers=parts.headers,
            body=self.body_of(parts),
            cid=cid,
            features=features,
            styles=self.styles,
            cleared=parts.cleared,
            send_body=self.send_body,
            follow_redirects=self.follow_redirects,
            limits=limits,
        )


@dataclass(frozen=True, slots=True)
class Dictionary:
    alias: str
    provider: Provider
    parameters: list[CompiledLine]  # applied to (state, given, picked, count)
    outputs: list[CompiledLine]
    head_outputs: list[CompiledLine]  # applied to (state, head)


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
    outputs, head_outputs = compile_dictionary_outputs(dictionary, fetcher), compile_answer_head(dictionary, fetcher)
    return Dictionary(dictionary.alias, _provider(provider), parameters, outputs, head_outputs)


def _provider(plan: NodePlan) -> Provider:
    styles = {entry.target: entry.style for entry in plan.lines("style") if entry.style}
    return Provider(
        alias=plan.alias,
        method=plan.text("method"),
        url=plan.text("url"),
        features=[entry.text.strip() for entry in plan.lines("feature")],
        effect=plan.text("effect") or None,
        inputs=compile_lines([*plan.lines("input"), *plan.lines("clear")], partial(_part, styles)),
        optional_features={entry.text.strip() for entry in plan.lines("optional")},
        styles=styles,
        send_body=is_on(plan, "send_body"),
        follow_redirects=is_on(plan, "follow_redirects"),
        body_fields=[
            (entry.source.text, entry.field) for entry in plan.lines("input") if entry.source and entry.place == "field"
        ],
    )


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


def _part(styles: Styles, entry: Entry, source: Source) -> Callable[[State, Parameters, RequestParts], None]:
    site, place, key, source_text = entry.site, entry.place, entry.field, source.text
    is_path = isinstance(source, PathRead)
    read = compile_source(source, site, optional=is_path)
    has_style = style_of(styles, place, key) is not None

    def as_sent(state: State, value: Value) -> Value:
        if has_style:
            return without_nulls(value)
        if is_structure(value):
            message = f"{clip(entry.target)} was given {kind_of(value)}, and it was sent as the one text "
            fix = f"Say how the service takes it, as in style[]={clip(entry.target)}: {_usual_style(place, value)}"
            state.host.warn("unstyled-value", site, message + clip(plain_form(value)), fix)
        return plain_form(value)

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
        elif place == "cleared":
            parts.cleared += parts.fields.keep(value if type(value) is list else [value])
        elif place == "path_parameter":
            parts.path_parameters.setdefault(key, parts.fields.keep(as_sent(state, value)))
        elif place == "query":
            parts.query[key] = parts.fields.keep(as_sent(state, value))
        else:
            parts.set_header(key, parts.fields.keep(as_sent(state, value)))

    return add


def _usual_style(place: str, value: Value) -> str:
    return "simple" if place != "query" else "deepObject" if type(value) is dict else "form"
