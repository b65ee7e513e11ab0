import json

import pytest

from tests.support.shop_api import running_shop


@pytest.fixture(scope="session")
def shop():
    with running_shop() as address:
        yield f"{address}/openapi.json"


@pytest.fixture
def described(tmp_path):
    """Save an OpenAPI 3 description with these paths in the workspace, and return its path there."""

    def save(paths, url="https://api.example.com/v1", **more):
        document = {"openapi": "3.1.0", "info": {"title": "Zoo"}, "servers": [{"url": url}], "paths": paths} | more
        (tmp_path / "api.json").write_text(json.dumps(document), encoding="utf-8")
        return "api.json"

    return save


@pytest.fixture
def wire(tools):
    """Import an operation and put its fetcher lines between root and end.

    The checker must find nothing, but for its hint about each table that the reply says is needed.
    """

    def build(source, operation):
        ends = "create node root\nwith properties\npurpose=Call an API\ncreate node end"
        tools.ok("build", script=ends)
        reply = tools.ok("import_openapi", source=source, operations=[operation])
        needed = sum(advice.startswith("To sign in") for advice in reply.get("configure", ()))
        assert [finding["code"] for finding in reply["findings"]] == ["unknown-feature"] * needed
        call = f"create node call-it\nwith properties\n{reply['operations'][0]['fetcher']}"
        links = "connect root to call-it with then\nconnect call-it to end with then"
        assert tools.ok("build", script=f"{call}\n{links}", replace=False)["findings"] == reply["findings"]
        return reply

    return build


@pytest.fixture
def nodes(tools):
    return lambda: {node.alias: node.properties for node in tools.workbench.session("default").graph.nodes.values()}
