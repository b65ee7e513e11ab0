"""The page's routes and socket, with no browser."""

import json
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.browser import GREETER, Agent
from tests.support.served import TIMEOUT_S, task


@contextmanager
def line_to(url):
    parts = urlsplit(url)
    with connect(f"ws://{parts.netloc}/ws/page?{parts.query}", max_size=None, proxy=None) as socket:
        yield socket


def next_of(socket, kind):
    while (message := json.loads(socket.recv(TIMEOUT_S)))["type"] != kind:
        pass
    return message


def ask(socket, action, answer="answer", **arguments):
    socket.send(json.dumps({"id": 1, "action": action, "arguments": arguments}))
    return next_of(socket, answer)


def get(agent, path):
    return httpx.get(f"http://{urlsplit(agent.url).netloc}{path}", trust_env=False, timeout=TIMEOUT_S)


def test_the_page_is_at_each_address_under_a_policy_that_allows_only_its_own_files(agent):
    for path in ("/", "/index.html", "/api/ws/graph"):
        response = get(agent, path)
        assert "<title>MiniGraph</title>" in response.text
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self';") and "unsafe" not in policy


def test_only_the_pages_own_files_are_served(agent):
    assert get(agent, "/static/main.js").headers["content-type"].startswith("text/javascript")
    for name in ("missing.js", "..%2Ffiles.py", "..%5Cfiles.py"):
        assert get(agent, f"/static/{name}").status_code == 404


def test_an_unknown_help_topic_names_the_nearest(agent):
    assert "graph.math" in get(agent, "/api/page/help?topic=graph.meth").json()["message"]


def test_a_bad_session_name_is_explained_once(agent):
    with line_to(agent.url + "%3F") as socket:
        assert "is not a session name" in next_of(socket, "trouble")["message"]
        with pytest.raises(ConnectionClosed, match="4400"):
            socket.recv(TIMEOUT_S)


def test_a_frame_that_makes_no_sense_is_refused_and_the_line_stays_open(agent):
    frames = [
        *("", "{", "[]", b"\x00", "[" * 100_000),
        '{"id": 1, "action": "_perform", "arguments": {}}',
        '{"id": 1, "action": "command", "arguments": {}}',
        '{"id": 1, "action": "command", "arguments": {"text": 5}}',
    ]
    with line_to(agent.url) as socket:
        for frame in frames:
            socket.send(frame)
            assert next_of(socket, "answer")["code"] in ("bad-argument", "limit-exceeded")
        for text in ("[]", '{"types": [1], "properties": {}}', '{"types": ["A"], "propertys": {}}'):
            assert ask(socket, "paste_node", name="a", text=text)["code"] == "bad-argument"
        assert ask(socket, "command", text="list nodes")["ok"]


def test_a_save_from_an_older_version_of_the_node_is_refused(agent):
    agent.ok("build", script=GREETER)
    with line_to(agent.url) as socket:
        version = ask(socket, "node", name="greet")["version"]
        agent.ok("update_node", name="greet", set={"by": "agent"})
        answer = ask(
            socket, "save_node", name="greet", version=version, new_name="greet", form="script", text="by=me", code=""
        )
    assert answer["code"] == "stale-revision"
    assert agent.properties("greet")["by"] == "agent"


def test_closing_the_page_on_a_question_is_a_no(agent, playground):
    agent.ok("build", script="\n".join(task("v1.notify")))
    with line_to(agent.url) as socket:
        assert "v1.notify" in ask(socket, "run", "question", body="", headers="", cid="")["text"]
    with line_to(agent.url) as socket:
        while not (run := next_of(socket, "run")["run"]) or run["state"] == "running":
            pass
    assert run["problem"]["code"] == "writes-denied"
    assert not (playground.workspace / "notified").exists()


def test_a_burst_of_edits_is_drawn_fewer_times_and_ends_on_the_last(agent):
    with line_to(agent.url) as socket:
        calls = [
            agent.server.begin("tools/call", name="create_node", arguments={"session": agent.session, "name": f"n{at}"})
            for at in range(100)
        ]
        for call in calls:
            agent.server.wait(call)
        scenes = [next_of(socket, "scene")]
        while scenes[-1]["revision"] < 100:
            scenes.append(next_of(socket, "scene"))
    assert len(scenes) < 100
    assert len(scenes[-1]["nodes"]) == 100


def test_the_backlog_is_bounded_and_says_what_it_dropped(playground):
    agent = Agent(playground, "talkative")
    for _ in range(320):
        agent.ok("command", command="list nodes")
    with line_to(agent.url) as socket:
        backlog = next_of(socket, "lines")
    assert (len(backlog["lines"]), backlog["missed"]) == (600, 40)


def test_a_huge_value_is_shown_in_outline(agent):
    agent.ok("build", script=GREETER, bodies=[{"name": list(range(1000, 101_000))}])
    with line_to(agent.url) as socket:
        assert "… (100000 items)" in ask(socket, "query", key="output")["value"]


def test_a_deployed_call_is_among_the_recent_runs_and_its_form_lacks_the_callers_credentials(agent):
    agent.ok("build", script=GREETER.replace("greeter", "called"))
    agent.ok("deploy_graph")
    headers = {"authorization": "Bearer of-a-customer"}
    run_id = agent.server.ok("call_graph", graph_id="called", body={"name": "Ada"}, headers=headers)["run_id"]
    with line_to(agent.url) as socket:
        assert [(run["id"], run["stale"]) for run in ask(socket, "runs")["runs"]] == [(run_id, False)]
        opened = ask(socket, "open_run", run=run_id)["run"]
    assert (opened["kind"], opened["walked"]) == ("deployed", ["greet end", "root greet"])
    assert "authorization: Bearer [secret:header.authorization]" in opened["input"]["headers"]
