"""Dictionary and Provider nodes: from a fetcher's parameters to the parts of an HTTP request."""

from collections.abc import Callable
from dataclasses import dataclass, field

from engine.base.errors import Problem, Site, clip
from engine.base.text_forms import plain_form
from engine.base.values import Value
from engine.language.mappings import split_mapping
from engine.language.model import Graph, Node
from engine.language.paths import find
from engine.language.sources import PathRead, Query, Source, parse_key
from engine.language.state import State
from engine.runtime.compile.call_mappings import Line, Request, compile_dictionary_outputs, lines_of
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
    inputs: list[Line]  # applied to (state, parameters, parts)


@dataclass(frozen=True, slots=True)
class Dictionary:
    alias: str
    provider: Provider
    parameters: list[Line]  # applied to (state, given, picked, count)
    outputs: list[Line]


def split_parameter(entry: str) -> tuple[str, str | None]:
    """A Dictionary's `name` or `name:default`."""
    name, colon, default = entry.partition(":")
    return name.strip(), default.strip() if colon else None


def compile_dictionary(name: str, fetcher: Node, graph: Graph) -> Dictionary:
    node = _named(graph, name, Site(fetcher.alias, f"dictionary[]={name}"))
    provider_name = _required(node, "provider", "provider=NAME-OF-A-PROVIDER")
    provider = _provider(_named(graph, provider_name, Site(node.alias, f"provider={provider_name}")))
    # Under for_each, a parameter that the fetcher names never falls back on its default.
    named = (
        {line.rpartition("->")[2].strip() for line in fetcher.lines("input")} if fetcher.lines("for_each") else set()
    )
    parameters = lines_of(node, "input", lambda site: _parameter(site, named))
    return Dictionary(node.alias, provider, parameters, compile_dictionary_outputs(node, fetcher))


def _provider(node: Node) -> Provider:
    url = _required(node, "url", "url=https://HOST/PATH")
    method = _required(node, "method", "method=GET")
    if not url.startswith(("http://", "https://")):
        fix = "Start it with http:// or https://. If it uses ${key}, set that key under [config]."
        raise Problem("missing-property", f"The url '{clip(url)}' is not absolute", fix, node=node.alias)
    features = [name.strip() for name in node.lines("feature")]
    return Provider(node.alias, method, url, features, node.text("effect") or None, lines_of(node, "input", _part))


def _parameter(site: Site, without_default: set[str]) -> Callable[..., None]:
    name, default = split_parameter(site.line)
    if default is None or name in without_default:
        read = None
    else:
        read = compile_source(_default_source(default), site, optional=True)

    def pick(state: State, given: Parameters, picked: Parameters, count: Callable[[Value], None]) -> None:
        value = given.get(name)
        if value is None and read is not None:
            value = read(state)
            value = default if value is None else value
            count(value)
        if value is not None:
            picked[name] = value

    return pick


def _default_source(default: str) -> Source:
    """`$` and `$5` are a currency and a price: neither the whole state nor a faulty query."""
    source = parse_key(default)
    if not isinstance(source, Query):
        return source
    from engine.language.jsonpath import query_problem

    return parse_key(f"text({default})") if default == "$" or query_problem(default) else source


def _part(site: Site) -> Callable[[State, Parameters, RequestParts], None]:
    source_text, target = split_mapping(site.line)
    source = parse_key(source_text)
    is_path = isinstance(source, PathRead)
    read = compile_source(source, site, optional=is_path)
    place, dot, key = target.partition(".")

    def add(state: State, parameters: Parameters, parts: RequestParts) -> None:
        value = read(state)
        if value is None and is_path:
            value = find(parameters, source_text)
        if value is None:
            if is_path and source_text.startswith(("input.", "model.")):
                state.host.missing(site, source_text, state)
        elif target == "body":
            parts.whole_body = value
        elif not dot or place not in ("path_parameter", "query", "header"):
            parts.fields.put(key if dot and place == "body" else target, value)
        elif place == "path_parameter":
            parts.path_parameters.setdefault(key, parts.fields.keep(plain_form(value)))
        elif place == "query":
            parts.query[key] = parts.fields.keep(plain_form(value))
        else:
            parts.set_header(key, parts.fields.keep(plain_form(value)))

    return add


def _named(graph: Graph, name: str, site: Site) -> Node:
    try:
        return graph.node(name.strip())
    except Problem as problem:
        raise problem.at(site) from None


def _required(node: Node, key: str, example: str) -> str:
    if text := node.text(key):
        return text
    raise Problem("missing-property", f"{node.alias} has no {key}", f"Add the line {example}", node=node.alias)
