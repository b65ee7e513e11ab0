"""Loops round a call: polling into the cache, and paging into the loop guard."""

import pytest

from engine.analysis.checks import Finding
from tests.checks.drafts import check_commands, serious, with_replacement
from tests.surprises.cases import DIALECTS, URL, Built, commands_of

each_dialect = pytest.mark.parametrize("dialect", DIALECTS)
BUSY_THEN_DONE = [{"target": "shop", "body": {"more": True}, "times": 1}, {"target": "shop", "body": {"more": False}}]


def loop(dialect, test, *, paged=False, shop=URL, wait=""):
    page = (" ; input[]=n -> query.n", " ; input[]=n", " ; input[]=model.n -> n") if paged else ("", "", "")
    return commands_of(
        dialect,
        "root>start>get>again",
        start="int(0) -> model.n",
        shop=shop + page[0],
        d="provider=shop ; output[]=response.more -> result.more" + page[1],
        get="dictionary[]=d ; output[]=result.more -> output.body.more" + page[2],
        again=f"RESET: get, again ; {wait} ; MAPPING: f:increment(model.n) -> model.n ; IF: {test} ? get : end",
    )


@each_dialect
@pytest.mark.parametrize("shop", [URL, f"{URL} ; input[]=model.n -> query.n"])
def test_a_cached_poll_is_named_and_the_replacement_mends_it(tools, dialect, shop):
    commands = loop(dialect, "{output.body.more} && {model.n} < 4", shop=shop)
    built = Built(tools, commands, mocks=BUSY_THEN_DONE)
    assert (built.body, built.findings, built.warnings[0]) == ({"more": True}, ["cached-poll"], "cached-poll")
    fixed = Built(tools, with_replacement(commands, Finding(**built.reply["findings"][0])), mocks=BUSY_THEN_DONE)
    assert (fixed.body, fixed.findings, fixed.warnings) == ({"more": False}, [], [])


def test_a_loop_that_merely_reuses_an_answer_is_left_alone(tools):
    built = Built(tools, loop("4.12", "{model.n} < 3"), mocks=BUSY_THEN_DONE[:1])
    assert (built.findings, built.warnings) == ([], [])


@each_dialect
def test_a_paging_loop_that_the_guard_will_stop_is_named_before_the_run(tools, dialect):
    mocks = [BUSY_THEN_DONE[0] | {"times": 11}, BUSY_THEN_DONE[1]]
    built = Built(tools, loop(dialect, "{output.body.more}", paged=True), mocks=mocks)
    assert (built.findings, built.run["code"]) == (["paging-by-hand"], "loop-guard")
    assert "pages=" in built.reply["findings"][0]["fix"]


def test_the_delay_that_the_fix_names_lets_every_page_through(tools):
    mocks = [BUSY_THEN_DONE[0] | {"times": 11}, BUSY_THEN_DONE[1]]
    built = Built(tools, loop("4.12", "{output.body.more}", paged=True, wait="DELAY: 105"), mocks=mocks)
    assert (built.body, built.findings) == ({"more": False}, [])


@pytest.mark.parametrize(
    ("test", "wait", "is_named"),
    [
        ("{output.body.more} && {model.n} < 50", "", True),
        ("{model.n} < {output.body.more}", "DELAY: 20", True),
        ("{output.body.more} && {model.n} < 10", "", False),
        ("{output.body.more} && {model.n} < {input.body.most}", "", False),
        ("{output.body.more}", "DELAY: {input.body.ms}", False),
    ],
)
def test_a_small_count_or_a_delay_keeps_a_loop_from_the_guard(test, wait, is_named):
    found = serious(check_commands(loop("4.12", test, paged=True, wait=wait)))
    assert found == ([("paging-by-hand", "get")] if is_named else [])
