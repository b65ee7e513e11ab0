"""The copy-on-write state against one that copies everything."""

from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.errors import Problem, Site
from engine.base.limits import Limits
from engine.base.values import ITEM_BYTES, weigh
from engine.language.long_lists import LONG
from engine.language.paths import path_of
from engine.language.state import State
from engine.runtime.compile.mappings import compile_mapping, compile_writer
from tests.fuzz.targets import Host
from tests.support.plans import mapping_entry

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=300)
KEYS = st.sampled_from("ab")
VALUES = st.recursive(
    st.integers(0, 9) | st.just("text"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
    max_leaves=4,
)


def paths(*more):
    return st.builds(lambda key, rest: ("model", key, *rest), KEYS, st.lists(st.sampled_from(more), max_size=2))


SOURCES, TARGETS = paths("a", "b", 0, 1), paths("a", "b", 0, 1, None)
ACTIONS = st.one_of(
    st.tuples(st.just("put"), VALUES, TARGETS),
    st.tuples(st.just("write"), VALUES, TARGETS),
    st.tuples(st.just("map"), SOURCES | st.just(("model",)), TARGETS),
    st.tuples(st.just("constant"), st.integers(0, 9), TARGETS),
    st.tuples(st.just("read"), SOURCES, st.none()),
    st.tuples(st.just("snapshot"), st.none(), st.none()),
)


def with_value(container, steps, value):
    if not steps:
        return deepcopy(value)
    step, *rest = steps
    if type(step) is str:
        entries = container if type(container) is dict else {}
        return entries | {step: with_value(entries.get(step), rest, value)}
    items = list(container) if type(container) is list else []
    index = len(items) if step is None else step
    items += [None] * (index + 1 - len(items))
    items[index] = with_value(items[index], rest, value)
    return items


def without_value(root, steps):
    if type(steps[-1]) is not str:
        return with_value(root, steps, None)
    parent = path_of(*steps[:-1]).find(root)
    if type(parent) is not dict:
        return root
    return with_value(root, steps[:-1], {key: item for key, item in parent.items() if key != steps[-1]})


@SEEDED
@given(st.dictionaries(KEYS, VALUES), st.lists(ACTIONS, min_size=5, max_size=20))
def test_the_state_behaves_as_if_every_read_and_write_copied(first, actions):
    expected = {"model": deepcopy(first)}
    state = State({"model": first}, Limits(), Host())
    outside = [(first, deepcopy(first))]  # everything that the state was given or gave out, and how it looked then
    for action, subject, target in actions:
        if action in ("put", "write"):
            outside.append((subject, deepcopy(subject)))
            if action == "put":
                state.put(path_of(*target), subject)
            else:
                compile_writer(path_of(*target), Site("node"))(state, subject)
            expected = with_value(expected, target, subject)
        elif action in ("map", "constant"):
            source = path_of(*subject).text if action == "map" else f"int({subject})"
            value = path_of(*subject).find(expected) if action == "map" else subject
            compile_mapping(mapping_entry(f"{source} -> {path_of(*target).text}"), ())(state)
            expected = without_value(expected, target) if value is None else with_value(expected, target, value)
        else:
            value = state.read(path_of(*subject)) if action == "read" else state.snapshot()
            outside.append((value, deepcopy(value)))
        assert state.root == expected
    assert all(value == as_it_was for value, as_it_was in outside)


@pytest.mark.parametrize("value", [7, "text"])
def test_a_compiled_first_write_is_charged_and_watched_like_any_other(value):
    path, site, seen = path_of("sum", "result", "total"), Site("sum"), []
    compiled, plain = (State({}, Limits(), Host(), lambda *write: seen.append(write)) for _ in range(2))
    compile_writer(path, site)(compiled, value)
    plain.write(path, value, site)
    assert compiled.root == plain.root == {"sum": {"result": {"total": value}}}
    assert compiled.written_bytes == plain.written_bytes > 0
    assert seen == [(site, "sum.result.total", value)] * 2


def plain_weight(value):
    if type(value) is dict:
        return ITEM_BYTES + sum(len(key) + plain_weight(item) for key, item in value.items())
    if type(value) is list:
        return ITEM_BYTES + sum(map(plain_weight, value))
    return ITEM_BYTES + (len(value) if type(value) is str else 0)


def plain_height(value):
    items = value.values() if type(value) is dict else value if type(value) is list else ()
    return max((1 + plain_height(item) for item in items), default=0)


@settings(SEEDED, max_examples=25)
@given(VALUES, st.integers(0, 3), st.sampled_from([1, 2_500]))
def test_sharing_changes_neither_weight_nor_depth(value, doublings, copies):
    for _ in range(doublings):
        value = {"left": value, "right": [value]}
    height, weight = 1 + plain_height(value), ITEM_BYTES + copies * plain_weight(value)
    value = [value] * copies

    def verdict(**limits):
        try:
            return weigh(value, Limits(**limits))
        except Problem as problem:
            return problem.details["limit"]

    assert verdict(state_bytes=weight, nesting=height) == weight
    assert verdict(state_bytes=weight - 1) == "state_bytes"
    assert verdict(nesting=height - 1) == "nesting"


LISTS = st.sampled_from([("model", "a"), ("model", "b"), ("model", "c"), ("model", "box", "a")])
LIST_ACTIONS = st.one_of(
    st.tuples(st.just("copy"), LISTS, LISTS),
    st.tuples(st.just("copy"), st.just(("model", "box")), st.just(("model", "crate"))),
    st.tuples(st.just("append"), VALUES, LISTS),
    st.tuples(st.just("append"), VALUES, LISTS),
    st.tuples(st.just("overwrite"), VALUES, LISTS),
    st.tuples(st.sampled_from(["read", "snapshot", "let go"]), LISTS, st.none()),
)


@settings(SEEDED, max_examples=100)
@given(st.lists(LIST_ACTIONS, min_size=15, max_size=40))
def test_long_lists_are_reused_only_where_nobody_could_tell(actions):
    state, expected, outside = State({}, Limits(), Host()), {}, []
    for name in (("a",), ("b",), ("c",), ("box", "a")):
        state.put(path_of("model", *name), list(range(LONG)))
        expected = with_value(expected, ("model", *name), list(range(LONG)))
    for action, subject, target in actions:
        if action == "copy":
            state.put(path_of(*target), state.read(path_of(*subject)))
            expected = with_value(expected, target, path_of(*subject).find(expected))
        elif action in ("append", "overwrite"):
            steps = (*target, None if action == "append" else 0)
            state.put(path_of(*steps), subject)
            expected = with_value(expected, steps, subject)
        elif action == "let go":
            outside.clear()
        else:
            outside.append([state.read(path_of(*subject)) if action == "read" else state.snapshot()])
            outside[-1].append(deepcopy(outside[-1][0]))
        assert state.root == expected
        assert all(value == as_it_was for value, as_it_was in outside)
        assert state.written_bytes >= plain_weight(expected) - 20 * ITEM_BYTES  # the keys of paths are not charged


def test_filtering_by_copy_and_append_takes_turns_with_two_lists_and_is_charged_once():
    state, kept, more = State({}, Limits(), Host()), path_of("model", "kept"), path_of("model", "more")
    state.put(kept, list(range(LONG)))
    lists, crowd = set(), []
    for row in range(1_000):
        state.put(more, state.read(kept))
        state.put(path_of("model", "more", None), row)
        lists.add(id(state.read(more)))
        state.put(kept, state.read(more if row % 3 else kept))
        crowd.append([])  # it would take the address of a list that had been dropped
    assert state.read(kept) == [*range(LONG), *(row for row in range(1_000) if row % 3)]
    assert len(lists) == 2
    assert state.written_bytes < 1_000 * 10 * ITEM_BYTES
