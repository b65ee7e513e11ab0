"""Descriptions that FastAPI generates, and calls to the service that they describe."""

import json
import re

import pytest

from mcp_server.tools import TOOLS
from tests.support.server import minigraph
from tests.support.shop_api import TOKEN

LAMP = {"id": 2, "name": "lamp"}
FOUND = {"end": "a b&c", "model": "x&y=1", "limit": 10, "order": "up"}


def test_operations_are_listed_and_searched(tools, shop):
    assert tools.ok("import_openapi", source=shop)["total"] == 8
    found = tools.ok("import_openapi", source=shop, query="products")
    assert found["operations"] == ["search_search__end__get: GET /search/{end} - Search"]


@pytest.mark.parametrize(
    ("operation", "body", "answer"),
    [
        ("read_item_items__item_id__get", {"item_id": 7}, {"id": 7, "name": "lamp", "price": 1.5}),
        (
            "PUT /items/{id}",
            {"id": 1, "body_id": 2, "name": "lamp", "category": {"name": "a", "parent": {"name": "b"}}},
            {"body": {"path": 1, "item": LAMP | {"price": 1.5, "category": {"name": "a", "parent": {"name": "b"}}}}},
        ),
        ("post /items", {"payload": [LAMP]}, {"body": ["lamp"]}),
        ("GET /search/{end}", {"path_end": "a b&c", "query_model": "x&y=1"}, {"body": FOUND}),
        (
            "GET /search/{end}",
            {"path_end": "a b&c", "query_model": "x&y=1", "page_size": 3, "x_trace": "t", "visit": 9},
            {"body": FOUND | {"size": 3, "x": "t", "visit": "9"}},
        ),
    ],
)
def test_the_fetcher_lines_call_the_service_with_no_warning(tools, wire, shop, operation, body, answer):
    wire(shop, operation)
    run = tools.ok("run", body=body)
    assert run["output"]["body"] == answer
    assert not run.get("warnings")


def test_an_answer_with_no_body_says_that_it_is_done(tools, wire, shop):
    wire(shop, "DELETE /items/{item_id}")
    run = tools.ok("run", body={"item_id": 1})
    assert run["output"]["body"] == {"done": True}
    assert not run.get("warnings")


def test_a_fetcher_may_leave_out_optional_parameters_only(tools, wire, shop):
    wire(shop, "GET /search/{end}")
    tools.ok("update_node", name="call-it", set={"input": ["text(a) -> path_end"]})
    (finding,) = tools.ok("check_graph")["findings"]
    assert finding["code"] == "missing-parameter"
    assert "query_model" in finding["message"]


@pytest.mark.parametrize(
    ("operation", "secret", "answer"),
    [
        ("GET /me", TOKEN, {"user": "ann"}),
        ("GET /stock", TOKEN, {"known": True}),
        ("GET /admin", "bob", {"user": "bob"}),
    ],
)
def test_doing_what_the_note_says_signs_the_call(tools, wire, shop, monkeypatch, operation, secret, answer):
    (note,) = wire(shop, operation)["configure"]
    for name in re.findall(r"\$\{(\w+)", note):
        monkeypatch.setenv(name, secret)
    (tools.workspace / "minigraph.toml").write_text(note.partition("\n")[2], encoding="utf-8")
    assert tools.ok("run", body={})["output"]["body"] == {"body": answer}
    assert tools.ok("check_graph")["findings"] == []
    assert "is set already" in tools.ok("import_openapi", source=shop, operations=[operation])["configure"][0]


def test_a_url_is_under_the_network_policy_after_a_redirect_too(tools, shop, stub):
    service = shop.removesuffix("/openapi.json")
    allowed = service.removeprefix("http://")
    (tools.workspace / "minigraph.toml").write_text(f'[network]\nallow = ["{allowed}"]\n', encoding="utf-8")
    assert tools.ok("import_openapi", source=f"{service}/moved?to=/openapi.json")["title"] == "Shop"
    for source in (f"{stub.url}/echo", f"{service}/moved?to={stub.url}/echo"):
        assert "[network]" in tools.tool("import_openapi", source=source)["error"]
    assert stub.requests == []
    assert "404" in tools.tool("import_openapi", source=f"{service}/absent")["error"]
    assert "HTML" in tools.tool("import_openapi", source=f"{service}/docs")["error"]


def test_an_import_over_stdio_is_one_undo_step(server, shop):
    reply = server.ok("import_openapi", source=shop, operations=["GET /me", "GET /stock"], session="s")
    assert [operation["dictionary"] for operation in reply["operations"]] == ["me", "stock"]
    assert len(server.ok("describe_graph", format="json", session="s")["graph"]["nodes"]) == 5
    assert server.ok("undo", session="s")["steps"] == ["import_openapi me_me_get, stock_stock_get"]


def test_the_tool_is_described_briefly():
    listing = TOOLS["import_openapi"].listing()
    assert len(listing.description.encode()) + len(json.dumps(listing.input_schema)) <= 900


def test_the_command_line_lists_prints_and_adds_to_a_file(tmp_path, shop, tools):
    def run(*arguments):
        return minigraph("--workspace", tmp_path, "import-openapi", shop, *arguments, cwd=tmp_path)

    assert run("--query", "stock").stdout == "stock_stock_get: GET /stock - Stock\n"
    tools.ok("build", script=run("GET /stock").stdout)
    assert tools.ok("import_openapi", source=shop, operations=["GET /stock"])["operations"][0]["status"] == "unchanged"
    assert run("GET /me", "--into", "g.json").stdout.startswith("added me(")
    second = json.loads(run("GET /me", "GET /stock", "--into", "g.json", "--json").stdout)
    assert [operation["status"] for operation in second["operations"]] == ["unchanged", "added"]
    unknown = run("stock_stock_got")
    assert (unknown.returncode, "Did you mean stock_stock_get?" in unknown.stderr) == (2, True)
