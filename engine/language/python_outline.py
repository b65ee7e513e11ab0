"""What the code of a Python step takes from outside itself: modules, built-in names and keys of its body.

When in doubt it says nothing, so that working code gets no finding.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from engine.language.python_code import BUILT_IN_METHODS, Function, run_function, signature

_ANNOTATIONS = ("annotation", "returns", "type_params")  # the sandbox never evaluates them
_KEY_SETTERS = ("update", "setdefault")


class Need(NamedTuple):
    """Something that the sandbox may lack."""

    line: int
    name: str  # dotted, in full, as in datetime.datetime.utcnow; or an idiom
    trial: str  # a few lines that fail if it does
    is_module: bool = False
    instead: str = ""  # for an idiom: what to write if the trial fails


class KeyRead(NamedTuple):
    line: int
    key: str
    required: bool  # read with [], so its absence raises KeyError
    is_dotted: bool = False  # written body.KEY, as in a mapping, which no dict allows


def needs_of(tree: ast.Module) -> list[Need]:
    """Each need once, at its first line. Modules come first."""
    nodes = list(_walk(tree))
    found = [*_imports(nodes), *_members(nodes), *_free_names(tree, nodes), *_idioms(nodes)]
    first: dict[str, Need] = {}
    for need in sorted(found, key=lambda need: (not need.is_module, need.line)):
        first.setdefault(need.trial + need.instead, need)
    return list(first.values())


def names_bound(tree: ast.Module) -> set[str]:
    return {name for node in _walk(tree) for name in _binds(node)}


def unfilled_parameter(function: Function) -> str | None:
    """A parameter of `run` with no default, other than the body and the headers."""
    given, called = function.args, signature(function)
    ordered = [*given.posonlyargs, *given.args]
    required = ordered[: len(ordered) - len(given.defaults)]
    required += [each for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if default is None]
    filled = (called.body, "headers" if called.takes_headers else None)
    return next((each.arg for each in required if each.arg not in filled), None)


def keys_read(tree: ast.Module) -> list[KeyRead]:
    """The keys that `run` reads from its body as it was given."""
    function = run_function(tree)
    body = signature(function).body if function else None
    if function is None or body is None:
        return []
    nodes = [node for statement in function.body for node in _walk(statement)]
    if any(body in _binds(node) for node in nodes):
        return []
    reads, tested, dotted = [], set(), dict[str, KeyRead]()
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        match node:
            case ast.Attribute(ast.Name(name), method) if name == body and method in _KEY_SETTERS:
                return []
            case ast.Attribute(ast.Name(name), key) if name == body and not hasattr(dict, key) and node not in called:
                dotted.setdefault(key, KeyRead(node.lineno, key, True, is_dotted=True))
            case ast.Subscript(ast.Name(name), _, ast.Store()) if name == body:
                return []
            case ast.Subscript(ast.Name(name), ast.Constant(str(key))) if name == body:
                reads.append(KeyRead(node.lineno, key, True))
            case ast.Call(ast.Attribute(ast.Name(name), "get" | "pop"), [ast.Constant(str(key)), *_]) if name == body:
                reads.append(KeyRead(node.lineno, key, False))
                tested.add(key)
            case ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()], [ast.Name(name)]) if name == body:
                reads.append(KeyRead(node.lineno, key, False))
                tested.add(key)
    first: dict[str, KeyRead] = {}
    for read in sorted(reads):
        first.setdefault(read.key, read._replace(required=read.key not in tested))
    return [*first.values(), *dotted.values()]


def returns_nothing(function: Function) -> bool:
    """One that ends by raising is a stub, or is meant to fail."""
    has_value = any(isinstance(node, ast.Return) and node.value for node in _walk(function))
    return not has_value and not isinstance(function.body[-1], ast.Raise)


def _imports(nodes: list[ast.AST]) -> Iterator[Need]:
    """An import under `try` is left out: the code is ready for it to fail."""
    tried = {inner for node in nodes if isinstance(node, ast.Try) and node.handlers for inner in node.body}
    for node in nodes:
        if isinstance(node, ast.Import) and node not in tried:
            yield from (Need(node.lineno, each.name, f"import {each.name}", True) for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node not in tried and node.module not in (None, "__future__"):
            yield Need(node.lineno, str(node.module), f"import {node.module}", True)
            for each in node.names:
                yield Need(each.lineno, f"{node.module}.{each.name}", f"from {node.module} import {each.name}")


def _members(nodes: list[ast.AST]) -> Iterator[Need]:
    """Dotted names that start at something imported. A class's methods exist only when called, so calls are tried."""
    imported: dict[str, str] = {}
    rebound: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            imported |= {_alias_name(each): each.name if each.asname else _alias_name(each) for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported |= {_alias_name(each): f"{node.module}.{each.name}" for each in node.names}
        elif not isinstance(node, ast.alias):
            rebound.update(_binds(node))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load) and node not in inner:
            first, *rest = _dotted(node)
            if first in imported and first not in rebound:
                name = ".".join([imported[first], *rest])
                yield Need(node.lineno, name, f"import {name.partition('.')[0]}\n{name}{'()' * (node in called)}")


