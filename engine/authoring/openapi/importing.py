"""Adding endpoints to a graph, without duplicating what is there or overwriting what an author has changed."""

import hashlib
import json
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from engine.authoring.openapi.endpoints import Endpoint
from engine.authoring.openapi.nodes import IN_STATE, Pair, fetcher_lines, pair_of
from engine.authoring.openapi.texts import Json, free_name
from engine.base.limits import Limits
from engine.language.commands import Connect, CreateNode, UpdateNode
from engine.language.graph.editor import Editor
from engine.language.model import ISLAND, Graph, Node
from engine.language.plan.mapping_lines import split_parameter

_MARK = "openapi"  # on a Provider or a Dictionary: the endpoint's identity
_DIGEST = "digest"  # of the properties as they were imported
_ISLAND_MARK = "imported operations"
_WHOLE_BODIES = frozenset({"input[]=payload -> body", "output[]=response -> result.body"})

Status = Literal["added", "unchanged", "updated", "kept"]


class Imported(NamedTuple):
    endpoint: Endpoint
    status: Status  # "kept": its nodes stay as they are, since the author has edited them or a fetcher depends on them
    dictionary: str
    provider: str
    signature: str
    fetcher: list[str]
    differences: list[str]  # `+ line` is in the description and was not in the node; `- line` is the reverse
    in_secrets: set[str]  # the credentials that its Provider reads from `[secrets]`


class Import(NamedTuple):
    graph: Graph
    operations: list[Imported]


def add_endpoints(
    graph: Graph, endpoints: Sequence[Endpoint], limits: Limits, secret_names: Collection[str] = ()
) -> Import:
    """`secret_names` are those under `[secrets]`. A credential that is there already is read from there."""
    importer = _Importer(graph, limits, secret_names)
    distinct = list({endpoint.identity: endpoint for endpoint in endpoints}.values())
    aliases = [importer.name(endpoint) for endpoint in distinct]  # all first, since parameters must avoid them
    operations = [importer.add(endpoint, *names) for endpoint, names in zip(distinct, aliases, strict=True)]
    return Import(importer.editor.graph(), operations)


class _Importer:
    def __init__(self, graph: Graph, limits: Limits, secret_names: Collection[str]) -> None:
        self.secret_names = secret_names
        self.graph = graph
        self.editor = Editor(graph, limits)
        self.aliases = set(graph.nodes)
        self.parameters = {
            split_parameter(line)[0].lower()
            for node in graph.nodes.values()
            if "provider" in node.properties
            for line in node.lines("input")
        }
        self.earlier = {
            (node.text(_MARK), "provider" in node.properties): node
            for node in reversed(graph.nodes.values())
            if _MARK in node.properties
        }
        island = self.earlier.get((_ISLAND_MARK, False))
        self.island = island.alias if island else self._new_alias("apis", "imported-apis")
        self.has_island = island is not None

    def name(self, endpoint: Endpoint) -> tuple[str, str]:
        """The aliases of its Dictionary and its Provider."""
        dictionary, provider = self._earlier(endpoint)
        alias = dictionary.alias if dictionary else self._new_alias(endpoint.name, endpoint.id, f"{endpoint.name}-op")
        return alias, provider.alias if provider else self._new_alias(f"{alias}-api")

    def add(self, endpoint: Endpoint, alias: str, provider_alias: str) -> Imported:
        old_dictionary, old_provider = self._earlier(endpoint)
        written = " ".join(old_provider.lines("input")) if old_provider else ""
        secrets = (each.secret for each in endpoint.credentials)
        in_secrets = {name for name in secrets if name in self.secret_names or f"${{{name}}}" in written}
        pair = pair_of(endpoint, provider_alias, self.aliases.__contains__, in_secrets)
        present = [node for node in (old_dictionary, old_provider) if node]
        edited = any(node.text(_DIGEST) != _digest(node.properties) for node in present)
        kept = edited or (len(present) == 2 and self._would_break_a_fetcher(present[0], present[1], pair))
        differences = []
        for old, name, kind, properties in (
            (old_provider, provider_alias, "Provider", pair.provider),
            (old_dictionary, alias, "Dictionary", pair.dictionary),
        ):
            marked = properties | {_MARK: endpoint.identity, _DIGEST: _digest(properties)}
            differences += _differences(old, properties) if old else []
            if old is None:
                self.editor.apply(CreateNode(name, (kind,), marked))
            elif not kept:
                self.editor.apply(UpdateNode(name, old.types, marked))
        if len(present) < 2:
            self._connect(alias, provider_alias)
        self._connect_root()
        changed = bool(differences) or len(present) == 1
        status: Status = "kept" if kept else "added" if not present else "updated" if changed else "unchanged"
        dictionary = old_dictionary if kept and old_dictionary else Node(alias, (), pair.dictionary)
        fetcher = fetcher_lines(dictionary)
        return Imported(endpoint, status, alias, provider_alias, pair.signature, fetcher, differences, in_secrets)

    def _would_break_a_fetcher(self, dictionary: Node, provider: Node, pair: Pair) -> bool:
        """Whether a body that a fetcher passes or reads whole would now be taken apart, or encoded a second time."""
        used = (name.strip().lower() for node in self.graph.nodes.values() for name in node.lines("dictionary"))
        old = {*_lines(dictionary.properties), *_lines(provider.properties)}
        new = {*_lines(pair.dictionary), *_lines(pair.provider)}
        encodes_anew = "style[]=body: json" in new - old and "input[]=payload -> body" in old
        return dictionary.key in used and (encodes_anew or not _WHOLE_BODIES.isdisjoint(old - new))

    def _earlier(self, endpoint: Endpoint) -> tuple[Node | None, Node | None]:
        return self.earlier.get((endpoint.identity, True)), self.earlier.get((endpoint.identity, False))

    def _new_alias(self, *choices: str) -> str:
        alias = free_name(lambda key: key in self.aliases or key in self.parameters or key in IN_STATE, *choices)
        self.aliases.add(alias.lower())
        return alias

    def _connect(self, dictionary: str, provider: str) -> None:
        if not self.has_island:
            self.editor.apply(CreateNode(self.island, ("Island",), {"skill": ISLAND, _MARK: _ISLAND_MARK}))
            self.has_island = True
        self.editor.apply(Connect(self.island, dictionary, "holds"))
        self.editor.apply(Connect(dictionary, provider, "uses"))

    def _connect_root(self) -> None:
        if self.has_island and "root" in self.graph.nodes and self.island.lower() not in self.graph.predecessors:
            self.editor.apply(Connect("root", self.island, "keeps"))


def _lines(properties: Json) -> list[str]:
    node = Node("", (), properties)
    return [
        line
        for key in sorted(properties.keys() - {_MARK, _DIGEST})
        for line in [f"{key}[]={entry}" for entry in node.lines(key)] or [f"{key}={node.text(key)}"]
    ]


def _digest(properties: Json) -> str:
    """`provider` is left out, because renaming the Provider rewrites it."""
    lines = [line for line in _lines(properties) if not line.startswith("provider=")]
    return hashlib.sha256(json.dumps(lines).encode()).hexdigest()[:12]


def _differences(node: Node, properties: Json) -> list[str]:
    old, new = _lines(node.properties), _lines(properties)
    removed = [f"{node.alias}: - {line}" for line in old if line not in new]
    return removed + [f"{node.alias}: + {line}" for line in new if line not in old]
