"""The contract view and the OpenAPI document of Mercury 4.12."""

import pytest

from engine.analysis.contracts.documents import contract_document, openapi_document
from engine.analysis.contracts.typed_scan import TypedScan
from engine.language.plan.graph_plan import GraphPlan
from engine.language.schema.declaration import read_schema
from tests.support.graphs import graph_of

CHILD = read_schema({"body": {"properties": {"count": {"type": "integer"}}}})


def scanned(*lines, root=None, **others):
    work = {"skill": "graph.math", "statement": [line if line[:2].isupper() else f"MAPPING: {line}" for line in lines]}
    graph = graph_of(root={"mercury": "4.12", "purpose": "Test", **(root or {})}, work=work, **others)
    return "it", graph, TypedScan(GraphPlan(graph), {"child": CHILD}.get)


def types(*lines, **nodes):
    document = contract_document(*scanned(*lines, **nodes))
    return {row["path"]: row.get("type") for row in document["input"] + document["output"]}


@pytest.mark.parametrize(
    ("lines", "path", "expected"),
    [
        (["f:decimalAdd(model.a, model.b) -> output.body.x"], "output.body.x", "string"),
        (["f:int(input.body.n) -> model.n", "model.n -> output.body.x"], "output.body.x", "integer"),
        (["f:defaultValue(input.body.n, boolean(true)) -> model.n"], "input.body.n", "boolean"),
        (["text(a) -> output.body.x", "int(1) -> output.body.x"], "output.body.x", "string"),
        (["CONDITION: ok -> 1 < 2", "work.result.ok -> output.body.x"], "output.body.x", "boolean"),
        (["DECIMAL: sum -> 1 + 2", "work.result.sum -> output.body.x"], "output.body.x", "string"),
        (["COMPUTE: r -> ({input.body.n} + 1) * 2"], "input.body.n", "number"),
        (["COMPUTE: r -> abs({input.body.n} + 1)"], "input.body.n", None),
        (["IF: {input.body.n} > 1 && {input.body.s} == 'a'\nTHEN: next\nELSE: next"], "input.body.n", "number"),
        (["IF: {input.body.n} > 1 && {input.body.s} == 'a'\nTHEN: next\nELSE: next"], "input.body.s", None),
        (["$.input.body.rows[*].id -> model.ids"], "input.body.rows[].id", None),
        (["$.input.body.rows[*].id -> model.ids"], "input.body.rows", "array"),
    ],
)
def test_each_clue_gives_its_type(lines, path, expected):
    assert types(*lines)[path] == expected


def test_only_bodies_and_headers_count_and_header_names_merge():
    found = types("input.header.X-Key -> model.a", "input.header.x-key -> model.b", "input.query.q -> model.c")
    assert list(found) == ["input.header", "input.header.X-Key"]


def test_a_child_types_its_result():
    call = {"skill": "graph.extension", "extension": "child", "output": ["result.count -> output.body.n"]}
    assert types("DELAY: 0", call=call)["output.body.n"] == "integer"


def test_a_declared_type_wins_and_disagreements_are_listed():
    root = {"schema": {"body": {"properties": {"n": {"type": "string"}, "spare": {"type": "string"}}}}}
    lines = ("f:int(input.body.n) -> model.n", "input.body.n -> output.body.n", "input.body.more -> model.more")
    assert types(*lines, root=root)["output.body.n"] == "string"
    assert contract_document(*scanned(*lines, root=root))["mismatches"] == [
        "input.body.more is used but not declared",
        "input.body.n is declared as string but used as integer",
        "input.body.spare is declared but not used",
    ]


def test_the_openapi_document_has_one_operation_with_each_constant_status():
    root = {"schema": {"header": {"required": ["x-key"]}}}
    lines = ("f:int(input.body.ids[0]) -> output.body.first", "int(201) -> output.status", "int(404) -> output.status")
    document = openapi_document(*scanned(*lines, root=root))
    operation = document["paths"]["/api/graph/it"]["post"]
    assert (document["openapi"], operation["operationId"], operation["summary"]) == ("3.0.3", "it", "Test")
    assert operation["parameters"] == [
        {"name": "x-key", "in": "header", "required": True, "schema": {"type": "string"}}
    ]
    body = operation["requestBody"]["content"]["application/json"]["schema"]
    assert body == {"type": "object", "properties": {"ids": {"type": "array", "items": {"type": "integer"}}}}
    assert list(operation["responses"]) == ["200", "201", "404", "default"]


def test_a_body_with_a_required_field_is_required():
    document = openapi_document(*scanned("input.body.n -> model.n", root={"schema": {"body": {"required": ["n"]}}}))
    assert document["paths"]["/api/graph/it"]["post"]["requestBody"]["required"] is True
