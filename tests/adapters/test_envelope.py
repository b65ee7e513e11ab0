import msgpack
import pytest

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Float32
from engine.runtime.ports import Answer
from engine.workspace.adapters.envelope import Event, decode_event, decode_reply, encode_event, encode_reply

LIMITS = Limits()


def test_a_request_has_the_fields_that_mercury_reads():
    event = Event("v1.price", {"a": "b"}, {"n": Float32(0.5), "raw": b"\0", "gone": None}, "order-1")
    fields = msgpack.unpackb(encode_event(event))
    assert fields.pop("id") != fields.pop("cid")
    assert fields == {
        "to": "v1.price",
        "headers": {"a": "b"},
        "body": {"n": 0.5, "raw": b"\0"},
        "tags": {"my_cid": "order-1"},
    }


def test_a_function_is_not_shown_the_relay_header():
    sent = {"to": "f", "cid": "c", "headers": {"X-Event-Api": "callback", "n": 1}, "body": [1], "tags": {"my_cid": "w"}}
    assert decode_event(msgpack.packb(sent), LIMITS) == Event("f", {"n": "1"}, [1], "w", "c")


def test_a_reply_has_a_text_id_and_comes_back_as_it_went():
    answer = Answer(409, {"why": "é"}, {"retry": "no"})
    reply = encode_reply(answer, "c")
    assert type(msgpack.unpackb(reply)["id"]) is str
    assert msgpack.unpackb(reply)["cid"] == "c"
    assert decode_reply(reply, LIMITS) == answer


def test_a_reply_without_a_status_succeeded():
    assert decode_reply(msgpack.packb({"id": "1"}), LIMITS) == Answer(200)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "not MessagePack"),
        (b'{"to": "f"}', "not MessagePack"),
        (b"\x91" * 5_000 + b"\x01", "not MessagePack"),
        (msgpack.packb({"to": msgpack.ExtType(5, b"x")}), "extension"),
        (msgpack.packb([1]), "holds a list"),
        (msgpack.packb({"body": 1}), "`to` is null"),
    ],
    ids=["empty", "json", "deep", "extension", "list", "no-function"],
)
def test_bytes_that_are_no_event_are_refused(content, reason):
    with pytest.raises(Problem, match=reason) as refusal:
        decode_event(content, LIMITS)
    assert refusal.value.status == 400


def test_a_status_that_is_none_is_refused():
    with pytest.raises(Problem, match="status"):
        decode_reply(msgpack.packb({"status": "fine"}), LIMITS)
