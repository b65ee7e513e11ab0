import os

import pytest

from engine.base.errors import Problem
from engine.workspace.adapters.atomic import write_atomically

pytestmark = pytest.mark.anyio
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and permission bits")


@pytest.fixture
def ports(world):
    for name in ("data/a.txt", "data/.env", ".git/config", "graphs/g.json", "../outside/secret.txt", "../outside/.key"):
        world.write(name, name)
    world.configure("limits.file_bytes = 100")
    return world.ports


def snapshot(world):
    return {file: file.read_bytes() for file in world.root.parent.rglob("*") if file.is_file()}


async def test_files_in_the_workspace_are_read_by_any_path(world, ports):
    for path in ("data/a.txt", "./graphs/../data/a.txt", str(world.root / "data/a.txt")):
        assert ports.read_file(path) == b"data/a.txt"


@pytest.mark.parametrize("path", ["data/missing", "data", "", "data/a.txt/b", "x" * 300])
async def test_a_missing_file_or_a_folder_is_nothing(ports, path):
    assert ports.read_file(path) is None


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("../outside/secret.txt", "outside the workspace"),
        ("data/../../outside/missing", "outside the workspace"),
        ("{root}/../outside/secret.txt", "outside the workspace"),
        ("{root} 2/a.txt", "outside the workspace"),
        ("minigraph.toml", "configuration"),
        ("data/../MiniGraph.TOML", "configuration"),
        ("minigraph.toml::$DATA", "configuration"),
        ("data/.env", "hidden"),
        (".git/config", "hidden"),
        (".minigraph/state.db", "hidden"),
        ("data/a\0b", "not a path"),
    ],
)
async def test_private_and_outside_files_are_refused(world, ports, path, why):
    with pytest.raises(Problem, match=why):
        ports.read_file(path.format(root=world.root))


@posix
async def test_links_are_judged_by_where_they_lead(world, ports):
    data = world.root / "data"
    links = {"in": "a.txt", "out": "../../outside", "env": ".env", "conf": "../minigraph.toml", "loop": "loop"}
    for name, target in links.items():
        (data / name).symlink_to(target)
    (data / "hard").hardlink_to(world.root / "minigraph.toml")
    before = snapshot(world)
    assert ports.read_file("data/in") == b"data/a.txt"
    for path in ("data/out/secret.txt", "data/env", "data/conf", "data/hard", "data/loop/../out/secret.txt"):
        with pytest.raises(Problem):
            ports.read_file(path)
        with pytest.raises(Problem):
            ports.write_file(path, b"x", append=True)
    assert snapshot(world) == before


@posix
async def test_a_pipe_never_makes_a_run_wait(world, ports):
    os.mkfifo(world.root / "data/pipe")
    with pytest.raises(Problem, match="pipe"):
        ports.read_file("data/pipe")
    assert not ports.write_file("data/pipe", b"x", append=True)


async def test_an_allowed_folder_may_be_read_but_not_written(world, ports):
    world.configure('files.allow = [".."]')
    assert ports.read_file("../outside/secret.txt") == b"../outside/secret.txt"
    for path in ("../outside/.key", ".git/config", "minigraph.toml"):
        with pytest.raises(Problem):
            ports.read_file(path)
    with pytest.raises(Problem, match="not under data/"):
        ports.write_file("../outside/new.txt", b"x", append=False)


async def test_the_size_limit_holds_for_reading_and_appending(world, ports):
    world.write("data/big", "x" * 101)
    with pytest.raises(Problem, match="file_bytes"):
        ports.read_file("data/big")
    assert ports.write_file("data/log", b"x" * 100, append=True)
    with pytest.raises(Problem, match="file_bytes"):
        ports.write_file("data/log", b"x", append=True)


async def test_flows_write_append_and_delete_under_data(ports):
    assert ports.write_file("data/new/x.txt", b"a", append=False)
    assert ports.write_file("data/new/x.txt", b"b", append=True)
    assert ports.read_file("data/new/x.txt") == b"ab"
    assert not ports.write_file("data/new", b"a", append=False)
    assert not ports.write_file("data/new/x.txt/y", b"a", append=False)
    assert ports.write_file("data/new/x.txt", None, append=False)
    assert ports.read_file("data/new/x.txt") is None


@pytest.mark.parametrize(
    "path",
    [
        "x.txt",
        "data",
        "data2/x",
        "data/../graphs/g.json",
        "data/.env",
        "data/m.py",
        "data/M.PY. ",
        "data/minigraph.toml",
    ],
)
@pytest.mark.parametrize("content", [b"x", None])
async def test_flows_change_nothing_else(world, ports, path, content):
    before = snapshot(world)
    with pytest.raises(Problem):
        ports.write_file(path, content, append=False)
    assert snapshot(world) == before


@posix
async def test_a_module_kept_in_data_behind_a_link_cannot_be_written(world, ports):
    world.configure('tasks.job = "tasks.py:job"')
    (world.root / "helper.py").symlink_to("data/a.txt")
    world.write("tasks.py", "import helper")
    (world.root / "data/b.txt").hardlink_to(world.root / "tasks.py")
    for path in ("data/a.txt", "data/b.txt"):
        with pytest.raises(Problem):
            ports.write_file(path, b"x", append=True)


@posix
def test_an_atomic_write_keeps_permissions_and_leaves_no_scratch_file(tmp_path):
    file = tmp_path / "new" / "g.json"
    write_atomically(file, b"1")
    file.chmod(0o600)
    write_atomically(file, b"2")
    assert (file.read_bytes(), file.stat().st_mode & 0o777, list(file.parent.iterdir())) == (b"2", 0o600, [file])


def test_a_failed_atomic_write_says_why_and_keeps_the_old_content(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    file = tmp_path / "g.json"
    file.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Problem, match="No space left") as failed:
        write_atomically(file, b"new")
    assert (failed.value.code, file.read_bytes(), list(tmp_path.iterdir())) == ("cannot-save", b"old", [file])
