"""Deadlines that cannot hold, and wake-ups that cannot work."""

from dataclasses import replace

import pytest

from tests.checks.drafts import ENVIRONMENT, LIMITS, check_commands, from_script, serious, sketch

ANSWER = "boolean(true) -> output.body.done"
RESUME = "skill=graph.resume ; task=v1.redis.retrieve.model"
SUSPEND = "skill=graph.suspend ; task=v1.redis.persist.model ; ttl=7d"
WOKEN = "IF: {model.run} == 'wake' ? end : next"
YES = "IF: {input.body.yes} == true ? end : suspend"
TEST = "purpose=Test ; mercury=4.12"


def timed(root, end=ANSWER, environment=ENVIRONMENT):
    return check_commands(sketch("root>end", root=f"{TEST} ; {root}", end=end), environment)


@pytest.mark.parametrize("deadline", ["10m", "1h", "90 s", "${wait:5m}"])
def test_a_deadline_within_the_limit_is_no_finding(deadline):
    assert timed(f"deadline={deadline}") == []


@pytest.mark.parametrize(
    ("line", "code", "severity"),
    [
        *((f"deadline={text}", "bad-deadline", "error") for text in ("600000", "1.5m", "0s", "10 minutes", "1h30m")),
        ("deadline=Friday", "bad-deadline", "warning"),
        ("deadline=2026-12-01", "bad-deadline", "warning"),
        ("dealine=10m", "ignored-property", "warning"),
    ],
)
def test_a_deadline_that_would_be_ignored(line, code, severity):
    assert [(each.code, each.severity) for each in timed(line)] == [(code, severity)]


def test_a_deadline_that_the_graph_reads_is_its_data():
    assert timed("deadline=5", "root.deadline -> output.body.days") == []


def test_a_deadline_that_is_read_and_also_holds_is_a_warning():
    [finding] = timed("deadline=5s", "root.deadline -> output.body.due")
    assert (finding.code, finding.severity) == ("bad-deadline", "warning") and "root.my_deadline" in finding.fix


def test_a_deadline_above_the_limit_names_it_and_the_owner_can_raise_it():
    [finding] = timed("deadline=1d")
    assert finding.severity == "error" and "[limits] ttl_ms" in finding.message and "86400000" in finding.fix
    assert timed("deadline=1d", environment=replace(ENVIRONMENT, limits=replace(LIMITS, ttl_ms=86_400_000))) == []


def test_a_deadline_on_another_node_points_to_ttl():
    [finding] = check_commands(sketch("root>a>end", root=TEST, a="task=no.op ; deadline=1m", end=ANSWER))
    assert finding.code == "ignored-property" and "ttl=1m" in finding.fix


@pytest.mark.parametrize(
    ("root", "more", "is_cut"),
    [
        ("", "", True),
        ("deadline=5m", "", True),
        ("deadline=10m", "", False),
        ("", "ttl=9s", False),
        ("", "async=true", False),
    ],
)
def test_a_child_that_wants_longer_than_its_caller_has(root, more, is_cut):
    slow = replace(ENVIRONMENT, deployed=lambda graph_id: from_script("create node root\ndeadline=10m"))
    call = f"extension=child ; input[]=int(1) -> n ; {more}"
    found = check_commands(sketch("root>a>end", root=f"{TEST} ; {root}", a=call, end=ANSWER), slow)
    assert serious(found) == [("deadline-cut", "a")] * is_cut


def waking(links="root>resume>wait", environment=ENVIRONMENT, **nodes):
    nodes = {"root": TEST, "resume": RESUME, "suspend": SUSPEND, "wait": f"wake_after=2d ; {WOKEN} ; {YES}"} | nodes
    given = {name: lines for name, lines in nodes.items() if lines is not None}
    found = check_commands(sketch(f"{links} suspend>end", end=ANSWER, **given), environment)
    return [each for each in found if each.severity != "hint"]


LAST_WORD = "IF: {input.body.yes} == true ? end : end"
CHECKPOINT = "root>resume>ask>wait ask>suspend"
FLAG = "MAPPING: f:defaultValue(input.body.wake, boolean(false)) -> model.late ; IF: {model.late} ? end : next"
GUARDED = "MAPPING: f:defaultValue(input.body.yes, boolean(false)) -> model.yes ; IF: {model.yes} ? end : suspend"
SCHEMA = f"{TEST} ; schema.body.type=object ; schema.body.required[]=order"


@pytest.mark.parametrize(
    "graph",
    [
        {},
        {"wait": f"wake_after=2d ; {FLAG} ; {YES}"},
        {"links": CHECKPOINT, "ask": "wake_after=2d", "wait": f"{WOKEN} ; {LAST_WORD}"},
        {"suspend": f"{SUSPEND} ; wake_after=2d", "wait": f"{WOKEN} ; {YES}"},
        {"wait": "wake_after=2d ; EXECUTE: module", "module": f"{WOKEN} ; {YES}"},
        {"root": f"{SCHEMA} ; exception=resume"},
    ],
)
def test_a_sound_wake_up_is_no_finding(graph):
    assert waking(**graph) == []


