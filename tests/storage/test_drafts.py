from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.language.graph.file_format import write_graph
from engine.workspace.storage.database import Database
from engine.workspace.storage.drafts import Drafts
from tests.support.graphs import built, graph_of, refusal


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.db"


def drafts_at(path=None, **limits):
    return Drafts(Database(path), lambda: Limits(**limits))


def edit(drafts, script, session="s", **options):
    return drafts.edit(session, lambda graph: built(script, graph), script, **options)


def names(drafts):
    return sorted(drafts.load("s").graph.nodes)


def test_an_unknown_session_is_empty_and_stores_nothing(path):
    drafts = drafts_at(path)
    assert (names(drafts), drafts.load("s").revision, drafts.list(), path.exists()) == ([], 0, [], False)


def test_a_draft_reads_back_with_its_types(path):
    graph = graph_of("Root b", Root={"purpose": "Zürich", "l": [1, 1.0, True, None, {"k": None}]}, b={})
    drafts_at(path).edit("s", lambda _: graph, "import")
    reopened = drafts_at(path)
    assert write_graph(reopened.load("s").graph) == write_graph(graph)
    assert [summary[:4] for summary in reopened.list()] == [("s", 1, 2, "Zürich")]


def test_only_a_change_of_value_moves_the_revision():
    drafts = drafts_at()
    first = drafts.edit("s", lambda _: graph_of(a={"k": 1}, b={}), "build")
    same = drafts.edit("s", lambda _: graph_of(a={"k": 1}, b={}), "build")
    assert (same.changed, same.revision, same.after) == (False, 1, first.after)
    retyped = drafts.edit("s", lambda _: graph_of("b c", a={"k": True}, b={}, c={}), "build")
    assert (retyped.revision, retyped.summary) == (2, ["changed node a", "added node c", "added connection b -> c"])
    assert retyped.after.nodes["b"] is first.after.nodes["b"]


def test_an_edit_writes_only_what_changed():
    database = Database(None)
    drafts = Drafts(database, Limits)
    edit(drafts, "".join(f"create node n{number}\n" for number in range(200)))
    [(before,)] = database.read("SELECT total_changes()")
    edit(drafts, "update node n7\nk=1")
    assert database.read("SELECT total_changes()") == [(before + 3,)]  # the node, the undo step and the session


def test_a_refused_edit_changes_nothing():
    drafts = drafts_at()
    edit(drafts, "create node a")
    assert refusal(edit, drafts, "create node b\ncreate node a").code == "node-exists"
    stale = refusal(edit, drafts, "create node b", if_revision=0)
    assert (stale.code, stale.details) == ("stale-revision", {"revision": 1})
    assert refusal(drafts.undo, "s", 1, if_revision=7).code == "stale-revision"
    assert (names(drafts), edit(drafts, "create node b", if_revision=1).revision) == (["a"], 2)


def test_another_writers_edit_is_seen_and_unchanged_nodes_keep_their_identity(path):
    mine, theirs = drafts_at(path), drafts_at(path)
    node = edit(mine, "create node a").after.nodes["a"]
    edit(theirs, "create node b")
    assert edit(mine, "connect a to b with then").after.nodes["a"] is node


def test_a_session_that_was_deleted_and_made_again_is_not_taken_for_the_cached_one(path):
    mine, theirs = drafts_at(path), drafts_at(path)
    edit(mine, "create node a")
    theirs.delete("s")
    edit(theirs, "create node b")
    assert names(mine) == ["b"]


def test_concurrent_writers_lose_nothing(path):
    def write(prefix):
        drafts = drafts_at(path)
        return [edit(drafts, f"create node {prefix}{number}").revision for number in range(20)]

    with ThreadPoolExecutor(3) as pool:
        revisions = [revision for batch in pool.map(write, "abc") for revision in batch]
    assert (sorted(revisions), len(names(drafts_at(path)))) == (list(range(1, 61)), 60)


def test_undo_survives_a_restart_and_a_new_edit_ends_redo(path):
    for name in "abc":
        edit(drafts_at(path), f"create node {name}")
    drafts = drafts_at(path)
    undone = drafts.undo("s", 2)
    assert (undone.revision, undone.labels, names(drafts)) == (4, ["create node c", "create node b"], ["a"])
    assert drafts.undo("s", -1).summary == ["added node b"]
    edit(drafts, "create node d")
    assert refusal(drafts.undo, "s", -1).code == "nothing-to-undo"


def test_undo_goes_back_only_as_far_as_is_kept():
    drafts = drafts_at(undo_steps=2)
    for name in "abcd":
        edit(drafts, f"create node {name}")
    drafts.undo("s", 10**30)
    assert (names(drafts), refusal(drafts.undo, "s", 1).code) == (["a", "b"], "nothing-to-undo")


def test_deleting_a_session_frees_its_place_and_its_runs():
    database = Database(None)
    drafts = Drafts(database, lambda: Limits(sessions=1))
    edit(drafts, "create node a")
    edit(drafts, "create node b")
    with database.write() as connection:
        connection.executemany(
            "INSERT INTO runs (id, session, started_ms, record) VALUES (?, ?, 0, '')", [("mine", "s"), ("theirs", "t")]
        )
    assert refusal(edit, drafts, "create node a", "t").details["limit"] == "sessions"
    assert (drafts.delete("s"), drafts.delete("s"), names(drafts)) == (True, False, [])
    assert database.read("SELECT id FROM runs") == [("theirs",)]
    assert edit(drafts, "create node a", "t").revision == 1


def test_a_draft_that_leaves_the_cache_is_read_again():
    drafts = drafts_at(open_sessions=1)
    node = edit(drafts, "create node a").after.nodes["a"]
    assert drafts.load("s").graph.nodes["a"] is node
    edit(drafts, "create node b", "other")
    assert names(drafts) == ["a"]
    assert drafts.load("s").graph.nodes["a"] is not node


FORMS = [
    "create node {}",
    "update node {}\nk={}",
    "delete node {}",
    "connect {} to {} with r",
    "clear connection {} and {}",
]
EDITS = st.builds(str.format, st.sampled_from(FORMS), st.sampled_from("abcA"), st.sampled_from("abc"))


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(EDITS | st.integers(-3, 3), max_size=25), st.sampled_from([0, 1]))
def test_undo_and_redo_move_through_exactly_the_past_drafts(actions, cached):
    drafts = drafts_at(open_sessions=cached)
    past, position = [write_graph(drafts.load("s").graph)], 0
    for action in ["create node a\ncreate node b\nconnect a to b with x", *actions]:
        with suppress(Problem):
            if isinstance(action, int):
                position = max(0, min(len(past) - 1, position - action))
                drafts.undo("s", action)
            elif (made := edit(drafts, action)).changed:
                position += 1
                past[position:] = [write_graph(made.after)]
        assert write_graph(drafts.load("s").graph) == past[position]
