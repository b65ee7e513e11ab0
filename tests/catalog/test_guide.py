"""The guide's snippets, each completed only by what the text around it tells the reader to add."""

import re
from itertools import pairwise

import pytest

import catalog
from engine.language.dialects import MERCURY_4_12
from engine.language.plugins import plugins_of
from tests.support.pages import blocks, complaints, exact

STARTER, SCHEMA, MATH, HTTP, PYTHON, CALLS, RETRY, PAUSE = blocks(catalog.guide())
ENDS = "create node root\nmercury=4.12\nname=guide\ncreate node end\n"


def mapper(name, *mappings):
    return f"create node {name}\nskill=graph.data.mapper\n" + "".join(f"mapping[]={line}\n" for line in mappings)


def chain(*names):
    return "".join(f"connect {source} to {target} with then\n" for source, target in pairwise(names))


@pytest.fixture
def answers(served, session):
    def build(script, *bodies):
        built = served.ok("build", script=script, bodies=bodies, model={"cid": session}, session=session)
        assert complaints(built["findings"]) == []
        return [run["output"].get("body") for run in built["runs"]]

    return build


def test_the_guide_fits_its_size():
    assert len(catalog.guide().encode()) <= 10_000


def test_help_with_no_topic_is_the_guide(served):
    assert served.ok("help")["text"] == catalog.guide()


def test_the_starter_runs_and_is_the_deployed_one(served, answers):
    deployed = served.ok("call_graph", graph_id="starter", body={"name": "Ada"})["body"]
    assert answers(STARTER, {"name": "Ada"}) == [deployed] == [{"greeting": "Hello Ada"}]


def test_the_schema_snippet_refuses_bad_input(served, session):
    script = STARTER.replace("create node end", f"{SCHEMA}create node end")
    bodies = [{"name": "Ada", "count": 1}, {"name": "Ada", "count": 0}, {"name": "Ada"}]
    runs = served.tool("build", script=script, bodies=bodies, session=session)["runs"]
    assert [run.get("status") for run in runs] == [None, 400, 400]


def test_the_forms_in_the_guides_text_do_what_it_says(answers):
    shown = {
        "$.input.body.items[?@.count > 1].name": ("MAPPING: {} -> end.result.x", ["nut"]),
        "text(Hi {model.name})": ("MAPPING: {} -> end.result.x", "Hi Ada"),
        "{model.n} > 3 ? 10 : 20": ("COMPUTE: x -> {}", 10.0),
        "round(EXPR, 2, HALF_UP)": ("DECIMAL: x -> {}", "1.01"),
    }
    for form, (statement, expected) in shown.items():
        assert f"`{form}`" in catalog.guide()
        lines = ("DELAY: 0", "MAPPING: int(4) -> model.n", "MAPPING: text(Ada) -> model.name")
        lines += (statement.format(form.replace("EXPR", "1.005")), "MAPPING: end.result.x -> output.body")
        script = ENDS + "skill=graph.math\n" + "".join(f"statement[]={line}\n" for line in lines) + chain("root", "end")
        assert exact(answers(script, {"items": [{"name": "nut", "count": 2}, {"count": 1}]})) == exact([expected])


def test_the_math_snippet_sums_and_decides(answers):
    script = ENDS + MATH + mapper("discount", "model.total -> output.body") + chain("root", "bill")
    items = [{"price": 20, "count": 2}, {"price": 5.5, "count": 2}]
    bodies = [{"tier": "gold", "items": items}, {"tier": "tin", "items": items}, {"tier": "gold", "items": items[:1]}]
    assert exact(answers(script + chain("discount", "end"), *bodies)) == exact(["51.0", None, None])


def test_the_http_snippet_fetches(answers):
    assert answers(ENDS + HTTP + chain("root", "lookup", "end"), {"id": 200}) == [{"name": "Mary"}]


def test_the_http_snippet_fetches_for_each_item(answers):
    looping = HTTP.replace(
        "input[]=input.body.id -> who", "for_each[]=input.body.ids -> model.id\ninput[]=model.id -> who"
    )
    script = ENDS + looping + chain("root", "lookup", "end")
    assert answers(script, {"ids": [200, 100]}) == [{"name": ["Mary", "Peter"]}]


def test_the_python_snippet_splits_an_address(answers):
    assert answers(ENDS + PYTHON + chain("root", "split", "end"), {"email": "Ada@X.org"}) == [["ada", "x.org"]]


def test_the_task_and_extension_snippet_calls_both(answers):
    script = ENDS + CALLS + chain("root", "work", "sub", "end")
    assert answers(script, {"id": 100, "name": "Bo"}) == [{"greeting": "Hello, Bo", "app": "shop", "name": "Peter"}]


def test_the_retry_snippet_tries_three_times(answers):
    nodes = (
        mapper("root", "int(0) -> model.fails")
        + "mercury=4.12\n"
        + mapper("give-up", "model.fails -> output.body.fails")
    )
    script = f"{nodes}create node end\n{HTTP}exception=retry\n{RETRY}"
    links = chain("root", "lookup", "end") + chain("give-up", "end")
    assert answers(script + links, {"id": 100}, {"id": 1}) == [{"name": "Peter"}, {"fails": 3}]


def test_the_suspend_snippet_pauses_at_a_checkpoint(answers, session):
    nodes = mapper("keep", "input.body.word -> model.word") + mapper("tell", "model.word -> output.body")
    script = ENDS + nodes + PAUSE + chain("resume", "keep", "tell", "end") + chain("keep", "suspend")
    assert answers(script, {"word": "owl"}, {}) == [{"type": "suspended", "cid": session}, "owl"]


def test_the_guide_names_only_real_plugins():
    listing = catalog.guide().partition("\nPlugins: ")[2].partition(". `div`")[0]
    named = {name for span in re.findall(r"`([\w ]+)\(", listing) for name in span.split()}
    assert len(named) > 20
    assert named <= set(plugins_of(MERCURY_4_12))
