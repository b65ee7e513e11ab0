import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from catalog.files import entries
from tests.support.pages import blocks
from tests.support.server import CLI, minigraph

MANUAL = (Path(__file__).parents[2] / "docs/testing.md").read_text(encoding="utf-8")


@pytest.fixture
def home(tmp_path):
    assert minigraph("init", tmp_path / "shop").returncode == 0
    return tmp_path / "shop"


def save(home, graph_id, *cases):
    (home / f"graph-tests/{graph_id}.yaml").write_text(json.dumps({"cases": cases}), encoding="utf-8")


def test_every_shipped_example_has_tests_that_pass_and_cover_it(tmp_path):
    done = minigraph("test", "--examples", "--require-coverage", "--json", "--workspace", tmp_path)
    graphs = json.loads(done.stdout)["graphs"]
    assert done.returncode == 0
    assert sorted(each["graph_id"] for each in graphs) == sorted(each["id"] for each in entries("examples"))
    assert all(each["passed"] and not each["failed"] and each["coverage"]["complete"] for each in graphs)
    assert list(tmp_path.iterdir()) == []


def test_the_manuals_cases_and_its_ci_job_pass_in_a_new_workspace(home):
    retry, purchase, refund, job = blocks(MANUAL, "yaml")
    steps = [step.get("run", "").split() for step in yaml.safe_load(job)["jobs"]["test"]["steps"]]
    assert [minigraph(*step[1:], cwd=home).returncode for step in steps if step[:1] == ["minigraph"]] == [0, 0]
    for graph_id, text in (("example-retry", retry), ("example-purchase", purchase), ("example-refund", refund)):
        (home / f"graph-tests/{graph_id}.yaml").write_text(text, encoding="utf-8")
    done = minigraph("test", cwd=home)
    assert (done.returncode, done.stderr) == (0, "") and "OK: 6 passed" in done.stdout


def test_init_never_overwrites(home):
    for name in ("minigraph.toml", "graphs/hello.json"):
        (home / name).write_text("mine", encoding="utf-8")
    for name in (".gitignore", "graph-tests/hello.yaml"):
        (home / name).unlink()
    assert json.loads(minigraph("init", "--json", cwd=home).stdout)["created"] == [".gitignore"]
    assert (home / "minigraph.toml").read_bytes() == (home / "graphs/hello.json").read_bytes() == b"mine"
    assert minigraph("init", home / "minigraph.toml").returncode == 2


def test_failures_and_faulty_files_are_reported_and_the_rest_still_run(home):
    save(home, "hello", {"name": "a <&\x01", "body": {"name": "A"}, "expect": {"body": {"greeting": "Hi"}}})
    save(home, "starter", {"name": "fine", "body": {"name": "A"}})
    save(home, "example-echo", {"nmae": "typo"})
    save(home, "gone", {"name": "orphan"})
    done = minigraph("test", "--junit", "out/r.xml", cwd=home)
    assert done.returncode == 1
    assert 'body.greeting: expected "Hi", got "Hello A"' in done.stdout and "not reached: node refuse" in done.stdout
    assert "FAILED: 1 passed, 1 failed, 2 graphs could not be tested" in done.stdout
    root = ElementTree.parse(home / "out/r.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["4", "1", "2"]
    assert root.find(".//testcase[failure]").get("name") == "a <&\ufffd"


def test_coverage_fails_only_when_it_is_required(home):
    (home / "graphs/other.json").write_bytes((home / "graphs/hello.json").read_bytes())
    assert minigraph("test", cwd=home).returncode == 0
    done = minigraph("test", "--require-coverage", "--json", cwd=home)
    assert (done.returncode, json.loads(done.stdout)["code"]) == (1, "not-covered")
    assert minigraph("test", "graphs/hello.json", "--require-coverage", cwd=home).returncode == 0


@pytest.mark.parametrize("arguments", [(), ("hello",), ("helo",)])
def test_finding_no_tests_is_not_success(home, arguments):
    (home / "graph-tests/hello.yaml").unlink()
    assert minigraph("test", *arguments, cwd=home).returncode == 2


def test_a_terminal_gets_a_progress_bar(home):
    terminal, device = pytest.importorskip("pty").openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([CLI, "test"], cwd=home, stdout=subprocess.DEVNULL, stderr=device, env=environment, check=True)
    shown = os.read(terminal, 65536)
    os.close(device)
    os.close(terminal)
    assert b"Testing" in shown
