"""Applying edit commands to a graph."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from engine.base.errors import Problem, Site, clip
from engine.base.limits import Limits
from engine.base.values import Value, equal, scrub
from engine.language.commands import Connect, CreateNode, DeleteNode, Disconnect, EditCommand, PatchNode, UpdateNode
from engine.language.graph.effect_classes import effect_problem
from engine.language.graph.properties import nested, patched, stored_properties
from engine.language.graph.rename import Renaming
from engine.language.graph.size import require_size
from engine.language.model import Connection, Graph, Node, Relation, unknown_node
from engine.language.node_rules import check_alias, check_mappings, check_types
from engine.language.script_mistakes import Mistakes

Pair = tuple[str, str]

_MOST_RELATIONS = 100  # on one connection; each new one sorts them all


class Editor:
    """A working copy of a graph. A command that is refused changes nothing."""

    def __init__(self, graph: Graph, limits: Limits) -> None:
        self._limits = limits
        self._nodes = dict(graph.nodes)
        self._connections = dict(graph.connections)
        self._graph: Graph | None = graph  # None once the copy has moved on from it
        self._pairs_of: dict[str, set[Pair]] | None = None  # built at the first delete; may list pairs since removed

    def graph(self) -> Graph:
        if self._graph is None:
            self._graph = require_size(Graph(dict(self._nodes), dict(self._connections)), self._limits)
        return self._graph

    def apply(self, command: EditCommand) -> str:
        """Make the edit, and return its console message."""
        match command:
            case CreateNode():
                return self._create(command)
            case UpdateNode(name, types, properties):
                return self._patch(PatchNode(name, types, properties))
            case PatchNode():
                return self._patch(command)
            case DeleteNode(name):
                return self._delete(name)
            case Connect():
                return self._connect(command)
            case Disconnect(relation=str(relation)):
                return self._unrelate(command.source, command.target, relation)
            case Disconnect(source, target):
                return self._disconnect(source, target)

    def apply_script(self, commands: Iterable[tuple[int, EditCommand]], known: Mistakes | None = None) -> list[str]:
        """Raises Problem with every mistake, among them those `known` from reading the script."""
        messages, mistakes = [], known.copy() if known else Mistakes()
        for number, command in commands:
            try:
                messages.append(self.apply(command))
            except Problem as problem:
                absent = [name for name in _nodes_named(command) if name.lower() not in self._nodes]
                if problem.code != "unknown-node" or not absent:
                    mistakes.add(problem, number, command.name if isinstance(command, CreateNode) else "")
                elif unexplained := [name for name in absent if not mistakes.explains(name)]:
                    mistakes.add(unknown_node(unexplained[0], self._nodes), number)
        mistakes.refuse()
        return messages

    def put_node(self, node: Node) -> None:
        """Add or overwrite a node, unchecked. An existing one keeps its spelling and connections."""
        old = self._nodes.get(node.key)
        if old is None:
            if len(self._nodes) >= self._limits.nodes:
                raise self._limits.exceeded("nodes", "The graph has too many nodes")
        elif old.types == node.types and equal(old.properties, node.properties):
            return
        elif old.alias != node.alias:
            node = replace(node, alias=old.alias)
        self._nodes[node.key] = node
        self._graph = None

    def put_connection(self, connection: Connection) -> None:
        """Add a connection from a file, keeping the relations that the two nodes already have."""
        source, target = two_nodes(self._nodes, connection.source, connection.target)
        old = self._connections.get((source.key, target.key))
        relations = merge_relations([*(old.relations if old else ()), *connection.relations])
        self._link(Connection(source.alias, target.alias, relations))

    def _create(self, command: CreateNode) -> str:
        name = self._free_name(command.name, f"Use 'update node {command.name}' to change it, or pick another name.")
        node, notice = self._checked(name, command.types, command.properties)
        self.put_node(node)
        return f"node {name} created{notice}"

    def _patch(self, patch: PatchNode) -> str:
        node = self._node(patch.name)
        new_name = node.alias if patch.rename is None else patch.rename
        if new_name.lower() != node.key:
            self._free_name(new_name, "Pick another name, or delete that node first.")
        message = f"node {patch.name} updated"
        notice = ""
        if patch.types is not None or patch.properties is not None or patch.set or patch.unset:
            properties = node.properties if patch.properties is None else patch.properties
            if patch.set or patch.unset:
                try:
                    properties = patched(nested(properties, self._limits), patch.set, patch.unset, self._limits)
                except Problem as problem:
                    raise problem.at(Site(node.alias)) from None
            changed, notice = self._checked(node.alias, node.types if patch.types is None else patch.types, properties)
            check_alias(new_name)
            self.put_node(changed)
        if new_name != node.alias:
            self._rename(node.key, check_alias(new_name))
            message += f" and renamed to {new_name}"
        return message + notice

    def _checked(self, name: str, types: Iterable[str], properties: dict[str, Value]) -> tuple[Node, str]:
        """The node to store, and the notice of any old suffixes that were rewritten."""
        try:
            types = check_types(types)
            properties = stored_properties(nested(properties, self._limits), self._limits)
        except Problem as problem:
            raise problem.at(Site(name)) from None
        lists = check_mappings(name, types, properties)
        rewrites = [
            f"\n  {old}  =>  {new}"
            for key, entries in lists.items()
            for old, new in zip(properties[key], entries, strict=True)
            if old != new
        ]
        notice = "\n\nOld type suffixes were rewritten as plugin calls:" + "".join(rewrites) if rewrites else ""
        node = Node(name, types, properties | lists)
        if bad_effect := effect_problem(node):
            raise bad_effect
        return node, notice

    def _rename(self, key: str, new_name: str) -> None:
        node = self._nodes[key]
        renaming = Renaming(node, new_name, Graph(dict(self._nodes)))
        links = [self._connections.pop(pair) for pair in self._take_pairs(key)]
        del self._nodes[key]
        self._nodes[new_name.lower()] = replace(node, alias=new_name)
        self._nodes = {other.key: renaming.follow(other) for other in self._nodes.values()}
        for link in links:
            self._link(replace(link, source=new_name) if link.source == node.alias else replace(link, target=new_name))
        self._graph = None

    def _delete(self, name: str) -> str:
        key = self._node(name).key
        for pair in self._take_pairs(key):
            del self._connections[pair]
        del self._nodes[key]
        self._graph = None
        return f"node {name} deleted"

    def _connect(self, command: Connect) -> str:
        source, target = two_nodes(self._nodes, command.source, command.target)
        word = scrub(command.relation)
        if not word.strip() or any(gap in word for gap in " \t\r\n"):
            fix = f"Use one word, such as {clip('-'.join(word.split())) or 'then'}."
            raise Problem("bad-name", f"'{clip(word)}' is not a valid relation", fix)
        old = self._connections.get((source.key, target.key))
        relations = merge_relations([*(old.relations if old else ()), Relation(word)])
        if len(relations) > _MOST_RELATIONS:
            message = f"{source.alias} -> {target.alias} already has {_MOST_RELATIONS} relations"
            raise Problem("bad-command", message, "A relation is only a label, and one is enough.")
        if old is None or old.relations != relations:
            self._link(Connection(source.alias, target.alias, relations))
        return f"node {command.source} connected to {command.target}"

    def _disconnect(self, first: str, second: str) -> str:
        two_nodes(self._nodes, first, second)
        message = ""
        for source, target in ((first, second), (second, first)):
            if self._connections.pop((source.lower(), target.lower()), None):
                message += f"{source} -> {target} removed\n"
                self._graph = None
        return message or f"{first} has no connections with {second}\n"

    def _unrelate(self, first: str, second: str, word: str) -> str:
        """Take one relation off a connection, and the connection too if that was its last."""
        source, target = two_nodes(self._nodes, first, second)
        old = self._connections.get((source.key, target.key))
        kept = tuple(each for each in old.relations if each.type.lower() != word.lower()) if old else ()
        if old is None or kept == old.relations:
            has = ", ".join(each.type for each in old.relations) if old else "no connection"
            message = f"{source.alias} -> {target.alias} has {has}, and no relation '{clip(word)}'"
            raise Problem("unknown-relation", message, "Leave relation out to remove whatever joins the two.")
        self._link(Connection(old.source, old.target, kept))
        if not kept:
            del self._connections[source.key, target.key]
        return f"{first} -[{word}]-> {second} removed"

    def _link(self, connection: Connection) -> None:
        pair = (connection.source.lower(), connection.target.lower())
        if len(self._connections) >= self._limits.connections and pair not in self._connections:
            raise self._limits.exceeded("connections", "The graph has too many connections")
        self._connections[pair] = connection
        self._graph = None
        if self._pairs_of is not None:
            _index(self._pairs_of, pair)

    def _take_pairs(self, key: str) -> list[Pair]:
        """The connections of a node that is about to go."""
        if self._pairs_of is None:
            self._pairs_of = {}
            for pair in self._connections:
                _index(self._pairs_of, pair)
        return sorted(pair for pair in self._pairs_of.pop(key, ()) if pair in self._connections)

    def _node(self, name: str) -> Node:
        return _named(self._nodes, name)

    def _free_name(self, name: str, fix: str) -> str:
        if taken := self._nodes.get(check_alias(name).lower()):
            raise Problem("node-exists", f"There is already a node named '{clip(taken.alias)}'", fix, node=taken.alias)
        return name


def two_nodes(nodes: dict[str, Node], first: str, second: str) -> tuple[Node, Node]:
    """The ends of a connection, which must exist and differ."""
    source, target = _named(nodes, first), _named(nodes, second)
    if source is target:
        fix = "Name two different nodes. To repeat a node, RESET it and jump to it with NEXT."
        raise Problem("self-connection", "A node cannot be connected to itself", fix, node=source.alias)
    return source, target


def merge_relations(relations: Iterable[Relation]) -> tuple[Relation, ...]:
    """Sorted, and of those that differ only in case, the last."""
    latest = {relation.type.lower(): relation for relation in relations}
    return tuple(sorted(latest.values(), key=lambda relation: relation.type))


def _named(nodes: dict[str, Node], name: str) -> Node:
    node = nodes.get(name.lower())
    if node is None:
        raise unknown_node(name, nodes)
    return node


def _index(pairs_of: dict[str, set[Pair]], pair: Pair) -> None:
    for key in pair:
        pairs_of.setdefault(key, set()).add(pair)


def _nodes_named(command: EditCommand) -> tuple[str, ...]:
    return (command.source, command.target) if isinstance(command, Connect | Disconnect) else (command.name,)
