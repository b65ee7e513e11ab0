"""Remote functions, against a host that reads and writes MessagePack by itself."""

import json

import msgpack
import pytest

from tests.support.pages import blocks
from tests.support.remote_host import BYTES
from tests.support.replays import Desk
from tests.support.scripts import task, write_workspace


def listed(root, url, extra='effect = "read"', *tables):
    write_workspace(root, "\n".join([f'[tasks]\nv1.far = {{ url = "{url}", {extra} }}', *tables]))


def test_the_call_is_mercurys_event(tools, host, monkeypatch):
    monkeypatch.setenv("FAR_TOKEN", "tok-0123456789")
    listed(tools.workspace, host.url, 'effect = "read", headers = { Authorization = "Bearer ${FAR_TOKEN}" }')
    script = task(
        "v1.far", "ttl=7s", "input[]=text(a) -> header.mode", "output[]=work.header.from -> output.header.from"
    )
    report = tools.run(script, {"n": 1, "said": "tok-0123456789"}, model={"cid": "order-1"})
    assert report["output"]["body"]["n"] == 1
    assert report["output"]["header"] == {"from": "afar"}
    assert "tok-0123456789" not in json.dumps(report)
    [(path, headers, event)] = host.seen
    assert (path, headers["content-type"], headers["x-ttl"]) == ("/api/event", BYTES, "7000")
    assert headers["authorization"] == "Bearer tok-0123456789"
    assert (event["to"], event["tags"], event["headers"]["mode"]) == ("v1.far", {"my_cid": "order-1"}, "a")
    assert "x-event-api" in event["headers"]


@pytest.mark.parametrize(
    ("reply", "status", "shown"),
    [
        ((200, BYTES, msgpack.packb({"id": "1", "status": 409, "body": "sold out"})), 409, "sold out"),
        ((404, BYTES, msgpack.packb({"id": "1", "status": 404, "body": "no route"})), 404, "no route"),
        ((401, "application/json", b'{"message": "who?"}'), 401, "who?"),
        ((502, BYTES, b"Bad gateway"), 502, "Bad gateway"),
        ((200, BYTES, b"\xc1"), 502, "envelope cannot be read"),
    ],
    ids=["function", "unknown", "json", "proxy", "garbled"],
)
def test_a_failure_keeps_its_status(tools, host, reply, status, shown):
    listed(tools.workspace, f"{host.url}/events?v=1")
    host.reply = reply
    output = tools.run(task("v1.far"))["output"]
    assert (output["status"], shown in json.dumps(output["body"])) == (status, True)
    assert host.seen[0][0] == "/events?v=1"


def test_a_listed_function_is_a_write_unless_its_entry_says_otherwise(tools, host):
    listed(tools.workspace, host.url, "headers = {}")
    assert tools.run(task("v1.far"))["code"] == "confirm-writes"
    assert tools.run(task("v1.far"), mocks=[{"target": "v1.far", "body": 1}])["output"]["body"] == 1
    assert host.seen == []
    assert tools.run(task("v1.far"), {"n": 1}, confirm_writes=True)["output"]["body"] == {"n": 1}


def test_the_network_policy_holds(tools, host):
    listed(tools.workspace, host.url, 'effect = "read"', '[network]\nallow = ["example.com"]')
    assert tools.run(task("v1.far"))["output"]["status"] == 403
    assert host.seen == []


def test_a_test_must_mock_even_a_function_that_only_reads(tools, host):
    listed(tools.workspace, host.url)
    tools.ok("build", script=task("v1.far"))
    case = {"name": "a", "body": {}, "expect": {"status": 200}}
    assert "No mock answers" in json.dumps(tools.tool("test_graph", cases=[case]))
    assert host.seen == []
    assert tools.ok("test_graph", cases=[case | {"live": True}])["passed"] == 1


def test_a_replay_sends_nothing(tmp_path, host):
    listed(tmp_path, host.url)
    desk = Desk(tmp_path)
    assert (desk.capture(task("v1.far"), {"n": 1})["exit"], desk.replay()["exit"]) == (0, 0)
    assert len(host.seen) == 1


def in_4_12(script):
    return script.replace("purpose=Test", "purpose=Test\nmercury=4.12")


def on_server(name, url, *lines):
    return in_4_12(task(name, f"server.url={url}", *lines))


