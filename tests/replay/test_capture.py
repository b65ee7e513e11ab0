"""The capture file, and replaying what was not edited."""

import json
import math
from pathlib import Path

import pytest

from engine.base.errors import Problem
from engine.base.exact_json import dump_exact, load_exact
from engine.base.values import Float32
from engine.runs.replay.plain_values import dump_journal, load_journal
from engine.runtime.ports import Answer, Call, HttpRequest
from engine.runtime.world import Journal
from tests.support.replays import http, links, mapper, node
from tests.support.server import minigraph

VERSION_1 = Path(__file__).parent / "version-1.capture.json"


def test_a_version_1_capture_still_replays(desk):
    report = desk.report("replay", VERSION_1, "--recorded")
    assert report["exit"] == 0
    assert report["used"] == {"example-fetch": "capture", "flow://echo-flow": "capture"}
    assert report["body"]["name"] == "Peter"


def test_a_version_1_capture_replays_although_its_requests_are_now_encoded_otherwise(desk):
    report = desk.report("replay", VERSION_1.with_name("version-1-garbled-requests.capture.json"), "--recorded")
    assert (report["exit"], report["body"]) == (0, {"query": "Peter", "form": "Peter", "parts": "Peter"})


def test_a_run_is_replayed_by_another_process_whose_demo_api_would_have_another_port(tmp_path):
    def cli(*arguments):
        return minigraph("--workspace", tmp_path, *arguments, cwd=tmp_path)

    assert cli("run", "example-fork-join", "-b", '{"from": 100, "to": 200}', "--capture", "run.json").returncode == 0
    replayed = cli("replay", "run.json")
    assert (replayed.returncode, replayed.stderr) == (0, "example-fork-join: from the workspace\n")
    assert replayed.stdout.startswith("Same as recorded: status 200")


def test_every_kind_of_value_survives_in_the_journal():
    odd = {"z": b"\xff\0", "nan": math.nan, "f": Float32.nearest(0.1), "a": [1, 1.0, -0.0, None], "m": {"$bytes": "é"}}
    problem = Problem("writes-denied", "No", "Mock it.", node="n", line="l", status=403, writes=["POST"])
    request = HttpRequest("POST", "http://127.0.0.1/", {"B": "1", "a": "2"}, b"\x80", 1.5, False, ("sign",))
    journal = Journal(
        [("read_file", ("a",), b"\xfe"), ("write_file", ("b", b"\0", True), problem), ("now_ns", (), 2**62)],
        {2: Call("http", "api", "n", odd, {}, request, "read", {"k": 1})},
        [(2, 1.25, Answer(200, odd, {"b": "1", "a": "2"})), (1, 2.0, None), (3, 2.5, Answer(403, veto=problem))],
    )
    loaded = load_journal(load_exact(json.loads(json.dumps(dump_exact(dump_journal(journal)), allow_nan=False))))
    assert repr(loaded) == repr(journal)
    assert type(loaded.finished[0][2].body["f"]) is Float32
    assert vars(loaded.asked[1][2]) == vars(loaded.finished[2][2].veto) == vars(problem)


def test_a_failed_run_is_captured_and_replayed_without_a_request(desk, stub):
    assert (
        desk.capture(http("root", stub.url, "text(/status/503)") + node("end", None) + links("root end"))["exit"] == 1
    )
    assert desk.replay().items() >= {"exit": 0, "status": 503}.items()
    assert len(stub.requests) == 1


def test_a_refused_run_and_a_call_to_an_unknown_graph_are_replayed(desk):
    desk.write("tasks.py", "def send(body):\n    return {}\n")
    desk.write(
        "minigraph.toml", '[tasks]\nsend = {call = "tasks.py:send", effect = "write"}\n[network]\nwrites = "deny"'
    )
    for lines, status in ((("task", "task=send"), 403), (("extension", "extension=nowhere"), 404)):
        script = node("root", *lines, "input[]=int(1) -> n") + node("end", None) + links("root end")
        assert desk.capture(script)["status"] == status
        assert desk.replay().items() >= {"exit": 0, "status": status}.items()


