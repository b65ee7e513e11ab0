"""The parts of a run as plain values, and back. Reading raises one of `MALFORMED` for what was not written here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Value
from engine.language.dialects import DIALECTS, MERCURY_4_11
from engine.language.graph.file_format import connection_to_json
from engine.language.model import Connection, Graph, Node, Relation
from engine.language.plan.node_plan import Server
from engine.runtime.ports import Answer, Call, HttpRequest
from engine.runtime.program import Marks, Program
from engine.runtime.world import Journal

T = TypeVar("T")
_UNSAVED_OF_A_CALL = ("python", "server", "cid", "deadline_ms")  # the server is saved only where there is one
U = TypeVar("U")
Fields = dict[str, Any]

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


def typed(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise TypeError(f"found {type(value).__name__} where {kind.__name__} belongs")
    return value


def optional(convert: Callable[[T], U], value: T | None) -> U | None:
    return None if value is None else convert(value)


def dump_problem(problem: Problem) -> Fields:
    names = ("code", "message", "fix", "node", "line", "status", "details")
    return {name: getattr(problem, name) for name in names}


def load_problem(saved: Fields) -> Problem:
    texts = (typed(saved[name], str) for name in ("code", "message", "fix"))
    problem = Problem(*texts, node=saved["node"], line=saved["line"], status=typed(saved["status"], int))
    problem.details = dict(saved["details"])
    return problem


def dump_program(program: Program) -> Fields:
    """In the shape of a graph file, but with settings filled in and nothing reordered."""
    return {"id": program.graph_id, "mercury": program.plan.dialect.name, **dump_graph(program.graph)}


def load_program(saved: Fields, limits: Limits) -> Program:
    dialect = DIALECTS[saved.get("mercury", MERCURY_4_11.name)]
    return Program(typed(saved["id"], str), load_graph(saved), limits, dialect)


def dump_graph(graph: Graph) -> Fields:
    return {
        "nodes": [
            {"alias": node.alias, "types": list(node.types), "properties": node.properties}
            for node in graph.nodes.values()
        ],
        "connections": list(map(connection_to_json, graph.connections.values())),
    }


def load_graph(saved: Fields) -> Graph:
    nodes = [Node(each["alias"], tuple(each["types"]), typed(each["properties"], dict)) for each in saved["nodes"]]
    links = [
        Connection(each["source"], each["target"], tuple(Relation(**relation) for relation in each["relations"]))
        for each in saved["connections"]
    ]
    by_ends = {(link.source.lower(), link.target.lower()): link for link in links}
    return Graph({node.key: node for node in nodes}, by_ends)


def dump_marks(marks: Marks) -> Fields:
    visited = {step.alias: passed for step, passed in marks.visited.items()}
    return {"visited": visited, "complete": sorted(step.alias for step in marks.complete)}


def load_marks(saved: Fields, program: Program) -> Marks:
    visited = {program.steps[alias.lower()]: passed for alias, passed in saved["visited"].items()}
    return Marks(visited, {program.steps[alias.lower()] for alias in saved["complete"]})


def dump_call(call: Call) -> Fields:
    """A Python step's job is left out: its code is in the graph, and its clock and seed are among what was asked."""
    given = {name: part for name, part in fields_of(call).items() if name not in _UNSAVED_OF_A_CALL}
    if call.server is not None:
        given["server"] = call.server._asdict()
    return given | {"http": call.http and fields_of(call.http) | {"features": list(call.http.features)}}


def load_call(saved: Fields) -> Call:
    http = saved["http"]
    if http is not None:
        http = HttpRequest(**http | {"headers": _headers(http), "features": tuple(http["features"])})
    given: Fields = saved | {"headers": _headers(saved), "http": http}
    if server := saved.get("server"):
        given["server"] = Server(typed(server["url"], str), _headers(server))
    return Call(**given)


def dump_answer(answer: Answer) -> Fields:
    delivery = None if answer.delivery == "answered" else answer.delivery
    rare: Fields = {"veto": optional(dump_problem, answer.veto), "repeated": answer.repeated, "delivery": delivery}
    rare |= {"printed": answer.printed, "recalled": answer.is_recalled}
    return answer.to_json() | {name: part for name, part in rare.items() if part}


def load_answer(saved: Fields) -> Answer:
    return Answer(
        typed(saved["status"], int),
        saved["body"],
        _headers(saved),
        optional(load_problem, saved.get("veto")),
        {name: [typed(text, str) for text in texts] for name, texts in saved.get("repeated", {}).items()},
        saved.get("delivery", "answered"),
        typed(saved.get("printed", ""), str),
        typed(saved.get("recalled", False), bool),
    )


def dump_journal(journal: Journal) -> Fields:
    return {
        "asked": [_dump_ask(*ask) for ask in journal.asked],
        "calls": [{"ticket": ticket, "call": dump_call(call)} for ticket, call in journal.calls.items()],
        "finished": [
            {"ticket": ticket, "ms": ms, "answer": optional(dump_answer, answer)}
            for ticket, ms, answer in journal.finished
        ],
        "interrupted": journal.interrupted,
    }


def load_journal(saved: Fields) -> Journal:
    requests = (each["call"]["http"] for each in saved["calls"])
    return Journal(
        list(map(_load_ask, saved["asked"])),
        {typed(each["ticket"], int): load_call(each["call"]) for each in saved["calls"]},
        [
            (typed(each["ticket"], int), float(each["ms"]), optional(load_answer, each["answer"]))
            for each in saved["finished"]
        ],
        interrupted=typed(saved["interrupted"], bool),
        from_first_client=any(http and "follow_redirects" not in http for http in requests),
    )


def load_limits(saved: Fields) -> Limits:
    """A limit that came with a later release takes its default."""
    return Limits(**{each.name: typed(saved[each.name], int) for each in fields(Limits) if each.name in saved})


def fields_of(instance: Any) -> Fields:
    """Unlike `dataclasses.asdict`, this copies nothing."""
    return {each.name: getattr(instance, each.name) for each in fields(instance)}


def _dump_ask(port: str, arguments: tuple[Value, ...], answer: Value | Problem) -> Fields:
    result = {"refusal": dump_problem(answer)} if isinstance(answer, Problem) else {"answer": answer}
    return {"port": port, "arguments": list(arguments), **result}


def _load_ask(saved: Fields) -> tuple[str, tuple[Value, ...], Value | Problem]:
    answer = load_problem(saved["refusal"]) if "refusal" in saved else saved["answer"]
    return typed(saved["port"], str), tuple(saved["arguments"]), answer


def _headers(saved: Fields) -> dict[str, str]:
    return {name: typed(text, str) for name, text in saved["headers"].items()}
