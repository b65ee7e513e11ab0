import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from engine.authoring.session.workbench import Workbench
from mcp_server.server import MiniGraphServer
from mcp_server.web.access import Access
from mcp_server.web.app import create_app
from tests.support.graphs import refusal
from tests.support.served import TEXT, Served, make_workspace, mapper, task
from tests.support.server import minigraph

TOKEN = "a-token-of-some-length"
PATHS = ["/", "/health", "/mcp", "/api/graph/starter", "/api/graph/session/default", "/static/x", "/absent"]
FROM_A_LINK = {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate", "sec-fetch-dest": "document"}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    workspace = make_workspace(tmp_path_factory.mktemp("locked"), "[limits]\nrequest_bytes = 1000\n")
    with Served(workspace, "--token", TOKEN) as server:
        yield server


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1@other.example", "192.0.2.1"])
def test_a_foreign_host_is_refused_on_every_route(served, host):
    assert {served.http.get(path, headers={"host": host}).status_code for path in PATHS} == {421}


@pytest.mark.parametrize("origin", ["http://other.example", "null", "", "http://127.0.0.1:1", "http://localhost:{}"])
def test_a_foreign_origin_is_refused_on_every_route_and_socket(served, origin):
    origin = origin.format(served.port)
    assert {served.http.post(path, headers={"origin": origin}).status_code for path in PATHS} == {403}
    for path in ("/ws/graph/playground", "/ws/page"):
        with pytest.raises(InvalidStatus) as refused, served.console(path, origin=origin):
            pass
        assert refused.value.response.status_code == 403


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1", "[::1]:8085"])
def test_our_own_page_is_let_in_under_any_loopback_name(served, host):
    headers = {"host": host, "origin": f"http://{host}", "sec-fetch-site": "same-origin"}
    assert served.http.get("/health", headers=headers).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "image"},
        {"sec-fetch-site": "same-origin", "sec-fetch-dest": "script"},
        FROM_A_LINK,
    ],
)
def test_a_tag_or_a_link_runs_no_graph(served, headers):
    path, before = served.deploy("guarded", task("v1.notify")), served.notified()
    assert served.http.get(path, headers=headers).status_code == 403
    assert served.notified() == before


def test_another_site_may_link_to_the_page_but_not_frame_it(served):
    assert served.http.get("/", headers=FROM_A_LINK).status_code == 200
    assert served.http.get("/", headers={**FROM_A_LINK, "sec-fetch-dest": "iframe"}).status_code == 403


@pytest.mark.parametrize("authorization", ["", "Bearer wrong", f"Basic {TOKEN}", f"Bearer {TOKEN}x", b"Bearer \xff"])
def test_every_route_needs_the_token(locked, authorization):
    headers = {"authorization": authorization}
    assert {locked.http.get(f"{path}?token=%ff", headers=headers).status_code for path in PATHS} == {401}


def test_a_socket_needs_the_token(locked):
    with pytest.raises(InvalidStatus) as refused, locked.console():
        pass
    assert refused.value.response.status_code == 401
    with locked.console(f"/ws/graph/playground?token={TOKEN}") as console:
        assert console.say("create node a")[-1] == "node a created"


def test_no_graph_sees_the_token(locked):
    path = locked.deploy("echo", mapper("input -> output.body"))
    response = locked.http.get(f"{path}?a=1&token={TOKEN}", headers={"authorization": f"Bearer {TOKEN}"})
    assert response.json()["query"] == {"a": "1"}
    assert TOKEN not in response.text


def test_the_printed_link_trades_its_token_for_a_cookie(locked):
    with httpx.Client(base_url=locked.url, trust_env=False) as browser:
        response = browser.get(f"{locked.link}&session=a")
        assert response.headers["location"] == "/?session=a"
        assert {"httponly", "samesite=lax"} <= set(response.headers["set-cookie"].lower().split("; "))
        assert browser.get("/health").status_code == 200
        assert browser.get("/api/graph/starter").status_code == 401  # it might be a neighbour's img tag
        assert browser.post("/api/graph/example-echo", headers={"origin": locked.url}).status_code == 200


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_is_limited(locked, chunked):
    def post(path, size):
        content = iter([b"x" * (size - 1), b"x"]) if chunked else b"x" * size
        return locked.http.post(f"{path}?token={TOKEN}", content=content, headers=TEXT)

    assert post("/api/companion/default/sync", 1000).status_code == 200
    for path in ("/api/companion/default/sync", "/mcp"):
        refused = post(path, 1001)
        assert refused.status_code == 413
        assert "request_bytes" in refused.json()["message"]


def test_a_frame_is_limited(locked):
    with locked.console(f"/ws/graph/playground?token={TOKEN}") as console:
        assert console.say(b"x" * 1000) == ["received 1000 bytes"]
        with pytest.raises(ConnectionClosed) as closed:
            console.socket.send("x" * 1001)
            console.read()
    assert closed.value.rcvd.code == 1009


def test_a_changed_limit_holds_from_the_next_request(tmp_path):
    with Served(tmp_path) as server:
        assert server.http.post("/api/graph/example-echo", json={"a": "x" * 100}).status_code == 200
        (tmp_path / "minigraph.toml").write_text("[limits]\nrequest_bytes = 50\n", encoding="utf-8")
        assert server.http.post("/api/graph/example-echo", json={"a": "x" * 100}).status_code == 413


def test_serve_refuses_to_bind_wider_without_a_token(tmp_path):
    done = minigraph("serve", "--host", "0.0.0.0", "--port", 0, "--workspace", tmp_path, env={"MINIGRAPH_TOKEN": ""})
    assert done.returncode == 2
    assert "needs a token" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [("", []), ("::", []), ("127.0.0.1", [], ["box"]), ("0.0.0.0", ["short"]), ("::1", [TOKEN], ["http://box"])],
)
def test_unsafe_settings_are_refused(arguments):
    assert refusal(Access.of, *arguments).code == "bad-argument"


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("192.0.2.1:8085", "http://192.0.2.1:8085", 200),
        ("Box.example", "https://box.example", 200),
        ("192.0.2.1:8085", "http://192.0.2.1:3000", 403),
        ("other.example", "http://other.example", 421),
    ],
)
async def test_a_wider_server_answers_to_addresses_and_listed_names(tmp_path, host, origin, status):
    app = create_app(MiniGraphServer(Workbench(tmp_path)), Access.of("0.0.0.0", [TOKEN], ["box.example"]))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
        headers = {"host": host, "origin": origin, "authorization": f"Bearer {TOKEN}"}
        assert (await client.get("http://127.0.0.1/health", headers=headers)).status_code == status
