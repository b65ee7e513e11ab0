"""Graphs as tools."""

import json
import re

import anyio
import pytest
from mcp_types import ToolListChangedNotification

from engine.analysis.tool_marks import assign_names
from mcp_server.tools.client_schemas import ANY_JSON
from tests.support.clients import assert_clients_take, both_eras, ok, sdk_client
from tests.support.scripts import GREETER, mapper, through
from tests.support.server import ServerProcess

DOUBLER = through(
    "skill=graph.math",
    "statement[]=COMPUTE: x -> {input.body.n} * 2",
    "statement[]=MAPPING: work.result.x -> output.body.x",
)


def listed(server):
    tools = {tool["name"]: tool for tool in server.request("tools/list")["tools"]}
    for tool in tools.values():
        assert_clients_take(tool["inputSchema"])
    return tools


def publish(server, script, graph_id):
    server.ok("build", script=script)
    return server.ok("deploy_graph", graph_id=graph_id, as_tool=True)["tool"]


def test_the_schema_comes_from_the_contract_and_arguments_are_checked_before_the_run(server):
    name = publish(server, DOUBLER, "Double-It")
    tool = listed(server)[name]
    assert (tool["name"], tool["description"]) == ("double_it", "Test")
    assert tool["inputSchema"] == {"type": "object", "properties": {"n": {"type": "number"}}, "required": ["n"]}
    assert (tool["annotations"]["readOnlyHint"], tool["annotations"]["openWorldHint"]) == (True, False)
    assert server.ok("double_it", n=4)["body"] == {"x": 8.0}
    for arguments, said in (
        ({}, "'n' is a required"),
        ({"n": "x"}, "n: 'x' is not of type"),
        ({"m": 1}, "no argument 'm'"),
    ):
        refused = server.tool("double_it", **arguments)
        assert refused["code"] == "bad-argument" and said in refused["error"]


def test_saved_tests_and_a_declared_schema_refine_it(server):
    server.ok("build", script=GREETER)
    server.ok("test_graph", cases=[{"name": "greets", "body": {"name": "A"}, "expect": {"status": 200}}], save=True)
    server.ok("deploy_graph", as_tool=True)
    assert listed(server)["greeter"]["inputSchema"]["required"] == ["name"]
    server.ok("update_node", name="root", set={"input_schema": '{"properties": {"name": {"pattern": "^(A+)+$"}}}'})
    assert server.ok("deploy_graph")["tool"] == "greeter"
    assert listed(server)["greeter"]["inputSchema"]["properties"] == {"name": {"type": "string", "pattern": "^(A+)+$"}}
    assert "does not match" in server.tool("greeter", name="A" * 200 + "!")["error"]
    server.ok("update_node", name="root", set={"input_schema": {"properties": {"name": {"$ref": "#"}}}})
    assert server.tool("deploy_graph")["code"] == "bad-input-schema"


def test_headers_and_list_bodies_become_arguments(server):
    publish(server, mapper("input.header.x-app -> output.body.app", "input.body.headers -> output.body.own"), "a")
    assert server.ok("a", headers=1, call_headers={"X-App": "shop"})["body"] == {"app": "shop", "own": 1}
    publish(server, mapper("input.body[0] -> output.body.first"), "b")
    assert server.ok("b", body=[7])["body"] == {"first": 7}


def test_a_workflow_gives_its_correlation_id_and_takes_it_back(server):
    script = mapper("input.body.item -> model.item") + (
        "create node resume\nskill=graph.resume\ntask=v1.redis.retrieve.model\n"
        "create node suspend\nskill=graph.suspend\ntask=v1.redis.persist.model\nttl=1m\n"
        "create node finish\nskill=graph.data.mapper\nmapping[]=model.item -> output.body.item\n"
        "delete connection root and work\ndelete connection work and end\n"
    )
    links = ("root to resume", "resume to work", "work to suspend", "work to finish", "finish to end", "suspend to end")
    publish(server, script + "".join(f"connect {link} with then\n" for link in links), "order")
    paused = server.ok("order", item="lamp")
    assert paused["suspended"] is True
    done = server.ok("order", correlation_id=paused["correlation_id"])
    assert (done["suspended"], done["body"]) == (False, {"item": "lamp"})


