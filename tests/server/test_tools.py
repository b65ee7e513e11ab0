"""What the authoring tools take and give."""

import json

import pytest

from tests.support.scripts import GREETER, fetcher, mapper, through, write_workspace


def aliases(tools, **where):
    return [node["alias"] for node in tools.ok("describe_graph", format="json", **where)["graph"]["nodes"]]


def test_a_refused_build_names_its_line_and_leaves_the_draft(tools):
    tools.ok("build", script=GREETER)
    refused = tools.tool("build", script="create node a\ncreate node b\nconnect a to c with then")
    assert (refused["code"], refused["script_line"], refused["draft"]) == ("unknown-node", 3, "unchanged")
    assert aliases(tools) == ["end", "root"]


def test_a_build_is_one_undo_step_and_an_identical_one_is_none(tools):
    tools.ok("create_node", name="scrap")
    assert tools.ok("build", script=GREETER)["revision"] == tools.ok("build", script=GREETER)["revision"] == 2
    assert "added node scrap" in tools.ok("undo")["changes"]
    assert aliases(tools) == ["scrap"]
    tools.ok("undo", steps=-1)
    assert aliases(tools) == ["end", "root"]


def test_a_graph_can_be_merged_into_the_draft(tools):
    tools.ok("build", script=GREETER)
    graph = {
        "nodes": [
            {"alias": "root", "types": ["Root"]},
            {"alias": "rates", "types": ["Data"], "properties": {"vat": 0.2}},
        ],
        "connections": [{"source": "root", "target": "rates"}],
    }
    tools.ok("build", graph=json.dumps(graph), replace=False)
    summary = tools.ok("describe_graph")
    assert (summary["nodes"], summary["connection_count"]) == (["end", "rates", "root"], 2)


def test_findings_alone_do_not_fail_a_build_but_a_failed_run_does(tools):
    script = through("skill=graph.math", "statement[]=COMPUTE: x -> price * 2")
    assert [finding["code"] for finding in tools.ok("build", script=script)["findings"]] == ["missing-braces"]
    failed = tools.tool("build", script=script, bodies=[{}])
    assert (failed["ok"], failed["code"], failed["revision"]) == (False, "missing-braces", 1)


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("build", {"scrpit": "x"}, "Did you mean script?"),
        ("build", {}, "either script or graph"),
        ("create_node", {}, "name is required"),
        ("create_node", {"name": "a", "properties": "{oops"}, 'not "{oops"'),
        ("describe_graph", {"format": "yaml"}, "'summary', 'script', 'json', 'mermaid' or 'diff'"),
        ("instantiate_graph", {"body": 5}, "JSON object or array"),
        ("update_node", {"name": "a"}, "nothing to change"),
        ("run", {"session": "../x"}, "not a session name"),
        ("export_graph", {"graph_id": "../x"}, "not a graph id"),
    ],
)
def test_a_bad_argument_is_named_with_its_fix(tools, tool, arguments, said):
    refused = tools.tool(tool, **arguments)
    assert said in f"{refused['error']} {refused['fix']}"


def test_arguments_are_taken_as_clients_send_them(tools):
    built = tools.ok(
        "build", script=mapper("input.body -> output.body"), bodies='["[1]", "12", {"a": 1}]', session="", graph=None
    )
    assert [run["output"]["body"] for run in built["runs"]] == [[1], "12", {"a": 1}]


def test_edits_keep_json_types_and_refuse_a_stale_revision(tools):
    tools.ok("build", script=mapper("rates.vat -> output.body"))
    tools.ok("create_node", name="rates", properties={"vat": 0.2}, if_revision=1)
    assert tools.tool("delete_node", name="rates", if_revision=1)["code"] == "stale-revision"
    tools.ok("update_node", name="rates", rename="taxes")
    assert tools.ok("run")["output"] == {"body": 0.2}


def test_disconnect_removes_one_relation_or_the_connection(tools):
    tools.ok("build", script=GREETER + "connect root to end with also")
    assert tools.tool("disconnect", source="root", target="end", relation="nope")["code"] == "unknown-relation"
    tools.ok("disconnect", source="root", target="end", relation="DONE")
    assert tools.ok("command", command="list connections")["output"][1] == "root -[also]-> end\n"
    tools.ok("disconnect", source="end", target="root")
    assert tools.ok("describe_graph")["connection_count"] == 0


def test_a_source_with_no_value_is_reported_with_the_nearest_path(tools):
    run = tools.run(
        mapper("input.body.nmae -> output.body.a", "f:defaultValue(input.body.x, int(1)) -> model.x"), {"name": "A"}
    )
    (warning,) = run["warnings"]
    assert warning["message"] == "input.body.nmae had no value: input.body has name"
    assert (warning["node"], warning["fix"]) == ("work", "Did you mean input.body.name?")


