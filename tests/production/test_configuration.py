"""What production asks of minigraph.toml, as it starts and while it serves."""

import json
import os
import signal

import httpx
import pytest

from tests.support.production import Production, until
from tests.support.scripts import task, write_workspace
from tests.support.server import minigraph
from tests.support.workflows import links, mapper, node

KEPT = "The last good configuration stays in use"
LIVE_STORE = '[env.live.store]\nurl = "unix://app:${DB_PASSWORD}@HERE/store.sock"\n'
LISTED = '[secrets]\nenv = ["DB_PASSWORD"]\n'


def within(folder, config):
    return config.replace("HERE", folder.as_posix())


def settings(stub, edition, more=""):
    return f'[config]\nedition = {edition}\nhost = "{stub.url}"\n{more}'


def deploy_fetch(server):
    request = ["text(${host}) -> host", "text(/echo) -> url", "text(GET) -> method"]
    nodes = [
        node("root", None, "purpose=Fetch"),
        node("get", "task", "task=async.http.request", *(f"input[]={line}" for line in request)),
        mapper("done", "int(${edition}) -> output.body.edition"),
        node("end"),
    ]
    return server.deploy("fetch", "".join([*nodes, links("root get done end")]))


def test_a_mistake_saved_while_it_serves_changes_nothing_and_is_logged_once(tmp_path, stub):
    file = tmp_path / "minigraph.toml"
    mistakes = {
        "alow": lambda: server.configure(settings(stub, 2, '[network]\nalow = ["127.0.0.1"]\n')),
        "Mend the TOML": lambda: server.configure(settings(stub, 2, "[network\n")),
        "another store": lambda: server.configure(
            settings(stub, 2, within(tmp_path, '[store]\nurl = "unix://HERE/s"\n'))
        ),
        "missing or empty": lambda: file.write_bytes(b""),
    }
    with Production(tmp_path, config=settings(stub, 1)) as server:
        path = deploy_fetch(server)
        for said, save in mistakes.items():
            save()
            assert [server.http.post(path).json() for _ in range(2)] == [{"edition": 1}] * 2, said
            health = server.http.get("/health")
            assert (health.status_code, health.json()["faulty"]) == (200, ["configuration"])
        server.configure(settings(stub, 3))
        assert server.http.post(path).json() == {"edition": 3}
        assert "faulty" not in server.http.get("/health").json()
        until(lambda: "sound again" in server.log)
        logged = [line for line in server.lines() if KEPT in line["event"]]
    assert [said in line["event"] for said, line in zip(mistakes, logged, strict=True)] == [True] * 4
    assert [line.get("line") for line in logged] == [14, 13, None, None]
    assert "Until then" not in server.log


@pytest.mark.parametrize("environment", [(), ("--env", "live")])
def test_a_worker_that_is_replaced_meanwhile_gets_the_last_good_one(tmp_path, stub, environment):
    def ask(path):
        return httpx.post(server.url + path, headers=server.http.headers, trust_env=False, timeout=60).json()

    def pids():
        with httpx.Client(headers=server.http.headers, trust_env=False, timeout=60) as held_open:
            return {held_open.post(f"{server.url}/api/graph/process").json()["pid"], ask("/api/graph/process")["pid"]}

    with Production(tmp_path, "--workers", "2", *environment, config=settings(stub, 1, "[env.live]\n")) as server:
        path, old = deploy_fetch(server), until(lambda: len(found := pids()) == 2 and found)
        server.configure(settings(stub, 2, "[network\n" if not environment else "[env.lvie]\n"))
        until(lambda: KEPT in server.log)
        for pid in old:
            os.kill(pid, signal.SIGKILL)
        until(lambda: server.log.count("A worker ended") == 2)
        assert ask(path) == {"edition": 1}
        assert server.http.get("/health").json()["faulty"] == ["configuration"]
    assert server.log.count(KEPT) == 1


@pytest.mark.parametrize(
    ("config", "arguments", "code", "said"),
    [
        (LIVE_STORE, [], "env-needed", "another store under: live"),
        (LISTED + LIVE_STORE, ["--env", "live"], "bad-config", "Set DB_PASSWORD"),
        (LIVE_STORE, ["--env", "live"], "bad-config", "list it under [secrets] env"),
        ("[network]\nalow = []\n", [], "bad-config", "line 2"),
    ],
)
def test_it_does_not_start_on_a_guess(tmp_path, config, arguments, code, said):
    write_workspace(tmp_path, within(tmp_path, config))
    done = minigraph("serve", "--production", "--port", "0", *arguments, cwd=tmp_path)
    [line] = map(json.loads, done.stderr.splitlines())
    assert (done.returncode, done.stdout, line["code"]) == (2, "", code) and said in line["event"]


def test_the_base_can_be_chosen_and_every_line_of_stderr_is_json(tmp_path):
    config = f'[env.base.secrets]\nenv = ["NOT_SET"]\n[env.base.tasks]\nspeak = "speak.py:speak"\n{LIVE_STORE}'
    speak = "import sys\ndef speak(body):\n    print('one', 2, '\\n{\"own\": 1}', file=sys.stderr)\n    return {}"
    (tmp_path / "speak.py").write_text(speak, encoding="utf-8")
    with Production(tmp_path, "--env", "base", config=within(tmp_path, config)) as server:
        banner = [server.process.stdout.readline().split() for _ in range(4)]
        assert [words[0] for words in banner[:2]] == ["MCP", "Workspace"]
        assert banner[2:] == [["Environment", "base"], ["Store", "SQLite"]]
        assert server.http.post(server.deploy("speak", task("speak"))).status_code == 200
    notice, printed, own, call = server.lines()
    assert "NOT_SET" in notice["event"] and (printed["event"], printed["text"]) == ("printed", "one 2 ")
    assert (own, call["event"]) == ({"own": 1}, "call")


@pytest.mark.parametrize("command", [["workflows"], ["workflows", "order", "A", "cancel"], ["runs"]])
def test_commands_say_which_store_they_read(tmp_path, command):
    write_workspace(tmp_path, within(tmp_path, LIVE_STORE))
    said = minigraph(*command, cwd=tmp_path).stderr
    assert "Store: SQLite, without --env. Another store is used with --env live." in said
    store = json.loads(minigraph(*command, "--json", cwd=tmp_path).stdout)["store"]
    assert store == {"kind": "SQLite", "env": None, "other_envs": ["live"]}