def test_names_are_short_unique_and_never_a_built_in_one(server):
    assert publish(server, GREETER, "run") == "run_graph"
    assert publish(server, GREETER, "a_b") == "a_b"
    assert publish(server, GREETER, "a-b") == "a_b_graph"
    assert server.ok("deploy_graph", graph_id="a_b")["tool"] == "a_b"
    names = assign_names(dict.fromkeys(["x" * 40, "x" * 41, "9", "-", "_", "help"], "true"), ["help"]).values()
    assert len(set(names)) == 6 and all(re.fullmatch("[a-z][a-z0-9_]{0,29}", name) for name in names)


def test_only_published_offers_nothing_else_and_a_tool_can_be_withdrawn(server, tmp_path):
    publish(server, GREETER, "greeter")
    server.ok("deploy_graph", graph_id="private")
    with ServerProcess(tmp_path, "--only-published") as other:
        assert list(listed(other)) == ["greeter"]
        assert other.tool("call_graph", graph_id="private")["code"] == "unknown-tool"
        assert "resources" not in other.hello["capabilities"]
        assert other.ok("greeter", name="A")["body"] == {"greeting": "Hello A"}
        server.ok("deploy_graph", as_tool=False)
        assert other.notifications.get(timeout=30)["method"] == "notifications/tools/list_changed"
        assert listed(other) == {}
    assert "mcp_tool" not in json.dumps(server.ok("describe_graph", graph_id="greeter", format="json"))


@both_eras
@pytest.mark.anyio
async def test_clients_are_told_that_the_list_changed(tmp_path, era):
    told = anyio.Event()

    async def on_message(message):
        if isinstance(message, ToolListChangedNotification):
            told.set()

    async with sdk_client(tmp_path, era, message_handler=on_message) as client:
        assert client.server_capabilities.tools.list_changed
        await ok(client, "build", script=GREETER)
        with anyio.fail_after(30):
            if era == "legacy":
                await ok(client, "deploy_graph", as_tool=True)
                await told.wait()
            else:
                async with client.listen(tools_list_changed=True) as changes:
                    await ok(client, "deploy_graph", as_tool=True)
                    await anext(aiter(changes))
        assert "greeter" in [tool.name for tool in (await client.list_tools()).tools]


def publish_with(server, schema):
    script = mapper("input.body.a -> output.body.a").replace("purpose=", f"input_schema={json.dumps(schema)}\npurpose=")
    publish(server, script, "typed")


def test_multiples_are_judged_in_decimal_at_any_size(server):
    publish_with(server, {"properties": {"a": {"multipleOf": 0.01}}})
    assert server.ok("typed", a=19.99)["body"] == {"a": 19.99}
    assert "not a multiple of 0.01" in server.tool("typed", a=19.995)["error"]
    assert server.tool("typed", a=10**400).get("code") != "bad-argument"


def test_many_objects_can_be_checked_for_repeats(server):
    publish_with(server, {"properties": {"a": {"uniqueItems": True}}})
    many = [{"id": number, "b": 1} for number in range(20_000)]
    assert "not unique" in server.tool("typed", a=[*many, {"b": 1.0, "id": 19_999}])["error"]
    server.ok("typed", a=[1, True, [1], [True], {}, []])


def test_a_field_that_the_schema_only_requires_can_be_given(server):
    publish_with(server, {"required": ["b"], "anyOf": [{"required": ["a"]}, {"required": ["c"]}]})
    assert list(listed(server)["typed"]["inputSchema"]["properties"]) == ["a", "b", "c"]
    server.ok("typed", b=1, c=1)
    assert server.tool("typed", b=1)["code"] == "bad-argument"


def test_a_field_of_several_types_keeps_empty_text_and_decodes_a_structure(server):
    publish_with(server, {"properties": {"a": {"type": ["string", "null"]}}})
    assert server.ok("typed", a="")["body"] == {"a": ""}
    publish_with(server, {"properties": {"a": {"type": ["array", "null"]}}})
    assert server.ok("typed", a="[1]")["body"] == {"a": [1]}


def test_a_property_that_is_true_takes_any_json_and_one_that_is_false_is_not_listed(server):
    publish_with(server, {"properties": {"a": True, "b": False}})
    assert listed(server)["typed"]["inputSchema"]["properties"] == {"a": ANY_JSON}
    assert server.tool("typed", b=1)["code"] == "bad-argument"


def test_a_nested_dialect_is_refused_since_it_would_bring_back_slow_patterns(server):
    nested = {"$schema": "https://json-schema.org/draft/2020-12/schema", "pattern": "^(a+)+$"}
    server.ok("build", script=GREETER)
    server.ok("update_node", name="root", set={"input_schema": {"properties": {"name": nested}}})
    assert server.tool("deploy_graph", as_tool=True)["code"] == "bad-input-schema"


