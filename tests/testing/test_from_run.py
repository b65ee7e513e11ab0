import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.scripts import fetcher, mapper, task, through, write_workspace


def kept(tools, run, **arguments):
    return tools.ok("test_graph", from_run=run["run_id"], **arguments)


def test_a_run_becomes_a_case_that_passes_offline_and_catches_a_change(tools, stub):
    tools.ok("build", script=fetcher(f"{stub.url}/count/a"))
    report = kept(tools, tools.ok("run", body={}), graph_id="counter", cases=[{"name": "counts"}], save=True)
    assert (report["case"]["name"], report["case"]["expect"]) == ("counts", {"status": 200, "body": {"count": 1}})
    assert (tools.ok("test_graph", graph_id="counter")["passed"], len(stub.requests)) == (1, 1)
    tools.ok("update_node", name="work", set={"output": ["result.all -> output.body.moved"]})
    assert tools.tool("test_graph", graph_id="counter")["failed"] == 1


def test_the_same_request_with_different_answers_uses_times(tools, stub):
    tools.ok("import_graph", graph_id="example-retry")
    tools.ok("update_node", name="people", set={"url": f"{stub.url}/status/503"})
    own = [{"target": "people", "status": 500, "times": 1}, {"target": "people", "when": {"who": "nobody"}}]
    case = kept(tools, tools.ok("run", body={"person_id": 1}, mocks=own))["case"]
    assert [(mock["status"], mock.get("times")) for mock in case["mocks"]] == [(500, 1), (503, None)]
    tools.ok("update_node", name="people", set={"url": f"{stub.url}/flaky/a/2"})
    case = kept(tools, tools.ok("run", body={"person_id": 1}))["case"]
    assert [mock.get("status", 200) for mock in case["mocks"]] == [503, 503, 200]
    assert [mock.get("times") for mock in case["mocks"]] == [1, 1, None]
    assert case["expect"]["body"] == {"failed_attempts": 2}


def test_different_requests_use_when_and_a_deployed_call_is_tested_against_its_graph(tools):
    report = kept(tools, tools.ok("call_graph", graph_id="example-for-each", body={"person_id": 100}))
    assert report["tested"] == "the shipped example example-for-each" and "left_open" not in report
    accounts = [mock["when"]["parameters"]["which"] for mock in report["case"]["mocks"] if mock["target"] == "bank"]
    assert accounts == ["a101", "b202", "c303", "d400", "e500"]


def test_values_from_the_clock_chance_and_the_cid_are_left_open(tools):
    moving = {
        "id": "f:uuid()",
        "cid": "model.cid",
        "year": "f:dateTime(text(yyyy))",
        "now": "f:now()",
        "tag": "f:concat(text(a-), model.cid)",
    }
    lines = [f"{source} -> output.body.{key}" for key, source in moving.items()]
    tools.ok("build", script=mapper(*lines, "model.seed -> output.body.seed", "input.header.x-a -> output.body.a"))
    report = kept(tools, tools.ok("run", body={}, headers={"x-a": "b"}, model={"cid": "A1", "seed": 4}))
    assert report["case"]["expect"]["body"] == dict.fromkeys(moving, "<any>") | {"seed": 4, "a": "b"}
    assert sorted(report["left_open"]) == sorted(f"body.{key}" for key in moving)


def test_a_rare_toss_is_left_open_too(tools):
    lines = "COMPUTE: rare -> random() > 0.99", "MAPPING: work.result -> output.body"
    tools.ok("build", script=through("skill=graph.math", *(f"statement[]={line}" for line in lines)))
    assert kept(tools, tools.ok("run", body={}))["case"]["expect"]["body"] == {"rare": "<any>"}


