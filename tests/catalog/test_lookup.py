import re

import pytest

import catalog
from catalog.synonyms import SYNONYMS

CONSOLE_TOPICS = (
    "connect create delete describe edit execute export import inspect instantiate list run seen session update upload "
    "data-dictionary graph-api-fetcher graph-data-mapper graph-extension graph-island graph-join graph-js graph-math "
    "graph-resume graph-suspend graph-task"
)


def page(topic):
    return catalog.topic_text(topic, lambda path: f"script of {path.name}")


def title(topic):
    return page(topic).partition("\n")[0].removeprefix("# ")


@pytest.mark.parametrize("topic", CONSOLE_TOPICS.split())
def test_each_console_topic_has_its_own_page(topic):
    assert title(topic).replace(".", "-") == topic


@pytest.mark.parametrize(
    ("typed", "heading"),
    [
        ("MATH", "graph.math"),
        (" Graph.Math ", "graph.math"),
        ("IF", "graph.math"),
        ("fetcher", "graph.api.fetcher"),
        ("task", "graph.task"),
        ("suspend", "graph.suspend"),
        ("start", "instantiate"),
        ("clear", "delete"),
        ("create_node", "create"),
        ("Provider", "data-dictionary"),
        ("concat", "f:concat(a, b, …)"),
        ("f:ISNULL()", "f:isNull(value)"),
        ("for_each[]", "Looping over a list"),
        ("jsonpath", "Mappings, paths and constants"),
        ("missing-join", "missing-join (warning)"),
        ("tutorial", "Examples"),
        ("tutorial 1", "The smallest useful graph (starter)"),
        ("retry", "Retry, then recover (example-retry)"),
        ("", "MiniGraph"),
    ],
)
def test_a_topic_is_found_however_it_is_spelt(typed, heading):
    assert title(typed) == heading


def test_no_topic_hides_another():
    assert len({page(topic) for topic in catalog.topics()}) == len(catalog.topics())


def test_every_synonym_leads_to_its_topic():
    pairs = [(synonym, topic) for topic, synonyms in SYNONYMS.items() for synonym in synonyms.split(", ")]
    assert [synonym for synonym, topic in pairs if page(synonym) != page(topic)] == []


def test_every_page_that_a_page_mentions_exists():
    mentioned = {name for topic in catalog.topics() for name in re.findall(r"`help ([a-z][^`A-Z]*)`", page(topic))}
    assert len(mentioned) > 20
    assert [name for name in mentioned if page(name) is None] == []


def test_every_check_and_warning_has_a_page_with_its_fix():
    checks = catalog.data("checks")
    by_code = {entry["code"]: entry for entry in checks["warnings"] + checks["checks"]}
    assert [code for code, entry in by_code.items() if entry["fix"] not in page(code)] == []


def test_an_example_shows_the_script_that_the_caller_renders():
    assert "```\nscript of example-echo.json\n```" in page("example-echo")


@pytest.mark.parametrize(
    "typed",
    ["tutorial 0", "tutorial 99", "../guide.md", "graph.nothing", "\ud800", pytest.param("x" * 10**6, id="long")],
)
def test_an_unknown_topic_has_no_page(typed):
    assert page(typed) is None
    assert set(catalog.nearest_topics(typed)) <= set(catalog.topics())


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("graph.maths", "graph.math"),
        ("f:divide", "f:div"),
        ("dictonary", "data-dictionary"),
        ("base64", "f:b64"),
        ("how do I retry a call", "example-retry"),
        ("bearer credentials", "signing-in"),
    ],
)
def test_nearest_topics_go_by_spelling_and_by_words(typed, wanted):
    assert wanted in catalog.nearest_topics(typed)[:3]


def test_nothing_is_near_to_gibberish():
    assert catalog.nearest_topics("zzqqxx") == []