def _free_names(tree: ast.Module, nodes: list[ast.AST]) -> Iterator[Need]:
    """Names that the code does not define where it uses them. A top-level function is one scope, with all in it."""
    if any(isinstance(node, ast.alias) and node.name == "*" for node in nodes):
        return
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    for statement in tree.body:
        shared.update(
            [statement.name]
            if isinstance(statement, Function | ast.ClassDef)
            else (name for node in _walk(statement) for name in _binds(node))
        )
    for statement in tree.body:
        own = list(_walk(statement))
        local = {name for node in own for name in _binds(node)}
        bases = {base for node in own if isinstance(node, ast.ClassDef) for base in node.bases}
        for node in own:
            if isinstance(node, ast.Name) and node.id not in local and node.id not in shared:
                yield Need(node.lineno, node.id, f"class Child({node.id}): pass" if node in bases else node.id)


def _idioms(nodes: list[ast.AST]) -> Iterator[Need]:
    """Two ways of writing that are common in Python, and that the sandbox compiles but may be unable to run."""
    defined = {node.name for node in nodes if isinstance(node, Function)}
    modules = {_alias_name(node) for node in nodes if isinstance(node, ast.alias)}
    for node in nodes:
        match node:
            case ast.Call(ast.Name("next"), [ast.GeneratorExp(), *_]):
                yield Need(node.lineno, "next of a generator", "next(n for n in [1])", instead="Write next(iter(…)).")
            case ast.keyword("key", ast.Attribute() as method) | ast.Call(
                ast.Name("map" | "filter"), [ast.Attribute() as method, *_]
            ) if method.attr in BUILT_IN_METHODS - defined and _dotted(method)[0] not in modules:
                is_unbound = _dotted(method)[0] in ("str", "dict", "list", "set")
                written = ".".join(_dotted(method))
                call = f"item.{method.attr}()" if is_unbound else f"{written}(item)"
                yield Need(method.lineno, f"{written} as a value", "{}.get", instead=f"Write lambda item: {call}")


def _binds(node: ast.AST) -> tuple[str, ...]:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
            return (name,)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return (name,)
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
            return (name,)
        case ast.MatchMapping(rest=str(name)):
            return (name,)
        case ast.alias():
            return (_alias_name(node),)
    return ()


def _alias_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _dotted(node: ast.expr) -> list[str]:
    """The parts of `a.b.c`. The first is empty unless it is a name."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return [node.id if isinstance(node, ast.Name) else "", *reversed(parts)]


def _walk(top: ast.AST) -> Iterator[ast.AST]:
    """Every node but those of annotations."""
    waiting = [top]
    while waiting:
        yield (node := waiting.pop())
        for field, held in ast.iter_fields(node):
            if field not in _ANNOTATIONS:
                waiting += [each for each in (held if isinstance(held, list) else [held]) if isinstance(each, ast.AST)]
