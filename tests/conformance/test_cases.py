"""Cases recorded from Mercury 4.11.10's Rust engine, played against the real server. Their inputs are model-written.
Those in `4.12/` run in a workspace of that dialect, and their answers are derived from Mercury's source, not recorded.

A step is a command that must succeed, or an object: `send` a command, load an `input`, compare the `graph`, `call`
a deployed graph, or `wait_ms`. `differs` marks an expectation that is ours and not Mercury's, and says why.
"""

import json
import re
import shutil
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.server import ServerProcess
from tests.support.stub import running_stub

HERE = Path(__file__).parent


def cases_in(folder):
    files = sorted(HERE.glob(f"{folder}/*.jsonl"))
    cases = (json.loads(line) for file in files for line in file.read_text(encoding="utf-8").split("\n") if line)
    return [pytest.param(case, id=case["id"]) for case in cases]


@contextmanager
def serving(folder, dialect=None):
    workspace = shutil.copytree(HERE / "workspace", folder / "workspace")
    if dialect and (HERE / dialect / "graphs").is_dir():
        shutil.copytree(HERE / dialect / "graphs", workspace / "graphs", dirs_exist_ok=True)
    with running_stub() as stub:
        config = workspace / "minigraph.toml"
        compat = f'\n[compat]\nmercury = "{dialect}"\n' if dialect else ""
        config.write_bytes(
            config.read_bytes().replace(b"{{stub_port}}", str(stub.server_port).encode()) + compat.encode()
        )
        with ServerProcess(workspace) as server:
            yield server, stub.url


@pytest.fixture(scope="module")
def played_on(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("conformance")) as played:
        yield played


@pytest.fixture(scope="module")
def played_on_4_12(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("conformance"), "4.12") as played:
        yield played


@pytest.mark.parametrize("case", cases_in("cases"))
def test_we_answer_as_mercury_does(case, played_on):
    play(case, *played_on)


@pytest.mark.parametrize("case", cases_in("4.12"))
def test_we_answer_as_mercury_4_12_is_written_to(case, played_on_4_12):
    play(case, *played_on_4_12)


def play(case, server, stub_url):
    session = "u" + uuid.uuid4().hex[:10]
    for step in json.loads(json.dumps(case["steps"]).replace("{{stub}}", stub_url).replace("{{id}}", session)):
        step = {"send": step, "ok": True} if isinstance(step, str) else step
        answer = perform(server, session, step)
        for key in answer.keys() & step.keys():
            assert same(step[key], answer[key]), f"{key} of {step}\nis {answer}"


def perform(server, session, step):
    if "send" in step:
        reply = server.tool("command", command=step["send"], session=session)
        lines = [re.sub(r"\b[0-9a-f]{32}\b", "UUID", re.sub(r"in [\d.]+ ms", "in N ms", x)) for x in reply["output"]]
        return {"ok": reply["ok"], "result": reply.get("result"), "output": lines}
    if "input" in step:
        return {"ok": server.tool("instantiate_graph", body=step["input"], session=session)["ok"]}
    if "graph" in step:
        graph = server.ok("describe_graph", format="json", session=session)["graph"]
        links = [[c["source"], c["target"], sorted(r["type"] for r in c["relations"])] for c in graph["connections"]]
        return {"graph": {"nodes": graph["nodes"], "connections": sorted(links)}}
    if "call" in step:
        reply = server.tool("call_graph", graph_id=step["call"], body=step.get("body", {}), headers=step.get("headers"))
        return {"status": reply["status"], "response": reply.get("body")}
    time.sleep(step["wait_ms"] / 1000)
    return {}


def same(expected, actual):
    """8 is not 8.0, and 1 is not true. Doubles may differ in their last bit, as maths libraries do."""
    if expected == "<any>":
        return True
    if type(expected) is not type(actual):
        return False
    if isinstance(expected, dict):
        return expected.keys() == actual.keys() and all(same(item, actual[key]) for key, item in expected.items())
    if isinstance(expected, list):
        return len(expected) == len(actual) and all(map(same, expected, actual))
    return abs(expected - actual) <= 4e-16 * abs(expected) if isinstance(expected, float) else expected == actual
