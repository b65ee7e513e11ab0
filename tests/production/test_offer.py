"""What production offers, and to whom."""

import re

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from engine.authoring.session.workbench import Workbench
from mcp_server.server import MiniGraphServer
from mcp_server.tools import TOOLS
from mcp_server.visitors import Role
from mcp_server.web import mercury, page
from mcp_server.web.access import Access
from mcp_server.web.background import Background
from tests.support.graphs import refusal
from tests.support.piggy_bank import PIGGY_BANK
from tests.support.production import CALLER, OLD_CALLER, OPERATOR, Production, bearer
from tests.support.scripts import mapper, through
from tests.support.server import minigraph

ERAS = pytest.mark.parametrize("mode", ["legacy", "auto"])
OPERATORS_TOOLS = {"list_workflows", "steer_workflow", "follow_run", "inspect"}


def test_any_of_the_tokens_calls_a_graph_and_none_is_printed(production):
    for token in (CALLER, OLD_CALLER, OPERATOR):
        answer = production.http.post("/api/graph/greeter", json={"name": "Ada"}, headers=bearer(token))
        assert answer.json() == {"greeting": "Hello Ada"}
    assert production.first_line == f"Production  {production.url}/\n"


@pytest.mark.parametrize(
    "path", ["/api/graph/greeter", "/api/graph/nothing", "/api/openapi/greeter", "/api/event", "/mcp", "/"]
)
def test_a_stranger_learns_only_that_a_token_is_needed(production, path):
    refused = production.http.post(path, headers=bearer("not-one-of-the-tokens"))
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")


def test_a_cookie_is_no_token(production):
    headers = {"cookie": f"minigraph_token_{production.port}={OPERATOR}", "origin": production.url, "authorization": ""}
    assert production.http.get("/api/operator/workflows", headers=headers).status_code == 401


def test_no_route_for_authors_exists_even_for_the_operator(production, tmp_path):
    server = MiniGraphServer(Workbench(tmp_path))
    background = Background(server.workbench.workspace)
    routes = [*mercury.routes(server.workbench, background, needs_token=False), *page.routes(server)]
    assert len(routes) > 10
    for route in routes:
        path = re.sub(r"\{.*?\}", "default", route.path) or "/"
        for method in ("GET", "POST"):
            assert production.http.request(method, path, headers=bearer(OPERATOR)).status_code == 404, path
    with pytest.raises(InvalidStatus) as refused, production.console(additional_headers=bearer(OPERATOR)):
        pass
    assert refused.value.response.status_code == 404


@pytest.mark.parametrize("way", ["/api/graph/", "/api/openapi/"])
@pytest.mark.parametrize("name", ["example-echo", "starter", "greter", "unreadable", "rejected"])
def test_examples_and_broken_graphs_are_as_absent_as_unknown_ones(production, way, name):
    (production.workspace / "graphs" / "unreadable.json").write_text("{", encoding="utf-8")
    production.deploy("rejected", "create node root")
    answer = production.http.get(way + name)
    assert (answer.status_code, answer.json()["message"]) == (404, "No graph of that name can be called here.")


@pytest.mark.parametrize("callee", ["example-echo", "flow://echo-flow"])
def test_a_graph_cannot_call_an_example_either(production, callee):
    path = production.deploy("calls", through("skill=graph.extension", f"extension={callee}", "input[]=int(1) -> n"))
    run_id = production.http.post(path).json()["run_id"]
    error = production.http.get(f"/api/operator/runs/{run_id}", headers=bearer(OPERATOR)).json()["run"]["error"]
    assert re.search("(No graph|no flow) named", error), error


def test_there_is_no_demo_api(production):
    path = production.deploy("port", mapper("text(${rest.server.port:none}) -> output.body.port"))
    assert production.http.post(path).json() == {"port": "none"}


def test_a_caller_has_the_openapi_document_but_not_the_view_with_nodes(production):
    assert "/api/graph/greeter" in production.http.get("/api/openapi/greeter?format=json").json()["paths"]
    assert production.http.get("/api/openapi/greeter?view=contract").status_code == 403
    assert production.http.get("/api/openapi/greeter?view=contract", headers=bearer(OPERATOR)).status_code == 200


@pytest.mark.anyio
@ERAS
async def test_a_caller_sees_only_published_tools(production, mode):
    async with production.mcp(CALLER, mode) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert "greeter" in names and names.isdisjoint(TOOLS)
        assert client.server_capabilities.resources is None and client.server_capabilities.prompts is None
        assert (await client.call_tool("greeter", {"name": "Bo"})).structured_content["body"]["greeting"] == "Hello Bo"
        for name in TOOLS:
            refused = (await client.call_tool(name, {})).structured_content
            assert refused["code"] == ("operator-only" if name in OPERATORS_TOOLS else "unknown-tool")
        assert "list_workflows" not in (await client.call_tool("list_workflow", {})).content[0].text