@pytest.mark.parametrize(
    ("graph", "code", "said"),
    [
        ({"wait": f"wake_after=48 ; {WOKEN} ; {YES}"}, "bad-wake", "not a duration"),
        ({"wait": f"wake_after=7d ; {WOKEN} ; {YES}"}, "bad-wake", "expires after 7d"),
        ({"suspend": SUSPEND.replace("7d", "${keep:1d}")}, "bad-wake", "expires after 1d"),
        ({"resume": f"{RESUME} ; wake_after=1d"}, "bad-wake", "resume does not pause"),
        ({"wait": "EXECUTE: module", "module": f"wake_after=2d ; {WOKEN} ; {YES}"}, "bad-wake", "does not pause"),
        ({"links": "root>wait", "resume": None, "wait": f"wake_after=2d ; {FLAG} ; {YES}"}, "bad-wake", "no resume"),
        ({"resume": "skill=graph.resume ; task=v1.file.state.store"}, "bad-wake", "store of its own"),
        ({"root": SCHEMA}, "bad-wake", "input.body.order"),
        ({"wait": f"wake_after=2d ; {YES}"}, "bad-wake", "wait fails without input.body.yes"),
        ({"links": "root>a>resume>wait", "a": "COMPUTE: n -> {input.body.n} + 1"}, "bad-wake", "a fails without"),
        ({"wait": f"wake_after=2d ; {GUARDED}"}, "wake-unread", "taken as the answer"),
        ({"suspend": f"{SUSPEND} ; wake_after=2d", "wait": GUARDED}, "wake-unread", "after wait"),
        (
            {
                "ask": "wake_after=1d",
                "wait": "input.body -> model.approval ; model.run -> model.how",
                "links": f"{CHECKPOINT} wait>end",
            },
            "wake-unread",
            "after ask",
        ),
        ({"wait": f"wakeAfter=2d ; {WOKEN} ; {YES}"}, "ignored-property", "wakeAfter"),
    ],
)
def test_a_wake_up_that_cannot_work(graph, code, said):
    [finding] = waking(**graph)
    assert finding.code == code and said in finding.message


def woken(target):
    return f"IF: {{model.run}} == 'wake' ? {target} : next"


def stages(links="root>resume>wait tell>later", **nodes):
    """`wait` wakes first, and goes by way of `tell` to `later`."""
    first, second = f"wake_after=2d ; {woken('tell')} ; {GUARDED}", f"wake_after=3d ; {WOKEN} ; {GUARDED}"
    return waking(links, **{"wait": first, "tell": "task=no.op", "later": second} | nodes)


ON_TO_LATER = GUARDED.replace("? end", "? later")
HAS_PAUSED = (
    "MAPPING: f:defaultValue(model.at, text(none)) -> model.at ; "
    "IF: {model.run} == 'wake' && {model.at} == 'later' ? end : next ; MAPPING: text(later) -> model.at"
)


@pytest.mark.parametrize(
    "graph",
    [
        {},
        {"later": f"wake_after=3d ; {FLAG} ; {GUARDED}"},
        {"later": "wake_after=3d ; MAPPING: f:eq(model.run, text(wake)) -> model.up ; IF: {model.up} ? end : suspend"},
        {"later": "wake_after=3d ; IF: {model.run} != 'wake' ? suspend : end"},
        {"later": "wake_after=3d ; IF: '{model.run}' == 'wake' || {model.cid} == 'A' ? end : suspend"},
        {"later": "wake_after=3d ; EXECUTE: module", "module": f"{WOKEN} ; {GUARDED}"},
        {"later": f"{WOKEN} ; {GUARDED}", "suspend": f"{SUSPEND} ; wake_after=3d"},
        {"wait": "wake_after=2d ; IF: {model.run} != 'wake' ? suspend : next ; NEXT: tell"},
        {
            "links": "root>resume>ask>wait ask>suspend tell>later",
            "ask": "wake_after=2d",
            "wait": f"{woken('tell')} ; {LAST_WORD}",
        },
    ],
)
def test_a_later_stage_that_takes_an_earlier_wake_up_for_its_own(graph):
    assert serious(stages(**graph)) == [("wake-too-soon", "later")]


@pytest.mark.parametrize(
    "graph",
    [
        {"later": f"wake_after=3d ; {HAS_PAUSED} ; {GUARDED}"},
        {"later": GUARDED},
        # Two approvals in a row, each with its own timer. Only an answer leads from one to the other.
        {"links": "root>resume>wait tell>end", "wait": f"wake_after=2d ; {woken('tell')} ; {ON_TO_LATER}"},
        {
            "links": "root>resume>wait tell>end",
            "wait": f"wake_after=2d ; {ON_TO_LATER.replace(': suspend', ': next')} ; {woken('tell')} ; NEXT: suspend",
        },
        {"links": "root>resume>wait tell>between", "between": ON_TO_LATER},
    ],
)
def test_stages_that_each_wait_are_no_finding(graph):
    assert stages(**graph) == []


@pytest.mark.parametrize(
    ("nodes", "said"),
    [
        ({"tell": "task=no.op ; wake_after=3d"}, "starts the time afresh"),
        ({"tell": "task=no.op ; wake_after=3d", "later": f"{WOKEN} ; {GUARDED}"}, "drops the wake-up"),
        ({}, "does not start until somebody calls"),
        ({"later": f"wake_after=3d ; {HAS_PAUSED} ; {GUARDED}"}, "does not start until somebody calls"),
    ],
)
def test_a_checkpoint_before_the_decision_that_waits(nodes, said):
    [finding] = stages("root>resume>wait tell>later tell>suspend", **nodes)
    assert (finding.code, finding.node) == ("wake-replaced", "tell") and said in finding.message


def test_mercury_ignores_both():
    found = waking(root=f"{TEST} ; deadline=1m", environment=replace(ENVIRONMENT, portable=True))
    assert {(each.code, each.line) for each in found} == {
        ("not-portable", "deadline=1m"),
        ("not-portable", "wake_after=2d"),
    }
