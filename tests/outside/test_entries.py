"""The entries of minigraph.toml for servers, remote functions and the model."""

import pytest

from engine.workspace.config_reader import load_config
from engine.workspace.services import Services
from tests.support.scripts import write_workspace


def config_of(root, text):
    write_workspace(root, text)
    return load_config(root)


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("[mcp.a]", 1, "either command or url"),
        ('[mcp.a]\ncommand = ["x"]\nurl = "http://h"', 1, "either command or url"),
        ('[mcp.a]\ncommand = "npx hunter22"', 2, "list of texts"),
        ('[mcp.a]\ncommand = ["x"]\ntool = ["one"]', 3, "Did you mean tools?"),
        ('[mcp.a]\ncommand = ["x"]\ntools = "one"', 3, "list of texts"),
        ('[mcp.a]\ncommand = ["x"]\nheaders = { a = "hunter22" }', 3, "Use env."),
        ('[mcp.a]\ncommand = ["x"]\nenv = { PORT = 1, KEY = "hunter22" }', 3, "in quotes"),
        ('[mcp.a]\ncommand = ["x"]\neffects = { one = "raed" }', 3, "Did you mean read?"),
        ('[mcp.a]\nurl = "https://me:hunter22@h/mcp"', 2, "not an HTTP address"),
        ('[mcp."a.b"]\ncommand = ["x"]', 1, "not a server's name"),
        ('[mcp]\ncommand = ["x"]', 2, "not a table"),
        ('[llm]\napi = "claude"\nmodel = "m"', 2, "anthropic"),
        ('[llm]\napi = "openai"\nmodel = "m"', 1, "llm.key"),
        ('[llm]\napi = "openai"\nkey = "hunter22"', 1, "llm.model"),
        ('[tasks]\nfar = { url = "engine:8080" }', 2, "not an HTTP address"),
        ('[tasks]\nfar = { url = "http://h", call = "tasks.py:f" }', 2, "no key call"),
    ],
)
def test_a_bad_entry_is_named_and_left_out_whole(tmp_path, text, line, said):
    config = config_of(tmp_path, text)
    [problem] = config.problems
    assert (problem.details["line_number"], said in str(problem)) == (line, True), str(problem)
    assert "hunter22" not in str(problem)
    assert (config.services, config.tasks) == (Services(), {})


def test_a_local_task_whose_name_ends_in_url_is_still_local(tmp_path):
    config = config_of(tmp_path, '[tasks]\nshort.url = "tasks.py:shorten"\nshort.headers = "tasks.py:h"')
    assert (list(config.tasks), config.services.remotes, config.problems) == (["short.url", "short.headers"], {}, ())


def test_the_secret_inside_a_value_is_masked_by_itself_too(tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "from-the-environment")
    env = 'DB = "postgres://me:hunter22@db/x", CONN = "user=me pw=${DB_PASSWORD}", MAX_TOKENS = "100"'
    config = config_of(tmp_path, f'[mcp.a]\ncommand = ["x"]\nenv = {{ {env} }}')
    masked = set(config.private_values().values())
    assert {"hunter22", "from-the-environment"} <= masked
    assert "100" not in masked
    assert config.setting("DB_PASSWORD") is None