@pytest.mark.anyio
@ERAS
async def test_the_operator_sees_and_steers_workflows_over_mcp_and_cannot_author(production, mode):
    path = production.deploy("bank", PIGGY_BANK)
    production.http.post(path, json={"coins": 3}, headers={"x-correlation-id": mode})
    async with production.mcp(OPERATOR, mode) as client:

        async def call(name, **arguments):
            return (await client.call_tool(name, arguments)).structured_content

        assert {tool.name for tool in (await client.list_tools()).tools} & set(TOOLS) == OPERATORS_TOOLS
        [row] = (await call("list_workflows", cid=mode))["workflows"]
        assert (await call("inspect", run_id=row["runs"][0]["run_id"], key="model.saved"))["value"] == 3
        assert (await call("steer_workflow", graph_id="bank", cid=mode, action="cancel"))["ok"]
        assert (await call("list_workflows", session="default"))["code"] == "bad-argument"
        assert (await call("call_graph", graph_id="greeter"))["code"] == "unknown-tool"


def test_the_operator_has_the_same_as_routes_and_a_caller_does_not(production):
    path, operator = production.deploy("bank", PIGGY_BANK), bearer(OPERATOR)
    production.http.post(path, json={"coins": 4}, headers={"x-correlation-id": "R"})
    [row] = production.http.get("/api/operator/workflows?graph_id=bank&cid=R", headers=operator).json()["workflows"]
    run = f"/api/operator/runs/{row['runs'][0]['run_id']}"
    steer = {"url": "/api/operator/workflows/steer", "json": {"graph_id": "bank", "cid": "R", "action": "cancel"}}
    refused = [production.http.get("/api/operator/workflows"), production.http.get(run), production.http.post(**steer)]
    assert [each.status_code for each in refused] == [403, 403, 403]
    assert production.http.get(f"{run}?key=model.saved", headers=operator).json()["value"] == 4
    assert production.http.get("/api/operator/runs/none", headers=operator).status_code == 404
    assert production.http.get("/api/operator/workflows?state=odd", headers=operator).status_code == 400
    assert production.http.post(**steer, headers=operator).json()["ok"]
    assert production.http.post(**steer, headers=operator).status_code == 409


def test_no_token_reaches_a_graph_a_task_the_log_or_the_disk(production):
    path = production.deploy("mirror", mapper("input -> output.body", "int(400) -> output.status"))
    copied = {"x-original-uri": f"{path}?token={OLD_CALLER}", "authorization": "Basic theirs"}
    answers = [
        production.http.post(f"{path}?a=1&token={OPERATOR}"),
        production.http.post(f"{path}?a=1&token={OLD_CALLER}", headers=copied),
    ]
    assert [answer.json()["query"] for answer in answers] == [{"a": "1"}, {"a": "1"}]
    assert answers[1].json()["header"]["authorization"] == "Basic theirs"
    assert production.http.post("/api/graph/process").json()["variables"] == []
    stored = b"".join(file.read_bytes() for file in production.workspace.glob(".minigraph/*") if file.is_file())
    for token in (CALLER, OLD_CALLER, OPERATOR):
        assert token not in answers[0].text + answers[1].text + production.log
        assert token.encode() not in stored


def test_on_loopback_tokens_are_optional_and_foreign_pages_are_still_refused(tmp_path):
    with Production(tmp_path, env={}) as server:
        assert server.http.post("/api/graph/greeter", json={"name": "A"}).status_code == 200
        assert server.http.get("/api/operator/workflows").status_code == 200
        assert server.http.get("/api/operator/workflows", headers={"host": "shop.example"}).status_code == 421
        assert server.http.post("/api/graph/greeter", headers={"origin": "http://shop.example"}).status_code == 403


@pytest.mark.parametrize(
    ("host", "callers", "operators", "role"),
    [
        ("127.0.0.1", [], [], Role.OPERATOR),
        ("127.0.0.1", [], [OPERATOR], Role.CALLER),
        ("127.0.0.1", [CALLER], [], Role.STRANGER),
        ("0.0.0.0", [], [OPERATOR], Role.STRANGER),
    ],
)
def test_who_a_request_without_a_token_is_from(host, callers, operators, role):
    access = Access.of(host, callers, (), operators, production=True)
    assert access.without_token.role is role and not access.without_token.has_priority


@pytest.mark.parametrize(
    ("callers", "operators"), [([CALLER], [CALLER]), ([f"{CALLER}=="], []), ([f"a/b={CALLER}"], []), ([], [""])]
)
def test_bad_tokens_are_refused_and_not_quoted(callers, operators):
    problem = refusal(lambda: Access.of("127.0.0.1", callers, (), operators, production=True))
    assert problem.code == "bad-argument" and CALLER not in str(problem)


@pytest.mark.parametrize(
    ("arguments", "config", "said"),
    [
        (["--workers", 2], "", "--workers needs --production"),
        (["--operator-token", OPERATOR], "", "goes only with --production"),
        (["--production"], "[limits]\nnodes = 'many'", "does not start"),
    ],
)
def test_a_start_that_would_mislead_is_refused(tmp_path, arguments, config, said):
    (tmp_path / "minigraph.toml").write_text(config, encoding="utf-8")
    done = minigraph("serve", "--port", 0, "--workspace", tmp_path, *arguments)
    assert done.returncode == 2 and said in done.stderr


def test_probes_need_no_token_and_no_known_host(production):
    with httpx.Client(base_url=production.url, headers={"host": "pod.internal"}, trust_env=False) as probe:
        assert probe.get("/livenessprobe").text == "OK"
        assert probe.get("/health").json() == {"status": "UP", "name": "minigraph-mcp"}
        assert probe.head("/health").status_code == 200
        assert probe.get("/api/graph/greeter").status_code == 421