def test_a_resumed_workflow_is_replayed_without_touching_its_record(desk):
    def step(body):
        return desk.capture_graph("example-purchase", body, "-H", "x-correlation-id=po-1")["body"]

    step({"item": "lamp"})
    assert step({"manager": "Imani"}) == desk.replay()["body"] == desk.replay()["body"] == {"waiting_for": "payment"}
    assert step({"receipt": "R-1"}) == {"waiting_for": "delivery"}


def test_a_deadline_that_passed_while_waiting_is_replayed(desk):
    script = node("root", "math", "statement[]=COMPUTE: a -> 1", "statement[]=DELAY: 60000") + node("end", None)
    assert desk.capture(script + links("root end"), {}, "-H", "x-ttl=1000")["code"] == "deadline"
    assert desk.replay().items() >= {"exit": 0, "status": 408}.items()


def test_a_deadline_that_passed_while_computing_is_said_to_be_beyond_replay(desk):
    work = ["statement[]=COMPUTE: a -> {model.item} * 2"] * 2000
    script = node("root", "math", "for_each[]=input.body.items -> model.item", *work) + node("end", None)
    report = desk.capture(script + links("root end"), {"items": [1] * 50_000}, "-H", "x-ttl=1000")
    assert (report["code"], report["capture_problem"]["code"]) == ("deadline", "not-replayable")
    assert desk.replay().items() >= {"exit": 2, "code": "not-replayable"}.items()


def test_a_capture_has_its_own_budget_and_the_answer_outlives_a_failure_to_save(desk):
    desk.write("data/big.txt", "x" * 50_000)
    script = mapper("root", "file(text:data/big.txt) -> model.t") + mapper("end", "f:length(model.t) -> output.body.n")
    desk.write("minigraph.toml", "[limits]\nstored_run_bytes = 10000")
    desk.capture(script + links("root end"))
    assert desk.replay()["exit"] == 0
    before = desk.file.read_bytes()
    desk.write("minigraph.toml", "[limits]\ncapture_bytes = 10000")
    report = desk.capture_graph(desk.script)
    assert (report["exit"], report["body"], report["capture_problem"]["limit"]) == (2, {"n": 50_000}, "capture_bytes")
    assert desk.file.read_bytes() == before
    assert desk.replay()["limit"] == "capture_bytes"


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[: len(text) // 2], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: "[" * 200_000, "is damaged"),
        (lambda text: '{"nodes": []}', "is not a capture"),
        (lambda text: text.replace("Peter", "Paula"), "was changed after it was saved"),
        (lambda text: json.dumps(json.loads(text), sort_keys=True), "was changed after it was saved"),
        (lambda text: json.dumps(json.loads(text) | {"version": 99}), "version 99 capture"),
        (lambda text: json.dumps(json.loads(text) | {"version": "1"}), "is damaged"),
    ],
)
def test_a_damaged_capture_is_refused_with_the_reason(desk, damage, said):
    desk.write("run.json", damage(VERSION_1.read_text(encoding="utf-8")))
    report = desk.replay()
    assert (report["exit"], report["code"]) == (2, "bad-capture")
    assert said in report["error"]


def test_a_capture_whose_checksum_was_mended_after_an_edit_never_gives_a_traceback(desk):
    def places(value, depth):
        for key in (value if isinstance(value, dict) else range(len(value))) if depth else ():
            yield value, key
            if isinstance(value[key], dict | list) and key not in ("trace", "limits", "written_by"):
                yield from places(value[key], depth - 1)

    data, exits = json.loads(VERSION_1.read_text(encoding="utf-8")), set()
    for holder, key in list(places(data, 4)):
        kept = holder[key]
        for holder[key] in (None, [[]]):
            desk.save_signed(data)
            exits.add(desk.replay("--recorded")["exit"])
        holder[key] = kept
    assert exits == {0, 1, 2}


def test_with_no_step_to_blame_the_difference_in_the_final_state_is_named(desk):
    data = json.loads(VERSION_1.read_text(encoding="utf-8"))
    data["run"]["state"]["output"]["body"]["name"] = "Paula"
    desk.save_signed(data)
    assert desk.divergence() == {"kind": "state", "path": "output.body.name", "recorded": '"Paula"', "now": '"Peter"'}
