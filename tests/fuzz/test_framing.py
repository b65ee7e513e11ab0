"""No line on stdin ends the server, and each is answered as JSON-RPC says."""

import json
import random
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.limits import Limits
from mcp_server.framing import Framing
from tests.support.scripts import write_workspace
from tests.support.server import SERVER, ServerProcess


def request(number, method="ping", **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def line(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()


def hello(revision):
    return request(
        "hello", "initialize", protocolVersion=revision, capabilities={}, clientInfo={"name": "t", "version": "1"}
    )


def cancel(number):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}


SOUND = [
    line(request(7, "tools/call", name="help", arguments={"topic": "run", "id": 5}, _meta={"progressToken": 1})),
    line([request(8), request("nine", "resources/read", uri="minigraph://guide/run"), cancel(8)]),
    line(cancel(7)),
    b'{"jsonrpc":"2.0","id":3,"result":{}}',
]
PIECES = [
    *(b"007", b"-", b"1e999", b"9" * 5_000, b"1.5", b"null", b"true", b"NaN", b"[]", b"{}", b'""', b'"\\ud800"'),
    *(b"\xff", b"\0", b"\r", b"\xef\xbb\xbf", b"[" * 3_000, b'"id":', b'"id":007,', b'"', b"\\", b",", b"}"),
]


def damaged(chance):
    """A sound line with a value replaced, or with bytes cut and put in."""
    text = chance.choice(SOUND)
    for _ in range(chance.randint(1, 3)):
        if chance.random() < 0.5 and (values := [at + 1 for at, byte in enumerate(text) if byte == ord(":")]):
            start = chance.choice(values)
            text = text[:start] + chance.choice(PIECES) + b',"was":' + text[start:]
        else:
            start = chance.randint(0, len(text))
            text = text[:start] + chance.choice(PIECES) + text[start + chance.randint(0, 9) :]
    return text


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.randoms(use_true_random=False).map(damaged) | st.binary())
def test_any_line_gives_messages_or_a_refusal(text):
    written = []
    framing = Framing(written.append)
    framing.read(line(hello("2025-03-26")), Limits())
    assert framing.read(text, Limits()) or written or not text.strip()
    for answer in map(json.loads, written):
        assert all(each["error"]["code"] in (-32700, -32600) for each in (answer if type(answer) is list else [answer]))


@pytest.fixture
def talk(tmp_path):
    """Greets a real server, and gives a function that sends it lines and returns its next answer."""
    with subprocess.Popen([SERVER, "--workspace", tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def say(*messages):
            server.stdin.write(b"".join(line(message) + b"\n" for message in messages))
            server.stdin.flush()
            return json.loads(server.stdout.readline())

        def start(revision):
            assert say(hello(revision))["result"]["protocolVersion"] == revision
            return say

        yield start


def test_the_server_outlives_hundreds_of_damaged_lines(talk):
    say, chance = talk("2025-03-26"), random.Random(1)
    for number in range(300):
        answer = say(damaged(chance), request(f"alive {number}"))
        while type(answer) is list or answer.get("id") != f"alive {number}":
            answer = say()
        assert answer["result"] == {}


def test_each_fault_has_its_code_and_never_another_requests_id(talk):
    say = talk("2025-11-25")
    for sent, code, request_id in (
        (b'{"jsonrpc":"2.0","id":007,"method":"ping","params":{"id":5}}', -32700, None),
        (b'{"jsonrpc":"2.0","method":"ping","params":{"a":,"id":5}}', -32700, None),
        (b'{"jsonrpc":"2.0","id":4,"method":"ping",}', -32700, 4),
        (b'{"method":"ping","params":{"a":},"id":"b","jsonrpc":"2.0"}', -32700, "b"),
        (b"not JSON", -32700, None),
        (b"5", -32600, None),
        ({"jsonrpc": "2.0", "id": 6, "method": 1}, -32600, 6),
        ({"jsonrpc": "2.0", "id": [6], "method": "ping"}, -32600, None),
        ([request(1)], -32600, None),
        (request(2, "resources/read", uri="minigraph://graphs/none"), -32002, 2),
    ):
        answer = say(sent)
        assert (answer["error"]["code"], answer["id"]) == (code, request_id), sent


def test_a_batch_gets_one_list_of_answers(talk):
    say = talk("2025-03-26")
    call = request(2, "tools/call", name="call_graph", arguments={"graph_id": "starter", "body": {"name": "A"}})
    answers = {each["id"]: each for each in say([request(1), call, cancel(99), 5])}
    assert (answers[1]["result"], answers[2]["result"]["isError"], answers[None]["error"]["code"]) == (
        {},
        False,
        -32600,
    )
    assert say([])["error"]["code"] == -32600
    assert say([cancel(99)], request(3))["id"] == 3
    script = "create node root\ncreate node end\nskill=graph.math\nstatement[]=DELAY: 20000\nconnect root to end with a"
    slow = request(4, "tools/call", name="build", arguments={"script": script, "bodies": [{}]})
    assert [each["id"] for each in say([slow, request(5)], cancel(4))] == [5]


def test_a_changed_request_bytes_holds_for_the_very_next_request(tmp_path):
    write_workspace(tmp_path, "[limits]\nrequest_bytes = 2000")
    with ServerProcess(tmp_path) as server:
        for size in (5_000, 200_000):
            write_workspace(tmp_path, f"[limits]\nrequest_bytes = {size + 1_000}")
            server.ok("call_graph", graph_id="starter", body={"name": "A", "padding": "x" * size})
        write_workspace(tmp_path, "[limits]\nrequest_bytes = 2000")
        with pytest.raises(RuntimeError, match="request_bytes"):
            server.tool("call_graph", graph_id="starter", body={"padding": "x" * 5_000})
