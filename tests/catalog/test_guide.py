"""The guide's snippets, each completed only by what the text around it tells the reader to add."""

import re
from itertools import pairwise

import pytest

import catalog
from engine.language.dialects import MERCURY_4_12
from engine.language.plugins import plugins_of
from tests.support.pages import blocks, complaints, exact

STARTER, TWO_NODES, SCHEMA, MATH, HTTP, EXTENSION, PAUSE = blocks(catalog.guide())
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
    bodies += [bodies[0] | {"rows": rows} for rows in ([{"size": 9}], [], [{"size": 10}])]
    runs = served.tool("build", script=script, bodies=bodies, session=session)["runs"]
    assert [run.get("status") for run in runs] == [None, 400, 400, None, 400, 400]


def test_the_forms_in_the_guides_text_do_what_it_says(answers):
    shown = {
        "$.input.body.items[?@.count > 1].name": ("MAPPING: {} -> end.result.x", ["nut"]),
        "text(Hi {model.name})": ("MAPPING: {} -> end.result.x", "Hi Ada"),
        "round(EXPR, 2, HALF_UP)": ("DECIMAL: x -> {}", "1.01"),
    }
    for form, (statement, expected) in shown.items():
        assert f"`{form}`" in catalog.guide()
        lines = ("DELAY: 0", "MAPPING: text(Ada) -> model.name")
        lines += (statement.format(form.replace("EXPR", "1.005")), "MAPPING: end.result.x -> output.body")
        script = ENDS + "skill=graph.math\n" + "".join(f"statement[]={line}\n" for line in lines) + chain("root", "end")
        assert exact(answers(script, {"items": [{"name": "nut", "count": 2}, {"count": 1}]})) == exact([expected])


def told(*lines):
    """Lines that the guide's text tells the reader to add."""
    assert [line for line in lines if f"`{line}`" not in catalog.guide()] == []
    return "".join(f"{line}\n" for line in lines)


def test_the_two_node_graph_calls_calculates_and_refuses(served, answers, session):
    bodies = [{"prefix": "a"}, {"prefix": "c", "after": "b202"}]
    assert answers(TWO_NODES, *bodies) == [{"ids": ["a101"]}, {"ids": ["c303"]}]
    served.ok("deploy_graph", graph_id="two-nodes", session=session)
    assert served.tool("call_graph", graph_id="two-nodes", body={"prefix": "z"})["status"] == 404


def test_a_python_step_chooses_status_and_body(served, answers, session):
    lines = told("output[]=result.status -> output.status", "output[]=result.body -> output.body")
    code = "python='''\ndef run():\n    return {'status': 409, 'body': {'left': 2}}\n'''\n"
    answers(TWO_NODES.partition("input[]=input.body -> *")[0] + lines + code + chain("root", "end"), {"after": "a101"})
    served.ok("deploy_graph", graph_id="own-status", session=session)
    answer = served.tool("call_graph", graph_id="own-status", body={})
    assert (answer["status"], answer["body"]) == (409, {"left": 2, "status": 409})


def test_a_failed_call_can_be_walked_past(answers):
    script = ENDS + HTTP + told("exception=next") + mapper("tell", "lookup.status -> output.body.got")
    assert answers(script + chain("root", "lookup", "tell", "end"), {"id": 1}) == [{"got": 400}]


def test_the_math_snippet_calculates_and_decides(answers):
    script = ENDS + MATH + mapper("discount", "model.total -> output.body") + chain("root", "bill")
    bodies = [{"tier": tier, "price": 25.5, "count": count} for tier, count in (("gold", 2), ("tin", 2), ("gold", 1))]
    assert exact(answers(script + chain("discount", "end"), *bodies)) == exact(["51.0", None, None])


def test_the_http_snippet_fetches(answers):
    assert answers(ENDS + HTTP + chain("root", "lookup", "end"), {"id": 200}) == [{"name": "Mary"}]


def for_each_id():
    script = HTTP.replace("input[]=input.body.id -> path_parameter.id\n", told("input[]=who -> path_parameter.id"))
    script = script.replace("provider=people\n", "provider=people\n" + told("input[]=who"))
    return ENDS + script + told("for_each[]=input.body.ids -> model.id", "input[]=model.id -> who")


def test_the_http_snippet_fetches_for_each_item(answers):
    script = for_each_id() + chain("root", "lookup", "end")
    assert answers(script, {"ids": [200, 100]}) == [{"name": ["Mary", "Peter"]}]


def test_calls_in_turn_stop_at_a_failure_and_keep_the_earlier_answers(answers):
    script = for_each_id() + told("concurrency=1") + "exception=undo\n"
    script += mapper("undo", "lookup.result.name -> output.body") + chain("root", "lookup", "end")
    assert answers(script + chain("undo", "end"), {"ids": [200, 1, 100]}) == [["Mary"]]


def test_the_extension_snippet_calls_a_graph(answers):
    assert answers(ENDS + EXTENSION + chain("root", "sub", "end"), {"id": 100}) == [{"name": "Peter"}]


def test_the_workflow_holds_refuses_books_and_repeats_its_answer(served, session):
    bodies = [{"room": "12"}, {"nights": 30}, {"nights": 2}, {"nights": 5}]
    built = served.ok("build", script=PAUSE, bodies=bodies, model={"cid": session}, session=session)
    assert built["findings"] == []
    booking = {"body": {"room": "12", "nights": 2}}
    assert [run["output"] for run in built["runs"]] == [
        {"status": 202, "body": {"held": "12"}},
        {"status": 422, "body": {"message": "At most 14 nights"}},
        booking,
        booking,
    ]


@pytest.mark.parametrize(("status", "afterwards"), [(502, None), (422, 409)])
def test_going_to_end_finishes_a_workflow_unless_the_status_is_5xx(served, session, status, afterwards):
    script = PAUSE.replace("int(422)", f"int({status})").replace("NEXT: suspend", "NEXT: end", 1)
    bodies = [{"room": "12"}, {"nights": 30}, {"nights": 2}]
    runs = served.tool("build", script=script, bodies=bodies, model={"cid": session}, session=session)["runs"]
    assert runs[-1].get("status") == afterwards


def test_a_call_that_is_refused_before_any_pause_does_not_use_up_its_cid(served, session):
    first = "create node first\nskill=graph.math\nstatement[]=MAPPING: f:isNull(input.body.room) -> model.none_given\n"
    first += "statement[]='''\nIF: {model.none_given}\nTHEN: refuse\nELSE: open\n'''\n"
    script = first + mapper("refuse", "int(404) -> output.status") + PAUSE.replace("resume to open", "resume to first")
    served.ok("build", script=script + chain("refuse", "end"), session=session)
    served.ok("deploy_graph", graph_id="rooms", session=session)
    call = {"graph_id": "rooms", "headers": {"x-correlation-id": session}}
    assert [served.tool("call_graph", body=body, **call)["status"] for body in ({}, {"room": "1"})] == [404, 202]


def test_the_guide_names_only_real_plugins():
    listing = catalog.guide().partition("\nPlugins: ")[2].partition(". More")[0]
    named = {name for span in re.findall(r"`([\w ]+)\(", listing) for name in span.split()}
    assert len(named) > 20
    assert named <= set(plugins_of(MERCURY_4_12))
