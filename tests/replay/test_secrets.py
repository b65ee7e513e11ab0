"""A secret is masked by value in all that an author sees or a run leaves on disk."""

import base64
import json
import re

import pytest

from engine.base.masking import Masker
from mcp_server.logs import logger
from tests.support.replays import http, links, mapper, node
from tests.support.server import ServerProcess

# Every URL spelling keeps the middle, so looking for it finds them all.
MIDDLE = "Zq9xKw7Vt3Lm"
SECRET = f"k+ /{MIDDLE}&="
CONFIG = '[secrets]\nenv = ["TOKEN"]\n[tasks]\nshout = "tasks.py:shout"\n'
TASKS = "def shout(body):\n    raise ValueError(body['key'])\n"


def spreading(url):
    copies = mapper(
        "root",
        "text(${TOKEN}) -> model.key",
        "map(TOKEN) -> output.body.plain",
        "f:binary(model.key) -> model.raw",
        "f:b64(model.raw) -> output.body.encoded",
        "f:concat(text(user:), model.key, text(!)) -> model.pair",
        "f:binary(model.pair) -> model.pair",
        "f:b64(model.pair) -> model.basic",
    )
    sent = "model.key -> parameters.query.key", "model.key -> headers.x-key", "model.basic -> headers.authorization"
    echo = http("echo", url, "text(/echo)", *(f"input[]={line}" for line in sent), "output[]=result -> model.echo")
    return copies + echo + node("end", "task", "task=shout", "input[]=model.key -> key") + links("root echo end")


def assert_clean(text):
    """Also of what any base64 in the text decodes to."""
    assert MIDDLE not in text
    for word in set(re.findall(r"[A-Za-z0-9+/]{12,}", text)):
        for start in range(4):
            assert MIDDLE.encode() not in base64.b64decode(word[start:][: (len(word) - start) // 4 * 4])


@pytest.fixture
def secret(desk, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    desk.write("minigraph.toml", CONFIG)
    desk.write("tasks.py", TASKS)


def test_the_check_for_leaks_sees_through_base64():
    with pytest.raises(AssertionError):
        assert_clean(base64.b64encode(f"u:{SECRET}".encode()).decode())


def test_replies_logs_and_the_database_hold_no_secret(desk, stub, secret):
    with ServerProcess(desk.root) as server:
        server.ok("build", script=spreading(stub.url))
        failed = server.tool("run", body={}, trace=True)
        looks = [server.ok("inspect", run_id=failed["run_id"], **key) for key in ({}, {"key": "model"})]
        stderr = server.stderr()
    assert MIDDLE in stub.requests[0][1]
    assert "[secret:TOKEN]" in failed["error"]
    assert looks[1]["value"]["echo"]["query"] == {"key": ["[secret:TOKEN]"]}
    assert bytes(looks[1]["value"]["raw"]) == b"[secret:TOKEN]"
    stored = "".join(path.read_bytes().decode("latin-1") for path in (desk.root / ".minigraph").iterdir())
    assert "[secret:TOKEN:query]" in stored
    assert_clean(json.dumps([failed, looks]) + stderr + stored)


def test_a_logged_exception_holds_no_secret(capsys):
    try:
        raise ValueError(SECRET)
    except ValueError:
        logger(Masker({"TOKEN": SECRET}).text).exception("Failed", key=SECRET)
    logged = capsys.readouterr().err
    assert "ValueError: [secret:TOKEN]" in logged
    assert_clean(logged)


def test_a_capture_holds_no_secret_and_replays_with_it(desk, stub, secret):
    assert desk.capture(spreading(stub.url))["status"] == 500
    report = desk.replay()
    assert report["exit"] == 0
    desk.edit("model.key -> headers.x-key", "model.pair -> headers.x-key")
    assert_clean(desk.file.read_text(encoding="utf-8") + json.dumps([report, desk.divergence()]))


@pytest.mark.parametrize("now", [None, "another value/é"])
def test_a_secret_that_was_only_passed_along_is_not_needed(desk, stub, secret, monkeypatch, now):
    desk.capture(spreading(stub.url).replace("f:b64(model.pair)", "f:b64(model.raw)"))
    monkeypatch.setenv("TOKEN", now or "")
    assert desk.replay()["exit"] == 0
    desk.edit("text(${TOKEN})", "text(none)")
    assert desk.divergence()["recorded"] == 'wrote "[secret:TOKEN]"'


def test_a_run_that_looked_inside_a_secret_needs_it_and_says_so(desk, secret, monkeypatch):
    line = "f:length(model.key) -> output.body.size"
    desk.capture(mapper("root", "map(TOKEN) -> model.key") + mapper("end", line) + links("root end"))
    assert desk.replay()["exit"] == 0
    monkeypatch.delenv("TOKEN")
    report = desk.replay()
    assert (report["exit"], report["divergence"]["line"]) == (1, line)
    assert "TOKEN" in report["fix"]