@pytest.mark.parametrize("name", ["v1.unheard.of", "no.op", "async.http.request", "resilience.handler"])
def test_a_nodes_server_beats_any_task_and_the_name_is_not_checked(tools, host, name):
    built = tools.ok("build", script=on_server(name, host.url, "server.header[]= x-tenant : a:b "), bodies=[{"n": 1}])
    assert (built["findings"], built["runs"][0]["output"]["body"]) == ([], {"n": 1})
    [(path, headers, event)] = host.seen
    assert (path, headers["x-tenant"], event["to"], event["headers"]["x-node"]) == ("/api/event", "a:b", name, "work")


def test_server_is_plain_data_in_4_11(tools, host):
    assert tools.run(task("no.op", f"server.url={host.url}"), {"n": 1})["output"]["body"] == {"n": 1}
    assert host.seen == []


def test_a_server_that_is_not_loopback_needs_approval_or_a_mock(tools):
    write_workspace(tools.workspace, "[network]\nallow = []")
    script = on_server("v1.far", "https://engine.example.com")
    assert tools.run(script)["writes"] == ["POST engine.example.com (task v1.far, node work)"]
    mock = {"target": "v1.far", "when": {"n": 1}, "body": "mocked"}
    assert tools.run(script, {"n": 1}, mocks=[mock, {"target": "v1.far", "status": 500}])["output"]["body"] == "mocked"
    assert tools.run(script, confirm_writes=True)["output"]["status"] == 403


def test_a_servers_secret_is_masked_and_a_changed_server_diverges(tmp_path, host, monkeypatch):
    monkeypatch.setenv("FAR_TOKEN", "tok-0123456789")
    write_workspace(tmp_path, '[secrets]\nenv = ["FAR_TOKEN"]')
    desk = Desk(tmp_path)
    script = on_server("v1.far", f"{host.url}/a", "server.header[]=Authorization: Bearer ${FAR_TOKEN}")
    assert (desk.capture(script, {"n": 1})["exit"], desk.replay()["exit"]) == (0, 0)
    assert "tok-0123456789" not in desk.file.read_text(encoding="utf-8")
    desk.edit(f"{host.url}/a", f"{host.url}/b")
    assert desk.divergence()["kind"] == "request"
    assert [headers["authorization"] for _, headers, _ in host.seen] == ["Bearer tok-0123456789"]


def test_a_picture_shows_where_the_function_runs(tmp_path):
    desk = Desk(tmp_path)
    desk.write("graph.txt", on_server("f", "https://far.test"))
    assert "f at far.test" in desk.cli("render", desk.script).stdout


def test_the_example_in_help_is_sound(tools):
    page = tools.ok("help", topic="server.url")["text"]
    write_workspace(tools.workspace, blocks(page, "toml")[0])
    mocks = [{"target": "v1.price", "body": {"price": 40}}]
    built = tools.ok("build", script=blocks(page)[0], bodies=[{"sku": "lamp"}], mocks=mocks)
    assert (built["findings"], built["runs"][0]["output"]["body"]) == ([], {"price": 40})
    assert tools.workbench.workspace.config.problems == ()


@pytest.mark.parametrize("named_by", ["node", "owner"])
def test_the_example_in_help_calls_a_real_host(tools, host, monkeypatch, named_by):
    monkeypatch.setenv("ENGINE_TOKEN", "tok-0123456789")
    page = tools.ok("help", topic="remote-functions")["text"].replace("https://engine.example.com", host.url)
    [script], [configuration] = blocks(page), blocks(page, "toml")
    write_workspace(tools.workspace, configuration)
    if named_by == "owner":
        script = "\n".join(line for line in script.splitlines() if not line.startswith("server."))
    host.reply = (200, BYTES, msgpack.packb({"id": "1", "body": {"price": 40}}))
    assert tools.run(script, {"sku": "lamp"}, confirm_writes=True)["output"]["body"] == {"price": 40}
    [(path, headers, event)] = host.seen
    assert (path, event["to"], event["body"]) == ("/api/event", "v1.price", {"sku": "lamp"})
    sent = ("north", None) if named_by == "node" else (None, "Bearer tok-0123456789")
    assert (headers.get("x-tenant"), headers.get("authorization")) == sent
