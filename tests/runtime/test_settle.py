"""`settle=true`, and the batch that it is for."""

import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.replays import node
from tests.support.scripts import through, write_workspace

EACH = "for_each[]=input.body -> model.id", "input[]=model.id -> id", "settle=true"
SHOWN = "output[]=work.outcomes -> output.body"


def in_dialect(script, dialect):
    return script.replace("purpose=Test", f"purpose=Test\nmercury={dialect}")


def source(name, *outputs):
    provider = node(name, None, "url=http://127.0.0.1:1/{id}", "method=GET", "input[]=id -> path_parameter.id")
    lines = (f"output[]={line}" for line in outputs)
    return provider + node(f"of-{name}", None, "with type Dictionary", f"provider={name}", "input[]=id", *lines)


@pytest.mark.parametrize("dialect", ["4.11", "4.12"])
@pytest.mark.parametrize(("skill", "callee"), [("task", "no.op"), ("extension", "starter")])
def test_every_item_has_a_row_in_order(tools, skill, callee, dialect):
    script = through(f"skill=graph.{skill}", f"{skill}={callee}", *EACH, SHOWN, "concurrency=2")
    mocks = [
        {"target": callee, "when": {"id": 1}, "status": 404, "body": "gone", "delay_ms": 20},
        {"target": callee, "body": {"fine": True}},
    ]
    fine = {"status": 200, "result": {"fine": True}}
    assert tools.run(in_dialect(script, dialect), [1, 2, 3], mocks=mocks)["output"] == {
        "body": [{"item": 1, "status": 404, "error": "gone"}, {"item": 2} | fine, {"item": 3} | fine]
    }


@pytest.mark.parametrize("body", [None, "", {}])
def test_a_failure_with_no_body_still_has_an_error(tools, body):
    script = through("skill=graph.task", "task=no.op", *EACH, SHOWN)
    report = tools.run(script, [1], mocks=[{"target": "no.op", "status": 404, "body": body}])
    assert report["output"]["body"] == [{"item": 1, "status": 404, "error": "The call failed with status 404"}]


@pytest.mark.parametrize("dialect", ["4.11", "4.12"])
def test_a_fetchers_row_has_what_its_dictionaries_map(tools, dialect):
    script = source("people", "response.name -> result.who.name", "response.age -> result.who.age")
    script += source("cards", "response.a -> result.tags[]", "response.b -> result.tags[]")
    script += through("skill=graph.api.fetcher", "dictionary[]=of-people", "dictionary[]=of-cards", *EACH, SHOWN)
    mocks = [
        {"target": "people", "when": {"id": 1}, "status": 404, "body": "who?"},
        {"target": "people", "when": {"id": 2}, "body": {"name": "Bo"}},
        {"target": "people", "body": {"name": "Cy", "age": 3}},
        {"target": "cards", "when": {"id": 3}, "status": 403, "body": "no"},
        {"target": "cards", "body": {"a": "x", "b": "y"}, "times": 2},
    ]
    assert tools.run(in_dialect(script, dialect), [1, 2, 3, 4], mocks=mocks)["output"]["body"] == [
        {"item": 1, "status": 404, "error": "who?"},
        {"item": 2, "status": 200, "result": {"who": {"name": "Bo"}, "tags": ["x", "y"]}},
        {"item": 3, "status": 403, "error": "no"},
        {"item": 4, "status": 200, "result": {"who": {"name": "Cy", "age": 3}, "tags": ["x", "y"]}},
    ]


def test_an_item_whose_request_cannot_be_built_fails_alone(tools):
    script = source("people", "response -> result.all")
    script += through("skill=graph.api.fetcher", "dictionary[]=of-people", *EACH, SHOWN)
    rows = tools.run(script, ["..", "a"], mocks=[{"target": "people", "body": 1}])["output"]["body"]
    assert [row["status"] for row in rows] == [400, 200]


