"""What a skill declares is all that the checker needs to know of it."""

import pytest

from engine.language.plan.node_plan import Role
from engine.language.plan.skills import SKILLS
from tests.checks.drafts import check_commands, serious, sketch


@pytest.mark.parametrize(("key", "found"), [("result", []), ("other", [("unwritten-read", "end")])])
def test_the_keys_that_a_skill_declares_count_as_written(monkeypatch, key, found):
    monkeypatch.setitem(SKILLS, "graph.stamp", Role("graph.stamp", "stamp", own_keys=("result",)))
    commands = sketch("root>a>end", a="skill=graph.stamp", end=f"a.{key} -> output.body")
    assert serious(check_commands(commands)) == found
