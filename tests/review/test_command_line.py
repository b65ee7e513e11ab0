"""minigraph diff, deploy and check, on a workspace in a folder of a git repository."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.review.vat import DEARER, HUNDRED, ORDER, deployed
from tests.support.server import minigraph
from tests.support.tools import Tools


@pytest.fixture
def shop(tmp_path):
    """The rate was raised after the last commit."""
    folder = tmp_path / "shop"
    folder.mkdir()
    with Tools(folder) as tools:
        deployed(tools)
        tools.ok("test_graph", cases=[HUNDRED], save=True)
    author = ["-c", "user.name=Tests", "-c", "user.email=tests@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "-A"], [*author, "commit", "-qm", "Start"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    file = folder / "graphs" / "vat.json"
    file.write_text(file.read_text().replace("1.25", "1.5"))
    return folder


def test_diff_prints_what_the_manual_shows(shop):
    done = minigraph("diff", "--exit-code", "--workspace", shop)
    manual = (Path(__file__).parents[2] / "docs" / "reviewing.md").read_text(encoding="utf-8")
    assert done.returncode == 1
    assert f"$ minigraph diff\n{done.stdout}```" in manual


def test_markdown_marks_the_picture_and_keeps_a_graphs_text_inside_its_fence(shop):
    file = shop / "graphs" / "vat.json"
    file.write_text(file.read_text().replace("Add VAT", "``` @everyone"))
    done = minigraph("diff", "HEAD", "--markdown", "--workspace", shop)
    assert done.returncode == 0
    assert "```mermaid\nflowchart TD" in done.stdout
    assert "<br>changed" in done.stdout
    assert "@everyone" in done.stdout.split("````")[1]


def test_a_wrong_revision_and_a_file_that_does_not_read_are_named(shop):
    wrong = minigraph("diff", "--workspace", shop, "--", "--output=x")
    assert (wrong.returncode, "git knows no revision" in wrong.stderr) == (2, True)
    (shop / "graphs" / "torn.json").write_text("{")
    data = json.loads(minigraph("diff", "--json", "--workspace", shop).stdout)
    assert (data["ok"], [each["graph_id"] for each in data["graphs"]]) == (False, ["vat"])
    assert data["notes"][0].startswith("torn was not compared")


def test_strict_check_fails_until_a_broken_caller_is_mended_by_going_back(tmp_path):
    with Tools(tmp_path) as tools:
        deployed(tools)
        deployed(tools, ORDER, session="order")
        tools.ok("test_graph", session="order", cases=[HUNDRED | {"expect": {"body": {"total": 125}}}], save=True)
        deployed(tools, DEARER.replace("body.gross", "body.total"))
    broken = minigraph("check", "--strict", "--json", "--workspace", tmp_path)
    findings = [each for each in json.loads(broken.stdout)["findings"] if each["code"] == "broken-caller"]
    assert (broken.returncode, [each["severity"] for each in findings]) == (1, ["warning", "warning"])
    back = minigraph("deploy", "vat", "--version", "1", "--workspace", tmp_path)
    assert "as version 3, which restores version 1" in back.stdout
    listed = minigraph("deploy", "vat", "--list", "--workspace", tmp_path).stdout.splitlines()
    assert (len(listed), listed[0].endswith("by a person at a terminal, restores 1 (current)")) == (3, True)
    assert minigraph("check", "--strict", "--workspace", tmp_path).returncode == 0


def test_a_folder_of_graphs_that_is_not_the_workspace_is_pointed_out(shop, tmp_path, monkeypatch):
    monkeypatch.delenv("MINIGRAPH_WORKSPACE", raising=False)
    home = dict.fromkeys(["HOME", "XDG_DATA_HOME"], str(tmp_path / "home"))
    lost = minigraph("diff", cwd=shop, env=home)
    assert "has graphs/ but no minigraph.toml" in lost.stderr
    assert (lost.returncode, "does not exist" in lost.stderr) == (2, True)
    (shop / "minigraph.toml").touch()
    found = minigraph("diff", cwd=shop, env=home)
    assert (found.returncode, found.stderr) == (0, "")


def test_a_refusal_quotes_its_last_line_as_it_is(shop):
    refused = minigraph("deploy", "--workspace", shop)
    assert "+ statement[]=COMPUTE: gross -> {input.body.net} * 1.25\nFix: Import" in refused.stderr
