"""The form in which the queue keeps a request."""

import json
from pathlib import Path

import pytest

from engine.runs.durable.requests import NEWER, VERSION, dump_request, load_request
from engine.runs.runner import Runner
from engine.workspace.workspace import Workspace
from tests.support.background import deploy, line
from tests.support.graphs import refusal

VERSION_1 = Path(__file__).with_name("request_version_1.json").read_text(encoding="utf-8")


@pytest.mark.anyio
async def test_one_of_version_1_still_runs(tmp_path):
    runner = Runner(Workspace(tmp_path))
    request = load_request(VERSION_1, runner.workspace)
    record = await runner.call(request.launch, library=request.library)
    assert record.outcome.response().body == {"cid": "A", "n": 7}


@pytest.mark.parametrize(("body", "version"), [({"n": 7}, 1), ({"n": None}, 2), ([10**400 + 1], 2)])
def test_only_one_that_lost_something_needs_a_newer_server(tmp_path, body, version):
    deploy(tmp_path, "job", line())
    workspace = Workspace(tmp_path)
    launch = Runner(workspace).deployed_launch(workspace.program("job"), body)
    assert json.loads(dump_request(launch, workspace))["version"] == version


def test_one_of_a_later_version_is_refused(tmp_path):
    assert refusal(load_request, json.dumps({"version": VERSION + 1}), Workspace(tmp_path)).code == NEWER
