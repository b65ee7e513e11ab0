import platformdirs
import pytest

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.workspace.config import Config, TaskEntry
from engine.workspace.config_reader import load_config
from engine.workspace.location import find_workspace

WHOLE = """
[config]
"crm.host" = "https://café.test"
crm.retries = 3
since = 2026-01-02
[config.crm.auth]
scopes = [{b = 1.5, a = true}]
[secrets]
env = ["CRM_TOKEN", "CRM_UNSET"]
[tasks]
"v1.price" = "tasks.py:price"
v1.notify = { call = "lib/my tasks.py:notify", effect = "write" }
[features]
sign = "tasks.py:sign"
[files]
allow = ["../shared"]
[network]
allow = ["*.test"]
writes = "allow"
[store]
url = "redis://:${CRM_TOKEN}@cache.test"
[limits]
nodes = 5
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "minigraph.toml").write_bytes(text.encode(encoding))
        return load_config(tmp_path)

    return load


def test_no_file_gives_the_defaults(tmp_path):
    assert load_config(tmp_path / "missing") == Config(limits=Limits(), allowed_hosts=None, writes="ask")


def test_every_table_is_read(load, tmp_path, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", "t0")
    config = load(WHOLE)
    assert config.problems == ()
    assert config.tasks == {
        "v1.price": ("tasks.py:price", None),
        "v1.notify": TaskEntry("lib/my tasks.py:notify", "write"),
    }
    assert (config.features, config.file_roots) == ({"sign": "tasks.py:sign"}, (tmp_path.resolve().parent / "shared",))
    assert (config.allowed_hosts, config.writes, config.store_url) == (("*.test",), "allow", "redis://:t0@cache.test")
    assert config.limits == Limits(nodes=5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load(WHOLE.replace("\n", "\r\n"), encoding) == load(WHOLE)


def test_a_prefix_gives_a_sorted_nested_map_however_the_keys_were_written(load):
    config = load(WHOLE)
    expected = {"auth": {"scopes": [{"a": True, "b": 1.5}]}, "host": "https://café.test", "retries": 3}
    assert repr(config.setting("crm")) == repr(expected)
    assert [config.setting(key) for key in ("crm.retries", "since", "cr", "")] == [3, "2026-01-02", None, None]


def test_only_listed_variables_are_read(load, monkeypatch):
    for name, text in {"CRM_TOKEN": "t0", "CRM_UNSET": "", "CRM_OTHER": "no"}.items():
        monkeypatch.setenv(name, text)
    config = load(WHOLE)
    assert [config.setting(name) for name in ("CRM_TOKEN", "CRM_UNSET", "CRM_OTHER")] == ["t0", None, None]
    assert config.secrets() == {"CRM_TOKEN": "t0"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[limits]\nnodez = 5", "Did you mean nodes?"),
        ("[limits]\nnodes = true", "cannot be true"),
        ("[limits]\nnesting = 5000", "from 1 to 200"),
        ("#\n[feature]", "Did you mean features?"),
        ('#\n"v1.bad" = "tasks.price"', '"tasks.price"'),
        ('#\nbad = { call = "t.py:f", effect = "writes" }', "Did you mean write?"),
        ('#\nbad = { call = "t.py:f", efect = "write" }', "Did you mean effect?"),
        ('#\n"async.http.request" = "t.py:f"', "part of the engine"),
        ('[secrets]\nenv = "TOKEN"', "list of texts"),
        ("[config]\ndeep = " + "[" * 101 + "]" * 101, "[limits] nesting"),
    ],
)
def test_a_bad_entry_disables_only_itself(load, text, said):
    config = load(f'[tasks]\ngood = "t.py:f"\n{text}')
    [problem] = config.problems
    assert str(problem).startswith("minigraph.toml, line 4: ")
    assert said in str(problem)
    assert config == Config(tasks={"good": TaskEntry("t.py:f")}, problems=config.problems)


@pytest.mark.parametrize(
    ("text", "hosts", "writes"),
    [
        ("[config]\na = ", (), "deny"),
        ("a = " + "[" * 5000, (), "deny"),
        ("a = " + "9" * 5000, (), "deny"),
        ('network = "open"', (), "deny"),
        ('[netwrok]\nallow = ["a.test"]', (), "deny"),
        ('writes = "deny"', (), "deny"),
        ('[network]\nalow = ["a.test"]\nwrites = "ask"', (), "ask"),
        ('[network]\nallow = "a.test"', (), "ask"),
        ('[network]\nallow = ["https://a.test/", "b.test"]', ("b.test",), "ask"),
        ('[network]\nwrites = ["no"]', None, "deny"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_doubt_about_the_network_closes_it(load, text, hosts, writes):
    config = load(text)
    assert (config.allowed_hosts, config.writes, len(config.problems)) == (hosts, writes, 1)


def test_a_file_that_cannot_be_read_closes_the_network(load, tmp_path):
    assert "line 2: byte 0xE9" in load('\na = "é"', "latin-1").problems[0].message
    (tmp_path / "odd" / "minigraph.toml").mkdir(parents=True)
    config = load_config(tmp_path / "odd")
    assert (config.allowed_hosts, config.writes, config.store_in_doubt) == ((), "deny", True)


def test_the_workspace_is_found_in_order_and_nothing_is_created(tmp_path, monkeypatch):
    tmp_path = tmp_path.resolve()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MINIGRAPH_WORKSPACE", raising=False)
    monkeypatch.setattr(platformdirs, "user_data_path", lambda name, **_: tmp_path / name)
    assert find_workspace(None) == tmp_path / "minigraph"
    (tmp_path / "minigraph.toml").touch()
    assert find_workspace(None) == tmp_path
    monkeypatch.setenv("MINIGRAPH_WORKSPACE", "from-env")
    assert find_workspace(None) == tmp_path / "from-env"
    assert find_workspace("named") == tmp_path / "named"
    assert [file.name for file in tmp_path.iterdir()] == ["minigraph.toml"]
    with pytest.raises(Problem, match="is a file"):
        find_workspace("minigraph.toml")