def test_a_fault_gives_the_node_the_statement_and_its_values(tools):
    run = tools.run(mapper("f:div(input.body.a, input.body.b) -> output.body"), {"a": 1, "b": 0})
    assert (run["node"], run["line"]) == ("work", "f:div(input.body.a, input.body.b) -> output.body")
    assert run["values"] == {"input.body.a": 1, "input.body.b": 0}


def test_a_failed_call_gives_the_request_and_the_answer(tools, stub):
    run = tools.run(fetcher(f"{stub.url}/status/503"))
    assert (run["request"]["method"], run["request"]["url"]) == ("GET", f"{stub.url}/status/503")
    assert (run["answer"]["status"], run["answer"]["body"]["detail"]) == (503, "as asked")
    assert run["warnings"] == []


def test_a_stall_names_where_each_branch_stopped(tools):
    script = (
        "".join(f"create node {name}\n" for name in ("root", "end", "never", "loose"))
        + "create node both\nskill=graph.join\n"
    )
    links = ("root to both", "never to both", "both to end", "root to loose")
    run = tools.run(script + "".join(f"connect {link} with then\n" for link in links))
    assert run["stopped"] == [
        {"node": "both", "reason": "the join still waits for never"},
        {"node": "loose", "reason": "it has no outgoing connection"},
    ]


def test_running_an_old_instance_says_so(tools):
    tools.ok("build", script=GREETER, bodies=[{"name": "A"}])
    assert tools.ok("run")["warnings"] == []
    tools.ok("create_node", name="later")
    assert [warning["code"] for warning in tools.ok("run")["warnings"]] == ["stale-instance"]


def test_a_dry_run_warns_before_a_store_of_the_users_own_gives_it_a_real_record(tools):
    tools.ok("import_graph", graph_id="example-purchase")
    assert tools.ok("instantiate_graph", model={"cid": "A"})["warnings"] == []
    (tools.workspace / "minigraph.toml").write_text('tasks."v1.store" = "tasks.py:store"', encoding="utf-8")
    tools.ok("update_node", name="resume", set={"task": "v1.store"})
    assert [each["code"] for each in tools.ok("instantiate_graph", model={"cid": "A"})["warnings"]] == ["shared-record"]
    tools.ok("update_node", name="root", set={"name": "my-purchase"})
    assert tools.ok("instantiate_graph", model={"cid": "A"})["warnings"] == []


def test_inspect_names_the_writer_or_the_nearest_keys(tools):
    tools.ok("build", script=GREETER, bodies=[{"name": "A"}])
    found = tools.ok("inspect", key="output.body.greeting")
    assert (found["value"], found["written_by"]["node"]) == ("Hello A", "end")
    absent = tools.ok("inspect", key="output.greeting")
    assert (absent["found"], absent["nearest"]) == (False, ["output.body.greeting"])


def test_execute_node_shows_what_it_wrote(tools):
    tools.ok("build", script=GREETER)
    tools.ok("instantiate_graph", body={"name": "A"})
    assert tools.ok("execute_node", name="END")["wrote"] == {"output.body.greeting": "Hello A"}


def all_pages(tools, tool, field, **arguments):
    pages = [tools.ok(tool, **arguments)]
    while "truncated" in pages[-1]:
        pages.append(tools.ok(tool, **arguments, offset=pages[-1]["truncated"]["next_offset"]))
    assert len(pages) > 1
    return [page[field] for page in pages]


def test_pages_add_up_to_the_whole(tools, tmp_path):
    write_workspace(tmp_path, "[limits]\nresult_bytes = 3000")
    rows = [{"id": n, "name": "é" * (n % 40)} for n in range(300)]
    tools.ok("build", script=GREETER + "".join(f"create node n{n}\nconnect root to n{n} with x\n" for n in range(100)))
    tools.ok("instantiate_graph", body={"rows": rows})
    assert [row for page in all_pages(tools, "inspect", "value", key="input.body.rows") for row in page] == rows
    parts = all_pages(tools, "describe_graph", "graph", format="json")
    assert [sum(len(part[kind]) for part in parts) for kind in ("nodes", "connections")] == [102, 101]
    tools.ok("build", script="".join(all_pages(tools, "describe_graph", "script", format="script")), session="copy")
    assert tools.ok("describe_graph", session="copy")["connection_count"] == 101


def test_deploying_is_refused_for_an_error_or_a_missing_purpose(tools, tmp_path):
    tools.ok("build", script=through("skill=graph.task", "task=v1.helo.task"))
    assert tools.tool("deploy_graph", graph_id="a")["code"] == "unknown-callee"
    tools.ok("build", script=GREETER.replace("purpose=", "note="))
    assert tools.tool("deploy_graph")["code"] == "no-purpose"
    assert not (tmp_path / "graphs").exists()


