"""`schema` on root: how it is read, and what it lets through."""

import pytest

from engine.base.errors import Problem
from engine.language.schema.declaration import read_schema
from engine.language.schema.json_schema import as_json_schema
from engine.language.schema.validation import refusal_text
from tests.support.graphs import refusal
from tests.support.scripts import write_workspace
from tests.support.tools import Tools

BOOKING = """create node root
name=booking
purpose=Book a table
mercury=4.12
schema.body.type=object
schema.body.required[]=guests
schema.body.properties.guests.type=integer
schema.body.properties.guests.minimum=${least:1}
create node end
skill=graph.data.mapper
mapping[]=input.body.guests -> output.body.seats
connect root to end with done"""


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ({"type": "int"}, "type"),
        ({"guests": {"type": "integer"}}, "guests"),
        ({"type": "string", "minimum": 1}, "minimum"),
        ({"required": "id"}, "required"),
        ({"required": [" "]}, "required"),
        ({"minItems": "-1"}, "minItems"),
        ({"maxLength": 1.5}, "maxLength"),
        ({"minimum": "2", "maximum": 1}, "minimum"),
        ({"exclusiveMaximum": "true"}, "exclusiveMaximum"),
        ({"nullable": "yes"}, "nullable"),
        ({"type": "integer", "enum": ["1", "two"]}, "enum"),
        ({"items": {"properties": {"a": "string"}}}, "items.properties.a"),
        *(({"pattern": bad}, "pattern") for bad in ("(", "(?=a)", r"(a)\1", "(?>a)", "a++", "a{2}+")),
    ],
)
def test_a_malformed_schema_is_refused_by_its_path(body, place):
    assert refusal(read_schema, {"body": body}).message.startswith(f"schema.body.{place} ")


@pytest.mark.parametrize("field", [{"type": "array"}, {"nullable": True}, {"items": {"type": "string"}}])
def test_a_header_is_one_value(field):
    assert "schema.header.properties.x." in refusal(read_schema, {"header": {"properties": {"x": field}}}).message


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "integer"}, 4.0, True),
        ({"enum": [1]}, 1.0, True),
        ({"type": "boolean", "enum": ["true"]}, True, False),
        ({"minimum": "0", "exclusiveMinimum": "true"}, "untyped, so text passes", 0),
        ({"pattern": r"^\p{L}+[+*]+\++$"}, "Zoë*+", "Zoë"),
        ({"pattern": "^(a+)+$"}, "aaa", "a" * 5000 + "!"),
        ({"items": {"type": "string", "nullable": True}}, [None], [1]),
        ({"type": "object", "additionalProperties": "false"}, {"gone": None}, None),
    ],
)
def test_what_passes_and_what_does_not(schema, good, bad):
    declared = read_schema({"body": schema})
    assert refusal_text(declared, good, {}) is None
    assert "input.body" in refusal_text(declared, bad, {})


def test_ten_violations_are_named_and_the_rest_counted_without_quoting_a_value():
    text = refusal_text(read_schema({"body": {"items": {"type": "integer"}}}), ["hush"] * 13, {})
    assert "input.body[9]" in text and "input.body[10]" not in text and text.endswith("and 3 more")
    assert "hush" not in text


def test_clients_get_exclusive_bounds_as_numbers():
    declared = read_schema({"body": {"type": "number", "minimum": "0", "exclusiveMinimum": "true", "maximum": 9}})
    assert as_json_schema(declared.body) == {"type": "number", "exclusiveMinimum": 0, "maximum": 9}


def test_a_refused_dry_run_says_why_and_leaves_the_output_alone(tools):
    run = tools.run(BOOKING, {"guests": 0})
    assert (run["code"], run["node"], run["output"]) == ("bad-input", "root", {})
    assert "input.body.guests must be at least 1" in run["error"]


def test_in_4_11_a_schema_is_data(tools):
    assert tools.run(BOOKING.replace("4.12", "4.11"), {"guests": 0})["output"]["body"] == {"seats": 0}


def test_a_malformed_schema_is_a_finding_and_stops_the_run(tools):
    script = BOOKING.replace("type=integer", "type=int")
    assert [found["code"] for found in tools.ok("build", script=script)["findings"]] == ["bad-schema"]
    assert tools.run(script, {"guests": 1})["code"] == "bad-schema"


def test_a_handler_of_root_is_live_and_is_covered(tools):
    script = BOOKING.replace("mercury=4.12", "mercury=4.12\nexception=sorry")
    script += "\ncreate node sorry\nskill=graph.data.mapper\nmapping[]=error.code -> output.header.code"
    assert tools.ok("build", script=f"{script}\nconnect sorry to end with done")["findings"] == []
    tested = tools.ok("test_graph", cases=[{"name": "fits", "body": {"guests": 2}, "expect": {"status": 200}}])
    assert tested["coverage"]["unreached"]["exceptions"] == [{"node": "root", "handler": "sorry"}]


def test_the_owner_can_check_with_a_task_of_their_own(tmp_path):
    write_workspace(tmp_path, '[config]\n"graph.schema.validator" = "strict"\n[tasks]\nstrict = "tasks.py:strict"\n')
    (tmp_path / "tasks.py").write_text("def strict(body):\n    return ' '.join(sorted(body)), 422\n")
    with Tools(tmp_path) as tools:
        tools.ok("build", script=BOOKING)
        tools.ok("deploy_graph")
        called = tools.tool("call_graph", graph_id="booking", body={"guests": 2})
        assert (called["status"], called["body"]["message"]) == (422, "body header schema")
        assert tools.ok("run", body={"guests": 2}, mocks=[{"target": "strict"}])["output"]["body"] == {"seats": 2}


def test_a_schema_types_the_published_tool(server):
    server.tool("build", script=BOOKING)
    server.tool("deploy_graph", as_tool=True)
    (schema,) = [tool["inputSchema"] for tool in server.request("tools/list")["tools"] if tool["name"] == "booking"]
    assert (schema["properties"]["guests"], schema["required"]) == ({"type": "integer", "minimum": 1}, ["guests"])


def test_a_question_in_a_refusal_gets_no_full_stop():
    assert str(Problem("rejected-graph", "It cannot be called. Fix: Did you mean string?")).endswith("string?")
