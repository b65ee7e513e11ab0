import json

import pytest

from engine.authoring.help import help_text
from tests.support.scripts import GREETER, mapper, task, write_workspace
from tests.support.server import minigraph


@pytest.fixture
def cli(tmp_path):
    write_workspace(tmp_path)
    return lambda *arguments, **options: minigraph(*arguments, cwd=tmp_path, **options)


def test_an_example_runs_offline_and_prints_its_body(cli):
    done = cli("run", "example-fetch", "--body", '{"person_id": 200}')
    assert (done.returncode, json.loads(done.stdout)) == (0, {"name": "Mary", "address": "200 World Blvd"})


def test_a_script_from_a_windows_editor_runs_with_a_body_from_stdin(cli, tmp_path):
    (tmp_path / "my gréeter.txt").write_bytes(GREETER.replace("\n", "\r\n").encode("utf-16"))
    done = cli("run", "my gréeter.txt", "--body", "-", "--json", stdin='{"name": "Zoë"}')
    assert json.loads(done.stdout) == {"ok": True, "status": 200, "body": {"greeting": "Hello Zoë"}, "headers": {}}


@pytest.mark.parametrize(
    ("arguments", "exit_code", "said"),
    [
        (["run", "example-fetch", "-b", '{"person_id": 1}'], 1, "status 400"),
        (["run", "example-fech"], 2, "Did you mean example-fetch?"),
        (["run", "starter", "-b", "{name: 1}"], 2, "--body is not JSON"),
        (["run", "absent.json"], 2, "absent.json cannot be read"),
        (["check"], 2, "no graphs to check"),
    ],
)
def test_the_exit_code_says_who_is_at_fault(cli, arguments, exit_code, said):
    done = cli(*arguments)
    assert done.returncode == exit_code and said in done.stderr


def test_a_tasks_output_and_its_own_engine_module_do_not_disturb_the_result(cli, tmp_path):
    tasks = "import engine\ndef speak(body):\n    print('noise')\n    return {'power': engine.POWER}"
    write_workspace(tmp_path, '[tasks]\nspeak = "tasks.py:speak"', tasks)
    (tmp_path / "engine.py").write_text("POWER = 9", encoding="utf-8")
    (tmp_path / "catalog").mkdir()
    (tmp_path / "g.txt").write_text(task("speak"), encoding="utf-8")
    assert json.loads(cli("run", "g.txt").stdout) == {"power": 9}


def test_check_covers_files_and_the_whole_workspace(cli, tmp_path):
    (tmp_path / "g.txt").write_text(mapper("model.never -> output.body"), encoding="utf-8")
    assert [cli("check", "g.txt", *flags).returncode for flags in ([], ["--strict"])] == [0, 1]
    for folder, name, text in (("graphs", "broken.json", "{"), ("flows", "bad.yml", "flow:\n  id: x\n")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_text(text, encoding="utf-8")
    done = cli("check", "--json")
    assert done.returncode == 1
    assert [finding["code"] for finding in json.loads(done.stdout)["findings"]] == ["bad-graph-file", "bad-flow"]


def test_help_prints_the_pages_that_agents_get(cli):
    for topic in ("", "webhooks", "example-refund"):
        assert cli("help", *topic.split()).stdout.strip() == help_text(topic).strip()
    unknown = cli("help", "webhoks-please")
    assert unknown.returncode == 2 and "unknown-topic" in unknown.stderr


def test_a_file_is_deployed_and_no_draft_is_disturbed(cli, tools, tmp_path):
    tools.ok("build", script=mapper("text(mine) -> output.body"))
    before = tools.ok("describe_graph"), tools.ok("list_graphs", kind="sessions")
    (tmp_path / "greet.txt").write_text(GREETER, encoding="utf-8")
    assert "greet.json as version 1" in cli("deploy", "greet.txt").stdout
    (tmp_path / "greet.txt").write_text(GREETER.replace("Hello", "Bye"), encoding="utf-8")
    assert cli("deploy", "greet.txt").stdout.endswith("greet.json as version 2\n")
    assert cli("deploy", "graphs/greet.json", "--id", "copy").returncode == 0
    assert json.loads(cli("run", "copy", "-b", '{"name": "Ann"}').stdout) == {"greeting": "Bye Ann"}
    (tmp_path / "greet.txt").write_text(task("v1.missing"), encoding="utf-8")
    assert [cli("deploy", *each).returncode for each in (["greet.txt"], ["greet.txt", "--version", "1"])] == [1, 2]
    assert (tools.ok("describe_graph"), tools.ok("list_graphs", kind="sessions")) == before
