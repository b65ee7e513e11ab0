import pytest

from tests.support.served import mapper, task


@pytest.fixture(scope="module")
def echo(served):
    return served.deploy("echo", mapper("input -> output.body.input", "model -> output.body.model"))


@pytest.fixture(scope="module")
def answer(served):
    """Has a graph answer with the status, headers and body that it is given."""
    path = served.deploy(
        "answer", mapper(*(f"input.body.{key} -> output.{key}" for key in ("status", "header", "body")))
    )

    def call(accept="*/*", **output):
        request = served.http.build_request("POST", path, json=output, headers={"accept": accept or ""})
        if accept is None:
            del request.headers["accept"]
        return served.http.send(request)

    return call


@pytest.mark.parametrize(
    ("content_type", "content", "body"),
    [
        ("application/json; charset=utf-8", '{"é": [1]}', {"é": [1]}),
        ("application/json", "", {}),
        ("application/json", '{"a": ', '{"a": '),
        ("application/json", "7", "7"),
        ("text/plain", '{"a": 1}', '{"a": 1}'),
        ("text/plain; charset=ISO-8859-1", b"\xe9", "é"),
        ("application/octet-stream", b"\x00\xff", [0, 255]),
    ],
)
def test_the_body_is_parsed_only_if_it_is_a_json_structure(served, echo, content_type, content, body):
    response = served.http.post(echo, content=content, headers={"content-type": content_type})
    assert response.json()["input"]["body"] == body


def test_the_graph_sees_the_request(served, echo):
    response = served.http.get(f"{echo}?a=1&a=2&b=", headers={"X-Who": "Ann", "cookie": "a=b", "x-ttl": "1001"})
    seen, model = response.json()["input"], response.json()["model"]
    assert (seen["method"], seen["uri"], seen["ip"]) == ("GET", echo, "127.0.0.1")
    assert seen["query"] == {"a": ["1", "2"], "b": ""}
    assert seen["header"]["x-who"] == "Ann"
    assert "cookie" not in seen["header"]
    assert (model["ttl"], model["cid"]) == (2000, response.headers["x-correlation-id"])


@pytest.mark.parametrize(
    ("accept", "content_type"),
    [
        ("application/json", "application/json"),
        ("*/*", "application/json"),
        ("text/html,application/xml;q=0.9,*/*;q=0.8", "text/html; charset=utf-8"),
        ("image/png", "text/plain; charset=utf-8"),
        (None, None),
    ],
)
def test_the_content_type_follows_accept_and_text_is_not_quoted(answer, accept, content_type):
    response = answer(accept, body="hi")
    assert (response.headers.get("content-type"), response.text) == (content_type, "hi")


def test_the_graph_sets_status_and_headers(answer):
    response = answer(status=201, header={"Content-Type": "text/csv", "X-Name": "Zoë 李"}, body=[1, None])
    assert (response.status_code, response.text) == (201, "[1,null]")
    assert (response.headers["content-type"], response.headers["x-name"]) == ("text/csv", "Zoë 李")


@pytest.mark.parametrize("output", [{}, {"status": 204, "body": "x"}, {"status": 304, "body": "x"}])
def test_some_answers_have_no_body(answer, output):
    response = answer(**output)
    assert (response.status_code, response.content) == (output.get("status", 200), b"")


def test_a_status_that_cannot_end_a_request_is_explained(answer):
    response = answer(status=101)
    assert response.status_code == 500
    assert "101" in response.json()["message"]


def test_an_error_map_gains_its_status(answer):
    assert answer(status=409, body={"why": "taken"}).json() == {"why": "taken", "status": 409}


def test_a_graphs_headers_cannot_split_or_frame_the_response(answer):
    header = {"x-a": "1\r\nx-b: 2", "bad name": "1", "content-length": "1", "transfer-encoding": "chunked"}
    header |= {"connection": "close", "access-control-allow-origin": "*", "set-cookie": "minigraph_token=x"}
    response = answer(header=header, body="whole")
    assert (response.text, response.headers["x-a"]) == ("whole", "1 x-b: 2")
    assert not response.headers.keys() & {"x-b", *header} - {"x-a", "content-length"}


def test_a_graphs_page_is_sandboxed_whatever_it_asks_for(answer):
    header = {"content-type": "text/html", "content-security-policy": "default-src *", "x-content-type-options": ""}
    response = answer(header=header, body="<script>1</script>")
    assert response.headers.get_list("content-security-policy")[0].startswith("sandbox; default-src 'none'")
    assert response.headers["x-content-type-options"] == "nosniff"


def test_the_deadline_gives_408(served):
    with served.holding_tasks():
        response = served.http.post(served.deploy("waits", task("v1.wait")), headers={"x-ttl": "1"})
    assert (response.status_code, response.json()["status"]) == (408, 408)


def test_a_deployed_write_runs_without_asking_but_never_for_head(served):
    path, before = served.deploy("notifies", task("v1.notify")), served.notified()
    assert served.http.head(path).status_code == 405
    assert served.http.post(path).status_code == 200
    assert served.notified() == before + 1
