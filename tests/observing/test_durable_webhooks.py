"""`prefer=respond-async` on root, for senders that cannot send that header."""

import hashlib
import hmac

import pytest

from tests.support.production import Production, until, with_root
from tests.support.scripts import GREETER, task, through
from tests.support.served import SECRET
from tests.support.server import ServerProcess

LINE = "prefer=respond-async"
SIGNED = "webhook_signature=github", "signature_secret=WEB_TEST_SECRET"


@pytest.fixture
def needs_the_extra():
    pytest.importorskip("dbos", reason="the server extra is not installed")


def test_a_signed_event_is_accepted_and_outlives_a_crash(tmp_path, needs_the_extra):
    body = b'{"name": "push"}'
    signature = "sha256=" + hmac.new(SECRET.encode(), body, hashlib.sha256).hexdigest()
    with Production(tmp_path) as server:
        path = server.deploy("push", with_root(task("v1.hold"), LINE, *SIGNED))
        sender = {"content-type": "application/json", "authorization": ""}
        assert server.http.post(path, content=body, headers=sender).status_code == 401
        accepted = server.http.post(path, content=body, headers=sender | {"x-hub-signature-256": signature})
        assert accepted.status_code == 202 and "preference-applied" not in accepted.headers
        server.wait_until_held("push")
        server.process.kill()
    with Production(tmp_path) as server:
        result = f"{accepted.headers['location']}/result"
        assert server.http.get(result, headers={"prefer": "wait=50"}).json() == {"held": True}


@pytest.mark.anyio
async def test_only_its_own_route_and_that_very_value_answer_202(tmp_path, needs_the_extra):
    name, greeting = {"name": "Ann"}, {"greeting": "Hello Ann"}
    with Production(tmp_path) as server:
        path = server.deploy("job", with_root(GREETER, LINE, "mcp_tool=true"))
        assert [server.http.request(method, path).status_code for method in ("GET", "POST")] == [202, 202]
        assert server.http.post(path, json=name, headers={"prefer": "wait=50"}).json() == greeting
        assert server.http.post("/api/stream/graph/job", json=name).json() == greeting
        async with server.mcp() as client:
            assert (await client.call_tool("job", name)).structured_content["body"] == greeting
        calling = (
            "skill=graph.extension",
            "extension=job",
            "input[]=text(Ann) -> name",
            "output[]=result -> output.body",
        )
        assert server.http.post(server.deploy("parent", through(*calling))).json() == greeting
        data = server.deploy("old", with_root(GREETER, "background=true", "prefer=tea"))
        assert server.http.post(data, json=name).json() == greeting
        responses = server.http.get("/api/openapi/job", headers={"accept": "application/json"}).text
        assert "202" in responses and "run_id" in responses
        assert "202" not in server.http.get("/api/openapi/old").text
        until(lambda: '"way_in":"background"' in server.log)


def test_an_author_sees_it_everywhere_and_gets_answers_without_the_extra(tmp_path, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text("import sys\nsys.modules.update(dbos=None)\n", encoding="utf-8")
    with ServerProcess(tmp_path, env={"PYTHONPATH": str(site)}) as server:
        server.tool("build", script=with_root(GREETER, "name=job"))
        assert "no_server" not in server.tool("deploy_graph", graph_id="job")
        built = server.tool("build", script=with_root(GREETER, "name=job", LINE), bodies=[{"name": "Ann"}])
        assert built["ok"] and not built["findings"] and "Hello Ann" in str(built)
        assert [use["line"] for use in server.tool("describe_graph")["portability"]["ignores"]] == [LINE]
        assert "in the background" in str(server.tool("describe_graph", format="mermaid"))
        diff = server.tool("describe_graph", format="diff")
        assert [each["kind"] for each in diff["effects"]] == ["background"] and "now get 202" in diff["summary"][1]
        assert "minigraph-mcp[server]" in server.tool("deploy_graph", graph_id="job")["no_server"]
        assert server.tool("call_graph", graph_id="job", body={"name": "Ann"})["status"] == 200


@pytest.mark.parametrize(
    ("line", "severities"),
    [
        ("prefer=async", ["warning"]),
        ("prefer=respond_async", ["warning"]),
        ("perfer=respond-async", ["warning"]),
        ("background=true", ["hint"]),
        ("background=Asked for by finance", []),
        ("prefer=tea", []),
    ],
)
def test_a_near_miss_is_found(tools, line, severities):
    findings = tools.tool("build", script=with_root(GREETER, line))["findings"]
    assert [finding["severity"] for finding in findings] == severities
    assert all(LINE in finding["fix"] for finding in findings)
