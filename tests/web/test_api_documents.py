import pytest
import yaml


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
