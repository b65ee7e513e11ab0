"""`[env.NAME]`, and environment variables in `[config]`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from engine.workspace.config import TaskEntry
from engine.workspace.config_reader import load_config
from engine.workspace.workspace import Workspace

FILE = """[config]
"crm.host" = "https://crm.test"
"crm.retries" = 3
[tasks]
"v1.price" = { call = "tasks.py:price", effect = "read" }
"v1.far" = { url = "https://far.test/api/event", headers = { a = "1", b = "2" } }
[network]
allow = ["crm.test"]
writes = "allow"
[store]
url = "redis://test"
[mcp.files]
command = ["files"]
tools = ["read"]

[env.live.config.crm]
host = "https://crm.live"
[env.live.tasks]
v1.price = { url = "https://price.live/api/event" }
v1.far.headers.b = "3"
[env.live.network]
allow = ["crm.live"]
[env.live.store]
url = "redis://live"
[env.live.mcp.files]
url = "https://files.live/mcp"
[env.bare]
"""
NEXT_LINE = FILE.count("\n") + 1


@pytest.fixture
def load(tmp_path):
    def load(text, env=None):
        (tmp_path / "minigraph.toml").write_text(text, encoding="utf-8")
        return load_config(tmp_path, env)

    return load


def is_closed(config):
    return config.allowed_hosts == () and config.writes == "deny" and config.store_in_doubt


def test_an_environment_is_laid_over_the_rest_key_by_key(load):
    config = load(FILE, "live")
    assert config.problems == ()
    assert config.setting("crm") == {"host": "https://crm.live", "retries": 3}
    assert (config.allowed_hosts, config.writes, config.store_url) == (("crm.live",), "allow", "redis://live")
    assert config.services.remotes["v1.far"].headers == {"a": "1", "b": "3"}


def test_an_entry_of_another_kind_keeps_what_it_may_do(load):
    services = load(FILE, "live").services
    assert services.remotes["v1.price"] == ("https://price.live/api/event", {}, "read")
    assert (services.servers["files"].command, services.servers["files"].tools) == ((), ("read",))


@pytest.mark.parametrize("env", [None, "bare"])
def test_other_environments_change_nothing(load, env):
    config = load(FILE, env)
    assert (config.problems, config.store_url, config.allowed_hosts) == ((), "redis://test", ("crm.test",))
    assert config.tasks == {"v1.price": TaskEntry("tasks.py:price", "read")}


@pytest.mark.parametrize("env", [None, "live", "next"])
@pytest.mark.parametrize(
    ("added", "lines_down", "says"),
    [
        ('[env.next.network]\nwrites = "maybe"', 1, "writes cannot be"),
        ("[env.next.limits]\n\nnodes = 0", 2, "the limit nodes"),
        ('[env.next]\nnetwork = { writes = "maybe" }', 1, "writes cannot be"),
        ('[env.next.stor]\nurl = "redis://next"', 0, "there is no table stor"),
        ('[env.next.tasks]\n"v1.price" = { effect = "wrote" }', 1, "unknown effect"),
    ],
)
def test_a_mistake_in_any_environment_is_reported_once_with_its_line(load, env, added, lines_down, says):
    (problem,) = [each for each in load(FILE + added, env).problems if "line_number" in each.details]
    assert problem.message.startswith(f"minigraph.toml, line {NEXT_LINE + lines_down}: in [env.next], ")
    assert says in problem.message


def test_a_mistake_below_is_reported_once_and_one_elsewhere_closes_nothing(load):
    config = load(FILE.replace('writes = "allow"', 'writes = "yes"') + '[env.next.store]\nurll = ""', "live")
    assert [problem.details["line_number"] for problem in config.problems] == [9, NEXT_LINE + 1]
    assert config.store_url == "redis://live"


@pytest.mark.parametrize("header", ["[env.live.netwrok]", "[evn.live.network]", "[env.live.confg]"])
def test_a_faulty_header_does_not_fall_back_to_the_tables_below(load, header):
    assert is_closed(load(FILE.replace("[env.live.network]", header), "live"))


def test_a_misspelt_key_does_not_fall_back_to_the_one_below(load):
    config = load(
        FILE.replace('allow = ["crm.live', 'alow = ["crm.live').replace('url = "redis://l', 'ur = "l'), "live"
    )
    assert is_closed(config)
    assert config.store_url is None


@pytest.mark.parametrize("broken", [FILE.replace("env.live", "env.life"), FILE + "[", None])
def test_the_environment_holds_across_reloads_and_closes_when_it_is_lost(tmp_path, monkeypatch, broken):
    monkeypatch.setenv("MINIGRAPH_ENV", "live")
    file = tmp_path / "minigraph.toml"
    file.write_text(FILE, encoding="utf-8")
    workspace = Workspace(tmp_path)
    file.write_text(broken, encoding="utf-8") if broken else file.unlink()
    workspace.refresh()
    assert is_closed(workspace.config)
    assert workspace.config.setting("crm.host") is None
    file.write_text(FILE + "\n", encoding="utf-8")
    workspace.refresh()
    assert workspace.config.store_url == "redis://live"


def test_variables_of_another_environment_need_not_be_set(load):
    added = '[env.next]\nconfig.a = "${NOT_HERE}"\nstore.url = "${NOT_HERE}"\nnetwork.proxy = "${NOT_HERE}"'
    assert load(FILE + added, "live").problems == ()
    assert len(load(FILE + added, "next").problems) == 3


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("${REGION}", "eu"),
        ("https://${REGION:us}.test:${PORT_NOT_SET:80}", "https://eu.test:80"),
        ("${HOST_NOT_SET:http://a:1}", "http://a:1"),
        ("${HOST_NOT_SET:}", ""),
        (["${REGION}", 1], ["eu", 1]),
        ("$${REGION}", "${REGION}"),
        ("Dear ${name}, ${a.b:c}", "Dear ${name}, ${a.b:c}"),
    ],
)
def test_values_hold_variables(load, monkeypatch, written, value):
    monkeypatch.setenv("REGION", "eu")
    config = load(f"[config]\na = {json.dumps(written)}")
    assert (config.setting("a"), config.problems) == (value, ())
    assert config.setting("REGION") is None


def test_an_unset_variable_is_a_mistake(load):
    config = load('[config]\n\na = "${HOST_NOT_SET}"')
    assert "line 3: a needs the environment variable HOST_NOT_SET" in config.problems[0].message
    assert config.setting("a") == "${HOST_NOT_SET}"


def test_a_secret_in_a_value_stays_masked(tmp_path, monkeypatch):
    for name in ("LISTED", "API_TOKEN", "REGION"):
        monkeypatch.setenv(name, f"value-of-{name}")
    monkeypatch.setenv("MINIGRAPH_ENV", "live")
    text = 'config.a = "${LISTED} ${API_TOKEN} ${REGION}"\nsecrets.env = ["LISTED"]\nenv.live.secrets.env = []'
    (tmp_path / "minigraph.toml").write_text(text, encoding="utf-8")
    workspace = Workspace(tmp_path)
    assert workspace.masker.text(workspace.config.setting("a")) == "[secret:LISTED] [secret:API_TOKEN] value-of-REGION"


def command(program, *words, **variables):
    path = Path(sys.executable).with_name(program)
    return subprocess.run(
        [path, *words], env=os.environ | variables, input="", capture_output=True, encoding="utf-8", check=False
    )


@pytest.mark.parametrize("words", [["minigraph-mcp"], ["minigraph", "serve"], ["minigraph", "check"]])
def test_an_unknown_environment_is_refused(load, tmp_path, words):
    load(FILE)
    done = command(*words, "--workspace", tmp_path, "--env", "lve")
    assert done.returncode == 2
    assert "has no [env.lve]" in done.stderr
    assert "live, bare" in done.stderr


def test_the_option_wins_over_the_variable(load, tmp_path):
    load('config.at = "home"\nenv.a.config.at = "a"\nenv.b.config.at = "b"')
    script = tmp_path / "where.txt"
    script.write_text(
        "create node root\ncreate node end\nwith properties\nskill=graph.data.mapper\n"
        "mapping[]=map(at) -> output.body.at\n\nconnect root to end with done\n",
        encoding="utf-8",
    )
    run = ["run", script, "--workspace", tmp_path, "--json"]
    for words, at in [(run, "a"), ([*run, "--env", "b"], "b"), (["--env", "b", *run], "b")]:
        assert json.loads(command("minigraph", *words, MINIGRAPH_ENV="a").stdout)["body"] == {"at": at}