def test_a_request_that_holds_a_fresh_id_still_finds_its_mock(tools, tmp_path):
    code = "def double(body):\n    return body['n'] * 2\n"
    write_workspace(tmp_path, '[tasks]\n"v1.double" = "tasks.py:double"', code)
    lines = "for_each[]=input.body.ns -> model.n", "input[]=model.n -> n", "input[]=f:uuid() -> id"
    tools.ok("build", script=task("v1.double", *lines).replace("input[]=input.body -> *\n", ""))
    case = kept(tools, tools.ok("run", body={"ns": [1, 2]}))["case"]
    assert case["mocks"][1] == {"target": "v1.double", "when": {"body": {"n": 2, "id": "<any>"}}, "body": 4}
    assert case["expect"]["body"] == [2, 4]


def test_a_resumed_run_takes_its_record_along(tools):
    call = {"graph_id": "example-purchase", "headers": {"x-correlation-id": "p"}}
    assert "mocks" not in kept(tools, tools.ok("call_graph", body={"item": "lamp"}, **call))["case"]
    case = kept(tools, tools.ok("call_graph", body={"manager": "Imani"}, **call))["case"]
    assert [mock["target"] for mock in case["mocks"]] == ["v1.redis.retrieve.model"]
    assert case["expect"]["body"] == {"waiting_for": "payment"}


def test_a_call_that_timed_out_times_out_again(tools, stub):
    tools.ok("build", script=fetcher(f"{stub.url}/slow/1500", "GET", "ttl=1s"))
    assert kept(tools, tools.tool("run", body={}))["case"]["expect"]["status"] == 408


def test_an_answer_of_bytes_stays_bytes(tools, stub):
    tools.ok("build", script=fetcher(f"{stub.url}/empty").replace("result.all ->", "f:b64(result.all) ->"))
    assert "left_open" not in kept(tools, tools.ok("run", body={}))


def test_a_run_that_no_case_can_repeat_is_refused(tools):
    tools.ok("build", script=mapper("text(a) -> output.body"))
    tools.ok("instantiate_graph", body={})
    run_id = tools.ok("execute_node", name="work")["run_id"]
    assert "single node" in tools.tool("test_graph", from_run=run_id)["error"]
    assert tools.tool("test_graph", from_run="nope")["code"] == "unknown-run"


@pytest.mark.parametrize("fresh_id", [[], ["input[]=f:uuid() -> attempt"]])
def test_a_batch_whose_retries_overlap_becomes_a_case_that_passes(tools, fresh_id):
    """Item 2 waits until item 1 has been tried again. With no real waits, the later items would overtake that retry."""
    retried, seen = threading.Event(), Counter()

    class Service(BaseHTTPRequestHandler):
        def do_GET(self):
            item = self.path[1:]
            seen[item] += 1
            if item == "2":
                retried.wait(30)
            elif seen["1"] == 2:
                retried.set()
            self.send_response(429 if (item, seen[item]) == ("1", 1) else 200)
            self.send_header("content-type", "text/plain")
            self.end_headers()
            self.wfile.write(f"item {item}".encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        nodes = [
            *("create node service with type Provider", f"url=http://127.0.0.1:{server.server_port}/{{id}}"),
            *("method=GET", "input[]=id -> path_parameter.id", "retries=1"),
            *("create node item with type Dictionary", "provider=service", "input[]=id", "input[]=attempt"),
            "output[]=response -> result.name\n",
        ]
        each = "for_each[]=input.body -> model.id", "input[]=model.id -> id", "concurrency=2", *fresh_id
        work = through("skill=graph.api.fetcher", "dictionary[]=item", *each, "output[]=result.name -> output.body")
        tools.ok("build", script="\n".join(nodes) + work)
        run = tools.ok("run", body=[1, 2, 3, 4])
        server.shutdown()
    case = kept(tools, run)["case"]
    assert case["expect"]["body"] == ["item 1", "item 2", "item 3", "item 4"]
    assert [mock["when"]["parameters"]["id"] for mock in case["mocks"]] == [1, 1, 2, 3, 4]