def test_sessions_exports_and_deployments_are_listed_and_deleted(tools):
    tools.ok("build", script=GREETER, session="greeter")
    tools.ok("export_graph", graph_id="greeter", session="greeter")
    tools.ok("deploy_graph", session="greeter")
    tools.ok("import_graph", path="exports/greeter.json", session="reader")
    assert aliases(tools, session="reader") == ["end", "root"]
    for listed, kind in (("sessions", "session"), ("exports", "export"), ("graphs", "deployment")):
        assert "greeter" in [row["id"] for row in tools.ok("list_graphs", kind=listed)[listed]]
        tools.ok("delete_graph", graph_id="greeter", kind=kind)
        assert "greeter" not in [row["id"] for row in tools.ok("list_graphs", kind=listed)[listed]]
        assert tools.tool("delete_graph", graph_id="greeter", kind=kind)["code"] == "unknown-graph"


def test_a_query_finds_one_graph_among_500_in_a_short_reply(tools, tmp_path):
    (tmp_path / "graphs").mkdir()
    for n in range(500):
        purpose = "Quote shipping costs" if n == 321 else f"Look up record kind {n} and its costs"
        nodes = [
            {"alias": "root", "types": ["R"], "properties": {"purpose": purpose}},
            {"alias": "end", "types": ["E"]},
        ]
        (tmp_path / "graphs" / f"g{n}.json").write_text(json.dumps({"nodes": nodes}), encoding="utf-8")
    ranked = tools.ok("list_graphs", query="shipping cost")
    assert ranked["graphs"][0]["id"] == "g321"
    assert len(json.dumps(ranked)) < 2_000
    assert len(json.dumps(tools.ok("list_graphs"))) < 8_000


def test_a_warning_names_its_sub_graph_and_offers_no_numbered_sibling(tools):
    script = through("skill=graph.extension", "extension=starter", "input[]=input.body.name2 -> name")
    own, inner = tools.run(script, {"name1": "A"})["warnings"]
    assert "Did you mean" not in own["fix"]
    assert inner["node"] == "starter node end"


def test_a_join_is_on_the_path_once(tools):
    script = "create node root\ncreate node a\ncreate node b\ncreate node both\nskill=graph.join\ncreate node end\n"
    links = ("root to a", "root to b", "a to both", "b to both", "both to end")
    run = tools.run(script + "".join(f"connect {link} with then\n" for link in links))
    assert run["path"].index("both") == run["path"].index("end") - 1


def test_a_suggestion_for_an_output_line_is_spelt_as_that_line_must_be(tools, stub):
    misspelt, unset = tools.run(fetcher(f"{stub.url}/slow/0").replace("response ->", "response.wated ->"))["warnings"]
    assert misspelt["message"] == "response.wated had no value: response has waited"
    assert misspelt["fix"] == "Did you mean response.waited?"
    assert unset["message"] == "result.all had no value: the call gave no result"


@pytest.mark.parametrize("script", [" \n", "# to do", "```\n```"])
def test_a_script_with_no_command_does_not_empty_the_draft(tools, script):
    tools.ok("build", script=GREETER)
    assert tools.tool("build", script=script)["error"] == "The script holds no command"
    assert aliases(tools) == ["end", "root"]


def test_importing_an_absent_node_names_the_graph_that_lacks_it(tools):
    refused = tools.tool("import_graph", graph_id="starter", node="rot")
    assert (refused["error"], refused["fix"]) == ("starter has no node named 'rot'", "Did you mean root?")


@pytest.mark.parametrize(
    ("tool", "arguments", "fix"),
    [
        ("delete_graph", {"graph_id": "a"}, "Give kind as one of session, export, deployment."),
        ("update_node", {"name": "a", "unset": "k"}, "Give unset as a JSON array of strings."),
        ("build", {"script": GREETER, "bodies": {"n": 1}}, "Give bodies as a JSON array."),
        ("create_node", {"properties": "{k"}, "Give name as a JSON string. Give properties as a JSON object."),
    ],
)
def test_a_bad_argument_is_told_its_shape(tools, tool, arguments, fix):
    assert tools.tool(tool, **arguments)["fix"] == fix


@pytest.mark.parametrize(("status", "remedy"), [(422, "Correct the request"), (503, "Mend what was called")])
def test_a_failed_call_blames_the_request_only_if_its_status_does(tools, status, remedy):
    script = through("skill=graph.task", "task=no.op", "input[]=input.body -> *")
    assert tools.run(script, mocks=[{"target": "no.op", "status": status}])["fix"].startswith(remedy)


def test_importing_operations_refuses_a_stale_revision_like_any_edit(tools, tmp_path):
    paths = {"/a": {"get": {"operationId": "getA", "responses": {"200": {"description": "A"}}}}}
    api = {"openapi": "3.0.0", "info": {"title": "T"}, "servers": [{"url": "https://example.com"}], "paths": paths}
    (tmp_path / "api.json").write_text(json.dumps(api), encoding="utf-8")
    tools.ok("create_node", name="root")
    assert (
        tools.tool("import_openapi", source="api.json", operations=["getA"], if_revision=0)["code"] == "stale-revision"
    )
    assert tools.ok("import_openapi", source="api.json", operations=["getA"], if_revision=1)["revision"] == 2
