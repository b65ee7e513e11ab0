"""A graph that requires a webhook's signature."""

import base64
import hashlib
import hmac
import json
import time

import pytest

from engine.authoring.pictures.model import picture_of
from engine.base.limits import Limits
from engine.runs.signatures import signed_headers, verify_signature
from engine.runtime.program import Program
from engine.workspace.config import Config
from tests.observing.calling import call_tool, send_event, with_root
from tests.python_steps.samples import step
from tests.support.dialects import deploy
from tests.support.graphs import built, refusal
from tests.support.scripts import GREETER, task, through, write_workspace
from tests.support.served import SECRET, Served, make_workspace
from tests.support.server import minigraph

CONFIG = Config(secret_names=("KEY", "OLD"))
SLACK_BODY = (
    "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar"
    "&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack"
    ".com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc"
    "887a14d10d2c447fce8b6703c"
)


def digest(key, text, algorithm=hashlib.sha256):
    return hmac.new(key.encode(), text.encode(), algorithm).digest()


def standard(brand):
    signatures = "v1,b2xk v2,b3RoZXI= v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
    headers = {"id": "msg_p5jXN8AQM9LWM0D4loKWxJek", "timestamp": "1614265330", "signature": signatures}
    named = {f"{brand}-{name}": text for name, text in headers.items()}
    return "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", '{"test": 2432232314}', 1614265330, named


# Key, body, signed time and headers. Those of GitHub, Slack and Standard Webhooks are their published examples.
REQUESTS = {
    "github": (
        "It's a Secret to Everybody",
        "Hello, World!",
        None,
        {"x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"},
    ),
    "slack": (
        "8f742231b10e8888abcd99yyyzzz85a5",
        SLACK_BODY,
        1531420618,
        {
            "x-slack-request-timestamp": "1531420618",
            "x-slack-signature": "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503",
        },
    ),
    "standard-webhooks": standard("webhook"),
    "svix": standard("svix"),
    "stripe": (
        "whsec_a",
        "{}",
        1700,
        {"stripe-signature": f"t=1700,v1=00,v1={digest('whsec_a', '1700.{}').hex()},v0=1"},
    ),
    "shopify": ("k", "é", None, {"x-shopify-hmac-sha256": base64.b64encode(digest("k", "é")).decode()}),
    "hmac\nsignature_header=X-Sig\nsignature_algorithm=sha512\nsignature_prefix=s=": (
        *("k", "{}", None),
        {"x-sig": "s=" + digest("k", "{}", hashlib.sha512).hex().upper()},
    ),
}


def program(sender, secrets="KEY, OLD"):
    return Program(
        "hook", built(with_root(GREETER, f"webhook_signature={sender}", f"signature_secret={secrets}")), Limits()
    )


@pytest.mark.parametrize("sender", REQUESTS)
def test_a_senders_request_is_taken_only_as_it_was_signed(sender, monkeypatch):
    key, text, signed_at, headers = REQUESTS[sender]
    hook, body = program(sender), text.encode()

    def status(headers, body):
        return refusal(verify_signature, hook, CONFIG, headers, body).status

    monkeypatch.setattr(time, "time", lambda: (signed_at or 0) + 300)
    assert status(headers, body) == 503
    monkeypatch.setenv("KEY", "bmV3LWtleQ==")
    assert status(headers, body) == 401
    monkeypatch.setenv("OLD", key)
    verify_signature(hook, CONFIG, headers, body)
    verify_signature(hook, CONFIG, signed_headers(hook.graph, CONFIG, b"\xff"), b"\xff")
    assert status(headers, body + b" ") == 401
    for name in headers:
        for garbled in ("", "é", "t=,v1=", "9" * 5000, headers[name][:-3].removesuffix(",v")[:-3]):
            assert status(headers | {name: garbled}, body) == 401
    for drift in (301, -301) if signed_at else ():
        monkeypatch.setattr(time, "time", lambda drift=drift: signed_at + drift)
        assert status(headers, body) == 401
        verify_signature(program(f"{sender}\nsignature_tolerance=6m"), CONFIG, headers, body)


def test_a_key_counts_only_if_it_is_a_listed_variable(monkeypatch):
    key, text, _, headers = REQUESTS["github"]
    monkeypatch.setenv("KEY", key)
    assert (
        refusal(verify_signature, program("github"), Config(values={"KEY": key}), headers, text.encode()).status == 503
    )


@pytest.mark.parametrize(
    "lines",
    [
        "webhook_signature=gitub\nsignature_secret=KEY",
        "webhook_signatur=github\nsignature_secret=KEY",
        "webhook_signature=github",
        "webhook_signature=github\nsignature_secret=the-key-itself",
        "webhook_signature=github\nsignature_secret=KEY\nsignature_tolerance=5m",
        "webhook_signature=github\nsignature_secret=KEY\nsignature_header=x-a",
        "webhook_signature=stripe\nsignature_secret=KEY\nsignature_tolerence=5m",
        "webhook_signature=hmac\nsignature_secret=KEY",
        "webhook_signature=hmac\nsignature_secret=KEY\nsignature_header=x-a\nsignature_algorithm=md5",
    ],
)
def test_faulty_properties_refuse_everybody_and_stop_a_deployment(lines, tools):
    script = with_root(GREETER, lines)
    problem = refusal(verify_signature, Program("hook", built(script), Limits()), CONFIG, {}, b"")
    assert (problem.status, "the-key-itself" in str(problem)) == (500, False)
    tools.tool("build", script=script)
    assert "bad-signature-rule" in str(tools.tool("deploy_graph"))
    assert not (tools.workspace / "graphs" / "greeter.json").exists()


