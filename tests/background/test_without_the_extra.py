"""Each feature says what to install. The extra is hidden from a real process."""

import pytest

from tests.support.background import Server, configure, deploy, line, until
from tests.support.reminders import escalating
from tests.support.server import ServerProcess
from tests.support.workflows import Desk

INSTALL = "minigraph-mcp[server]"


@pytest.fixture
def env(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "sitecustomize.py").write_text("import sys\nsys.modules.update(dbos=None, croniter=None)\n")
    return {"PYTHONPATH": str(folder)}


def test_an_author_is_told(root, env):
    deploy(root, "job", line())
    with ServerProcess(root, env=env) as server:
        refused = server.tool("call_graph", graph_id="job", background=True)
        assert (refused["status"], refused["code"]) == (501, "extra-missing") and INSTALL in refused["fix"]
        assert INSTALL in Desk(server).deploy(escalating())["no_server"]


def test_a_server_answers_ordinary_calls_and_logs_what_it_cannot_fire(root, shop, env):
    configure(root, shop, more='[schedules.tick]\ngraph = "job"\ncron = "* * * * *"\n')
    deploy(root, "job", line())
    with Server(root, env=env) as server:
        server.may_log = [INSTALL]
        assert server.call("job").status_code == 200
        refused = server.http.post("/api/graph/job", headers={"prefer": "respond-async"})
        assert refused.status_code == 501 and INSTALL in refused.text
        until(lambda: "are not being fired" in server.logged())
