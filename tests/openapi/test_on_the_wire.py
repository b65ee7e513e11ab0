"""Model-written descriptions with every style and kind of body, under the judge of `benchmarks.wire`."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.wire.judge import Given, Received, faults
from benchmarks.wire.reading import Reader
from benchmarks.wire.trial import try_description

TEXT, FILE = {"type": "string"}, {"type": "string", "format": "binary"}
LIST = {"type": "array", "items": TEXT}
MAP = {"type": "object", "properties": {"a": TEXT, "b": {"type": "integer"}}}
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
STYLES = {
    "path": ("simple", "label", "matrix"),
    "query": ("form", "spaceDelimited", "pipeDelimited", "deepObject"),
    "header": ("simple",),
    "cookie": ("form",),
}


def with_body(media, schema, **more):
    return {"requestBody": {"required": True, "content": {media: {"schema": schema, **more}}}}


def fields(**properties):
    return {"type": "object", "properties": properties}


def styled_paths():
    for place, styles in STYLES.items():
        for style in styles:
            for explode in (True, False):
                for kind, schema in {"text": TEXT, "list": LIST, "map": MAP}.items():
                    parameter = {"name": "x-id", "in": place, "style": style, "explode": explode, "schema": schema}
                    path = f"/{place}/{style}/{explode}/{kind}" + "/{x-id}" * (place == "path")
                    yield path, {"get": {"parameters": [parameter]}}


OTHERS = [
    {"name": "Made<", "in": "query", "schema": TEXT},
    {"name": "Made>", "in": "query", "schema": TEXT},
    {"name": "ids[]", "in": "query", "schema": LIST},
    {"name": "filter", "in": "query", "content": {"application/json": {"schema": MAP}}},
    {"name": "visit", "in": "cookie", "schema": TEXT},
]
DEEP = {"card": {"style": "deepObject"}, "few": {"explode": False}}
OPENAPI = {
    "openapi": "3.1.0",
    "components": {
        "securitySchemes": {
            "key": {"type": "apiKey", "in": "query", "name": "key"},
            "sid": {"type": "apiKey", "in": "cookie", "name": "sid"},
            "basic": {"type": "http", "scheme": "basic"},
            "oauth": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}},
        }
    },
    "paths": dict(styled_paths())
    | {
        "/others": {"post": {"parameters": OTHERS, "security": [{"key": [], "sid": []}]}},
        "/form": {
            "post": with_body(
                FORM, fields(to=TEXT, tags=LIST, few=LIST, card=fields(x=LIST), about=MAP), encoding=DEEP
            ),
            "put": with_body(FORM, fields(**{"A.b": TEXT, "c[]": LIST})) | {"security": [{"basic": []}, {}]},
            "delete": with_body(FORM, fields(why=TEXT)) | {"security": [{"oauth": ["write"]}]},
            "get": with_body(FORM, fields() | {"additionalProperties": False}),
        },
        "/parts": {"post": with_body(MULTIPART, fields(scan=FILE, more=LIST | {"items": FILE}, about=MAP, tags=LIST))},
        "/json": {
            "post": with_body("application/vnd.shop+json;version=2", fields(size={"type": "integer", "default": 3})),
            "put": with_body("application/json", TEXT),
            "patch": with_body("application/json-patch+json", MAP),
            "delete": with_body("application/json", LIST),
        },
        "/either": {
            "post": with_body("application/json", {"oneOf": [TEXT, {"type": "integer"}]}),
            "put": {"requestBody": {"content": {"application/json": {"schema": TEXT}}}},
        },
        "/raw": {"put": with_body("application/octet-stream", FILE)},
    },
}
SWAGGER = {
    "swagger": "2.0",
    "paths": {
        f"/{written}/{{ids}}": {
            "post": {
                "parameters": [
                    {"name": "ids", "in": "path", **LIST},
                    {"name": "q", "in": "query", "collectionFormat": written, **LIST},
                    {"name": "f", "in": "formData", "collectionFormat": written, **LIST},
                    *[{"name": "scan", "in": "formData", "type": "file"}] * (written == "multi"),
                ]
            }
        }
        for written in ("csv", "ssv", "tsv", "pipes", "multi")
    },
}


@pytest.mark.parametrize(("document", "count"), [(OPENAPI, 67), (SWAGGER, 5)], ids=["openapi", "swagger"])
def test_every_operation_goes_out_right(tools, document, count):
    found = try_description(document, tools.workspace, tools.tool)
    assert len(found) == count
    assert {route: wrong for route, wrong in found.items() if wrong} == {}


RIGHT = Received("POST", "/a/x%2Fy?q=1&q=2", {"content-type": FORM}, b"to=%2B1")


@pytest.mark.parametrize(
    ("change", "places"),
    [
        ({}, []),
        ({"method": "PUT"}, ["method"]),
        ({"target": "/a/x/y?q=1&q=2"}, ["path"]),
        ({"target": "/a/x%2Fy?q=1,2"}, ["query"]),
        ({"target": "/a/x%2Fy?q=1&q=2&other=3"}, ["query"]),
        ({"content": b"to=+1"}, ["body"]),
        ({"content": b'{"to":"+1"}'}, ["body"]),
        ({"content": b"to=%2B1&size=3"}, ["body"]),
        ({"headers": {}}, ["body"]),
    ],
)
def test_the_judge_tells_wrong_from_right(change, places):
    parameters = [{"name": "id", "in": "path", "schema": TEXT}, {"name": "q", "in": "query", "schema": LIST}]
    reader = Reader({"paths": {"/a/{id}": {"post": {"parameters": parameters} | with_body(FORM, fields(to=TEXT))}}})
    (operation,) = reader.operations()
    given = Given(list(zip(operation.inputs, ["x/y", ["1", "2"]], strict=True)), {"to": "+1"})
    assert [fault.partition(":")[0] for fault in faults(reader, operation, given, RIGHT._replace(**change))] == places


def test_the_judge_shares_no_code_with_the_product():
    script = "import sys, benchmarks.wire.trial; sys.exit(any(name.startswith('engine') for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=False).returncode == 0
