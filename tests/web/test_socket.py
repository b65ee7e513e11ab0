import json
import re
import time

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.served import SECRET, TEXT, mapper, result_of, task


def test_a_socket_is_greeted_with_its_session(console):
    assert re.fullmatch(r"session ws-\d{6}-\d+ started", console.greeting)


@pytest.mark.parametrize(
    ("frame", "answer"),
    [
        ('{"type":"welcome"}', ["Welcome to MiniGraph Playground!"]),
        ('{"type":"other"}', []),
        ("  \n", []),
        (b"abc", ["received 3 bytes"]),
        ("create node a", ["> create node a", "node a created"]),
    ],
)
def test_each_kind_of_frame_gets_its_answer(console, frame, answer):
    assert console.say(frame) == answer


@pytest.mark.parametrize("frame", ["{nonsense}", '{"a":' * 100_000 + "}"], ids=["malformed", "deep"])
def test_a_frame_in_braces_that_is_not_json_is_an_error(console, frame):
    [answer] = console.say(frame)
    assert answer.startswith("ERROR: ")


def test_a_socket_needs_a_token_in_its_path(served):
    with pytest.raises(InvalidStatus) as refused, served.console("/ws/graph/"):
        pass
    assert refused.value.response.status_code == 404


def test_a_repeated_command_runs_again(console):
    assert console.say("list nodes", "list nodes").count("> list nodes") == 2


def test_commands_wait_for_a_run_but_pings_do_not(served, console):
    console.say(*task("v1.wait"), "instantiate graph")
    with served.holding_tasks():
        assert "> seen" not in console.say("run", "seen")
    assert console.until("> seen")[-2].startswith("Graph traversal completed")


def test_more_commands_than_can_wait_are_all_performed_in_order(served, console):
    console.say(*task("v1.wait"), "instantiate graph")
    with served.holding_tasks():
        console.say("run")
        for number in range(100):
            console.socket.send(f"create node n{number}")
    created = [frame for frame in console.until("node n99 created") if frame.endswith(" created")]
    assert created == [f"node n{number} created" for number in range(100)]


def test_large_json_arrives_in_frames_that_join_up(served, console):
    console.say(*mapper("input.body -> output.body"), "instantiate graph")
    body = {"text": "€" * 50_000}
    served.http.post(f"/api/mock/{console.id}", json=body)
    uploaded, _, *frames = console.say("inspect input.body")
    assert uploaded == "Mock data loaded into 'input.body' namespace"
    assert len(frames) == 3
    assert all(len(frame.encode()) <= 63_488 for frame in frames)
    assert json.loads("".join(frames))["outcome"] == body


def test_a_session_ends_with_its_socket(served):
    with served.console() as console:
        console.say(*task("v1.wait"), "instantiate graph")
        assert served.nodes(console.id) == ["end", "root", "step"]
    deadline = time.monotonic() + 10
    while served.http.get(f"/api/graph/session/{console.id}").status_code != 404:
        assert time.monotonic() < deadline


def test_the_socket_shows_no_secret(console):
    console.say(*mapper("text(${WEB_TEST_SECRET}) -> output.body.key"), "instantiate graph")
    console.socket.send("run")
    frames = console.until("Graph traversal")
    assert result_of(frames) == {"output": {"body": {"key": "[secret:WEB_TEST_SECRET]"}}}
    assert SECRET not in "".join(frames)


@pytest.mark.parametrize(("answer", "writes", "ending"), [("yes", 1, "completed"), ("no", 0, "aborted")])
def test_a_run_that_writes_waits_for_the_person(served, console, answer, writes, ending):
    before = served.notified()
    question = console.say(*task("v1.notify"), "instantiate graph", "run")[-1]
    assert "v1.notify" in question
    assert question.endswith("Send yes or no.")
    assert served.notified() == before
    console.socket.send(answer)
    assert ending in console.until("Graph traversal")[-1]
    assert served.notified() == before + writes


def test_another_command_says_no_and_is_then_performed(served, console):
    before = served.notified()
    console.say(*task("v1.notify"), "instantiate graph", "run")
    console.socket.send("create node later")
    assert "Graph traversal aborted" in console.until("node later created")
    assert served.notified() == before


def test_a_companion_can_neither_write_nor_answer_for_the_person(served, console):
    before = served.notified()
    reply = served.sync(console.id, *task("v1.notify"), "instantiate graph", "run")
    assert not reply["ok"]
    assert "v1.notify" in reply["error"]
    console.say("run")
    served.http.post(f"/api/companion/{console.id}", content="yes", headers=TEXT)
    assert not served.sync(console.id, "yes")["ok"]
    console.socket.send("no")
    assert console.until("Graph traversal")[-2].startswith("No approval was given")
    assert served.notified() == before
