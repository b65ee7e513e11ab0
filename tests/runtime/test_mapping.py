import random
from copy import deepcopy
from types import SimpleNamespace

import pytest

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.language.state import State
from engine.runtime.compile.mappings import compile_mapping
from tests.support.plans import mapping_entry
from tests.support.scripts import mapper

QUIET = SimpleNamespace(missing=lambda *_: None, warn=lambda *_: None)
READERS = (
    *("{0}", "{0}", "{0}", "$.{0}", "{0}:other", "f:defaultValue({0}, {1})", "f:getFirst({0})", "f:uniqueSet({0})"),
    *("f:removeKey({0}, text(a))", "f:listOfMap({0})", "f:b64({0})", "f:text({0})", "int(1)", "text(x)", "map(a=1)"),
)


def random_path(chance, steps):
    return "model." + chance.choice("ab") + "".join(chance.choices(steps, k=chance.randrange(3)))


def random_mapping(chance):
    sources = [random_path(chance, (".a", ".b", "[0]", "[1]")) for _ in range(2)]
    return f"{chance.choice(READERS).format(*sources)} -> {random_path(chance, ('.a', '.b', '[0]', '[1]', '[]'))}"


def unshared(value):
    """Unlike `deepcopy`, this copies a container again each time that it occurs."""
    if type(value) is dict:
        return {key: unshared(item) for key, item in value.items()}
    return [unshared(item) for item in value] if type(value) is list else value


def succeeds(apply, state):
    try:
        apply(state)
    except Problem:
        return False
    return True


@pytest.mark.parametrize("seed", range(5))
def test_mappings_behave_as_if_every_read_were_a_deep_copy(seed):
    chance, first = random.Random(seed), {"model": {"a": {"a": [{"b": 1}], "b": {}}, "b": [[1], {"a": [2]}]}}
    for _ in range(40):
        given = deepcopy(first)
        state = State(given, Limits(), QUIET)
        for _ in range(25):
            line = random_mapping(chance)
            apply, copied = compile_mapping(mapping_entry(line), ()), State(unshared(state.root), Limits(), QUIET)
            assert succeeds(apply, state) == succeeds(apply, copied)
            assert state.root == copied.root, line
        assert given == first


@pytest.mark.parametrize("index", ["0", "{input.body.i}"])
def test_a_query_that_matches_one_null_writes_it(tools, index):
    report = tools.run(mapper(f"$.input.body.l[{index}] -> output.body.made.key"), {"l": [None], "i": 0})
    assert report["output"] == {"body": {"made": {}}}


def test_a_query_that_a_value_has_broken_removes_its_target(tools):
    script = mapper("int(1) -> output.body.key", "$.input.body.l[{input.body.i}] -> output.body.key")
    assert tools.run(script, {"l": [1], "i": "]["})["output"] == {"body": {}}


@pytest.mark.parametrize(("text", "holds"), [("TRUE", True), (" true", False), ("yes", False)])
def test_the_boolean_suffixes_ignore_case_but_not_spaces(tools, text, holds):
    script = mapper(*(f"f:defaultValue(model.v:{suffix}) -> output.body[]" for suffix in ("boolean", "!")))
    assert tools.run(script, model={"v": text})["output"] == {"body": [holds, not holds]}
