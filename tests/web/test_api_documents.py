import pytest
import yaml

from tests.support.scripts import GREETER
from tests.support.served import Served, make_workspace

TOKEN, BEARER, SIGNATURE = "a-token-that-is-long-enough", "bearerToken", "x-hub-signature-256"


def test_a_deployed_graph_has_one_document_in_both_formats(served):
    as_yaml, as_json = (served.http.get(f"/api/openapi/example-fetch{query}") for query in ("", "?format=json"))
    assert as_yaml.headers["content-type"] == "application/yaml"
    assert yaml.safe_load(as_yaml.text) == as_json.json()
    assert list(as_json.json()["paths"]) == ["/api/graph/example-fetch"]


def test_a_draft_has_a_contract_view(served, console):
    console.say("create node end\nskill=graph.data.mapper\nmapping[]=int(1) -> output.body.n")
    document = served.http.get(f"/api/openapi/session/{console.id}?view=contract").json()
    assert document["output"][-1] == {
        "path": "output.body.n",
        "type": "integer",
        "origin": "discovered",
        "nodes": ["end"],
    }


@pytest.mark.parametrize(
    ("path", "status"), [("nope", 404), ("session/nope", 404), ("starter?format=xml", 400), ("starter?view=all", 400)]
)
def test_what_is_not_there_is_refused(served, path, status):
    assert served.http.get(f"/api/openapi/{path}").status_code == status


def required_by(server, name):
    document = server.http.get(f"/api/openapi/{name}?format=json", headers={"authorization": f"Bearer {TOKEN}"}).json()
    [operation] = (path["post"] for path in document["paths"].values())
    [required] = operation.get("security", [{}])
    schemes = document.get("components", {}).get("securitySchemes", {})
    assert schemes.keys() == required.keys() and ("401" in operation["responses"]) == bool(required)
    assert BEARER not in schemes or (schemes[BEARER]["type"], schemes[BEARER]["scheme"]) == ("http", "bearer")
    return set(required)


@pytest.mark.parametrize(
    ("flags", "plain", "signed"),
    [
        ([], set(), {SIGNATURE}),
        (["--token", TOKEN], {BEARER}, {BEARER, SIGNATURE}),
        (["--production", "--token", TOKEN], {BEARER}, {SIGNATURE}),
        (["--production", "--operator-token", TOKEN], set(), {SIGNATURE}),
    ],
)
def test_a_token_is_declared_exactly_where_a_call_needs_one(tmp_path, flags, plain, signed):
    hook = "create node root\nwebhook_signature=github\nsignature_secret=WEB_TEST_SECRET\n"
    with Served(make_workspace(tmp_path), *flags) as server:
        path = server.deploy("plain", [GREETER])
        server.deploy("signed", [GREETER.replace("create node root\n", hook)])
        assert (required_by(server, "plain"), required_by(server, "signed")) == (plain, signed)
        assert server.http.post(path, json={}).status_code == (401 if plain else 200)
        if "--production" not in flags:
            with server.console(additional_headers={"authorization": f"Bearer {TOKEN}"}) as console:
                assert required_by(server, f"session/{console.id}") == plain