def test_a_missing_list_body_is_asked_for_by_name(server):
    publish(server, mapper("input.body[0] -> output.body.first"), "first")
    assert "'body' is a required property" in server.tool("first")["error"]


def test_a_copy_of_a_graphs_file_does_not_take_its_tool():
    assert assign_names({"copy": "price", "price": "price"}, ()) == {"price": "price", "copy": "price_graph"}


def test_text_in_a_list_stays_text(server):
    for items in ({}, True):
        publish_with(server, {"properties": {"a": {"type": "array", "items": items}}})
        assert server.ok("typed", a=["[1]"])["body"] == {"a": ["[1]"]}


ORDER = mapper("f:eq(input.body.qty, int(3)) -> output.body.is3", "f:length(input.body.tags) -> output.body.tags")


def test_sample_runs_give_types_that_last_and_refuse_nothing(server, tmp_path):
    server.ok(
        "build",
        script=mapper("input.body.qty -> output.body.a", "input.body.b -> output.body.b"),
        bodies=[{"qty": "x"}],
    )
    server.ok("build", script=ORDER, bodies=[{"qty": 3, "tags": ["private"], "unread": 1}])
    with ServerProcess(tmp_path) as restarted:
        restarted.ok("deploy_graph", graph_id="order", as_tool=True)
    assert "private" not in (tmp_path / "graphs" / "order.json").read_text(encoding="utf-8")
    server.ok("build", script=ORDER, session="no-samples")
    server.ok("deploy_graph", graph_id="order", session="no-samples")
    typed = {"qty": {"type": "number"}, "tags": {"type": "array", "items": {"type": "string"}}}
    assert listed(server)["order"]["inputSchema"]["properties"] == typed
    assert server.ok("order", qty="3", tags='["a","b"]')["body"] == {"is3": True, "tags": 2}
    assert server.ok("order", qty="003", tags="abc")["body"] == {"is3": False, "tags": 3}


def test_unfit_names_are_listed_under_keys_that_fit_and_both_are_accepted(server):
    names = ["prénom", "prenom", "@type", "名前", "x" * 70]
    copies = [f"input.body.{name} -> output.body.n{number}" for number, name in enumerate(names)]
    publish(server, mapper(*copies, "input.body.inner.@id -> output.body.id"), "names")
    properties = listed(server)["names"]["inputSchema"]["properties"]
    assert "@id" in properties.pop("inner")["description"] and "@type" in properties["type"]["description"]
    fields = {key: each.get("description", key).removeprefix("The field ") for key, each in properties.items()}
    expected = {f"n{number}": name for number, name in enumerate(names)}
    assert server.ok("names", **fields)["body"] == expected
    assert server.ok("names", **{name: name for name in names})["body"] == expected
    assert server.tool("names", **{"type": 1, "@type": 2})["code"] == "bad-argument"


def test_whatever_is_declared_is_listed_in_a_form_that_clients_take(server):
    declared = {
        "a": {"type": ["array", "integer", "null"]},
        "b": {"oneOf": [{"type": "array"}, {"type": "null"}]},
        "c": {"enum": ["x", "y"]},
        "d": {"anyOf": [{"minimum": 1}]},
        "e e": {"type": "object", "additionalProperties": False},
    }
    publish_with(server, {"properties": declared, "required": ["e e"]})
    schema = listed(server)["typed"]["inputSchema"]
    assert (schema["required"], schema["properties"]["c"]["type"]) == (["e_e"], "string")
    assert server.ok("typed", a="7", e_e={})["body"] == {"a": 7}
    assert server.tool("typed", e_e={"more": 1})["code"] == "bad-argument"


def test_a_call_notices_its_own_files_without_the_list(server, tmp_path):
    publish(server, GREETER, "greeter")
    server.ok("greeter")
    (tmp_path / "graph-tests").mkdir()
    cases = "cases: [{name: a, body: {name: A}, expect: {status: 200}}]"
    (tmp_path / "graph-tests" / "greeter.yaml").write_text(cases, encoding="utf-8")
    assert server.tool("greeter")["code"] == "bad-argument"
    file = tmp_path / "graphs" / "greeter.json"
    renamed = re.sub(r'("mcp_tool":\s*)"greeter"', r'\1"welcome"', file.read_text(encoding="utf-8"))
    file.write_text(renamed, encoding="utf-8")
    assert server.tool("greeter", name="A")["code"] == "unknown-tool"
    server.ok("welcome", name="A")
    file.unlink()
    assert server.tool("welcome", name="A")["code"] == "unknown-tool"