def test_a_setting_with_no_value_does_not_take_the_requirement_away(tools):
    deploy(
        tools.workspace, "hook", with_root(GREETER, "mercury=4.12", "webhook_signature=${A}", "signature_secret=${B}")
    )
    assert refusal(verify_signature, tools.workbench.workspace.program("hook"), CONFIG, {}, b"").status == 500


def test_an_author_runs_it_unsigned_and_is_told_what_it_requires(tools, monkeypatch):
    monkeypatch.setenv("KEY", "a-long-key")
    write_workspace(tools.workspace, '[secrets]\nenv = ["KEY"]')
    script = with_root(GREETER, "webhook_signature=stripe", "signature_secret[]=KEY")
    tools.ok("build", script=script)
    assert tools.ok("run", body={"name": "Ann"})["output"]["body"] == {"greeting": "Hello Ann"}
    assert tools.tool("deploy_graph", as_tool=True)["code"] == "bad-signature-rule"
    tools.ok("deploy_graph")
    assert tools.ok("call_graph", graph_id="greeter", body={"name": "Ann"})["status"] == 200
    described = tools.ok("describe_graph")
    wanted = {"sender": "stripe", "headers": ["stripe-signature"], "secrets": ["KEY"], "tolerance_s": 300}
    assert described["webhook_signature"] == wanted
    assert "NO SIGNATURE IS CHECKED" in described["portability"]["notes"][0]
    assert "signed by stripe" in picture_of(built(script)).boxes[0].caption
    tools.ok("build", script=GREETER, session="open")
    summary = tools.ok("describe_graph", session="open", graph_id="greeter", format="diff")["summary"]
    assert "It no longer requires a stripe signature by KEY within 300 s: unsigned requests will run." in summary


SIGNED = "webhook_signature=github", "signature_secret=WEB_TEST_SECRET"
BODY = b'{ "name" :\r\n"Ann" }\n'
GOOD = {"x-hub-signature-256": f"sha256={digest(SECRET, BODY.decode()).hex()}", "content-type": "application/json"}
TOKEN = {"authorization": "Bearer a-callers-long-token"}


@pytest.fixture(scope="module")
def production(tmp_path_factory):
    home = make_workspace(tmp_path_factory.mktemp("hooks"))
    deploy(home, "hook", with_root(task("v1.notify"), *SIGNED, "mcp_tool=hook"))
    deploy(home, "step", with_root(step("def run(): return 1"), *SIGNED))
    deploy(home, "open", step("def run(): return 1", name="open.step"))
    deploy(home, "parent", through("skill=graph.extension", "extension=hook", "input[]=int(1) -> n"))
    with Served(home, "--production", "--token", "a-callers-long-token") as server:
        server.may_log = ["requires a signature"]
        yield server


@pytest.mark.parametrize("path", ["/api/graph/hook", "/api/stream/graph/hook"])
def test_in_production_the_signature_is_needed_and_is_enough(production, path):
    before = production.notified()
    for headers in ({}, TOKEN, TOKEN | {"prefer": "respond-async"}, GOOD):
        assert production.http.post(path, content=BODY.strip(), headers=headers).status_code == 401
    assert production.notified() == before
    assert production.http.post(path, content=BODY, headers=GOOD).status_code == 200
    assert production.notified() == before + 1


def test_a_signature_opens_nothing_else(production):
    assert production.http.post("/api/graph/parent", content=BODY, headers=GOOD).status_code == 401
    assert production.http.get("/api/openapi/hook", headers=GOOD).status_code == 401


def test_there_is_no_way_round_it_but_a_graph_needs_none(production):
    before = production.notified()
    assert call_tool(production, "hook", {}, TOKEN)["code"] == "signature-required"
    assert not call_tool(production, "call_graph", {"graph_id": "hook"}, TOKEN)["ok"]
    assert send_event(production, "my.step", TOKEN).status == 404
    assert send_event(production, "open.step", TOKEN).status == 200
    assert production.notified() == before
    assert production.http.post("/api/graph/parent", headers=TOKEN).status_code == 200
    assert production.notified() == before + 1


def test_the_openapi_document_names_the_header_and_not_the_key(production):
    document = production.http.get("/api/openapi/hook?format=json", headers=TOKEN).json()
    assert document["paths"]["/api/graph/hook"]["post"]["security"] == [{"x-hub-signature-256": []}]
    assert document["components"]["securitySchemes"]["x-hub-signature-256"]["in"] == "header"
    assert "WEB_TEST_SECRET" not in json.dumps(document)


def test_a_sample_is_signed_byte_for_byte(production, tmp_path):
    (tmp_path / "event.json").write_bytes(BODY)
    words = "sign", "hook", "--body", f"@{tmp_path / 'event.json'}", "--workspace", production.workspace
    done = minigraph(*words, env={"WEB_TEST_SECRET": SECRET})
    assert done.stdout == f"x-hub-signature-256: {GOOD['x-hub-signature-256']}\n"