def test_lists_in_step_give_a_map_and_no_items_give_no_rows(tools):
    lists = "for_each[]=input.body.a -> model.a", "for_each[]=input.body.b -> model.b", "for_each[]=int(1) -> model.c"
    script = through("skill=graph.task", "task=no.op", *lists, "input[]=model.a -> a", "settle=true", SHOWN)
    [row] = tools.run(script, {"a": [1], "b": ["x"]})["output"]["body"]
    assert row == {"item": {"a": 1, "b": "x"}, "status": 200, "result": {"a": 1}}
    assert tools.run(script, {"a": [], "b": []})["output"]["body"] == []


ENRICH = """\
create node root
purpose=Add each customer's tier
mercury=4.12
create node crm with type Provider
url=${crm.url}/customers/{id}
method=GET
input[]=id -> path_parameter.id
feature[]=crm-login
retries=4
rate=500/s
create node customer with type Dictionary
provider=crm
input[]=id
output[]=response.tier -> result.tier
create node end
skill=graph.api.fetcher
dictionary[]=customer
for_each[]=input.body.ids -> model.id
input[]=model.id -> id
concurrency=10
settle=true
output[]=end.outcomes -> output.body
connect root to end with then
"""
CONFIG = """\
config."crm.url" = "{url}"
limits.result_bytes = 100000
[auth.crm-login]
type = "oauth2"
hosts = ["127.0.0.1:{port}"]
token_url = "{url}/token"
client_id = "shop"
client_secret = "open-sesame"
"""


class Crm(ThreadingHTTPServer):
    """A token is good for 110 requests. Each 17th customer is throttled once, and each 50th does not exist."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), CrmHandler)
        self.lock = threading.Lock()
        self.tokens_given, self.uses, self.statuses, self.throttled = 0, Counter(), Counter(), set()

    def token(self, _form):
        self.tokens_given += 1
        return 200, {"access_token": f"token-number-{self.tokens_given}", "token_type": "Bearer", "expires_in": 3600}

    def customer(self, number, token):
        self.uses[token] += 1
        if not token.startswith("Bearer token-number-") or self.uses[token] > 110:
            return 401, {"error": "expired"}
        if number % 17 == 0 and number not in self.throttled:
            self.throttled.add(number)
            return 429, {"error": "slow down"}
        return (404, {"error": "unknown"}) if number % 50 == 0 else (200, {"tier": number % 3})


class CrmHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.reply(self.server.token, self.rfile.read(int(self.headers["content-length"])))

    def do_GET(self):
        self.reply(self.server.customer, int(self.path.rpartition("/")[2]), self.headers.get("authorization", ""))

    def reply(self, route, *arguments):
        with self.server.lock:
            status, body = route(*arguments)
            self.server.statuses[status] += 1
        self.send_response(status)
        self.send_header("content-type", "application/json")
        if status == 429:
            self.send_header("retry-after", "0.3")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def test_300_customers_are_enriched_by_a_short_graph_with_one_token_request_for_each_expiry(tools, tmp_path):
    assert len(ENRICH.splitlines()) < 30
    with Crm() as crm:
        threading.Thread(target=crm.serve_forever, args=[0.01], daemon=True).start()
        write_workspace(tmp_path, CONFIG.format(url=f"http://127.0.0.1:{crm.server_port}", port=crm.server_port))
        tools.ok("build", script=ENRICH)
        tools.ok("deploy_graph", graph_id="enrich")
        ids = list(range(1, 301))
        reply = tools.ok("call_graph", graph_id="enrich", body={"ids": ids}, headers={"x-ttl": "300000"})
        crm.shutdown()
    unknown = {"status": 404, "error": {"error": "unknown"}}
    assert reply["body"] == [
        {"item": n} | (unknown if n % 50 == 0 else {"status": 200, "result": {"tier": n % 3}}) for n in ids
    ]
    expiries = sum(uses > 110 for uses in crm.uses.values())
    assert (expiries, crm.tokens_given, crm.statuses[429]) == (2, 3, 17)
