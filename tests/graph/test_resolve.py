from engine.base.limits import Limits
from engine.language.graph.resolve import initial_state, resolve_graph, rewrite_suffixes
from tests.support.graphs import graph_of, refusal


def test_references_become_text_at_every_depth():
    graph = graph_of(a={"n": "${limit}", "d": "${none:x}", "empty": "", "l": ["<${none}>", "${none}", {"k": "${on}"}]})
    resolved = resolve_graph(graph, {"limit": 25, "on": True}.get)
    assert resolved.node("a").properties == {"n": "25", "d": "x", "empty": "", "l": ["<>", None, {"k": "true"}]}
    assert graph.node("a").properties["n"] == "${limit}"


def test_a_property_that_resolves_to_nothing_names_the_setting():
    problem = refusal(resolve_graph, graph_of(a={"url": "${crm.host}"}), {}.get)
    assert (problem.code, problem.node, problem.line) == ("missing-setting", "a", "url=${crm.host}")
    assert '"crm.host"' in problem.fix


def test_dotted_keys_are_expanded_and_sorted():
    graph = graph_of(a={"m": {"zone.eu": 1, "zone": {"us": 2}, "l[1]": 3, "odd..key": 4}})
    expanded = resolve_graph(graph, {}.get).node("a").properties["m"]
    assert repr(expanded) == repr({"l": [None, 3], "odd..key": 4, "zone": {"eu": 1, "us": 2}})


def test_a_files_dotted_property_stays_in_the_draft_and_nests_in_the_instance():
    graph = graph_of(a={"zone.eu": 2, "zone.us": 3})
    assert graph.node("a").properties == {"zone.eu": 2, "zone.us": 3}
    assert initial_state(resolve_graph(graph, {}.get)) == {"a": {"zone": {"eu": 2, "us": 3}}}


def test_a_node_resolves_to_one_object_until_its_settings_change():
    graph, settings = graph_of(plain={"k": "1"}, filled={"k": "${k}"}), {"k": 1}
    first = resolve_graph(graph, settings.get)
    assert first.nodes["plain"] is graph.nodes["plain"]
    assert resolve_graph(graph, settings.get).nodes["filled"] is first.nodes["filled"]
    settings["k"] = True
    assert resolve_graph(graph, settings.get).node("filled").properties == {"k": "true"}


def test_deployment_rewrites_old_suffixes():
    graph = graph_of(old={"mapping": ["model.n:int -> output.body", 7]}, new={"mapping": ["a -> b"]})
    rewritten = rewrite_suffixes(graph)
    assert rewritten.node("old").properties == {"mapping": ["f:int(model.n) -> output.body", 7]}
    assert rewritten.nodes["new"] is graph.nodes["new"]


def test_a_skill_nodes_reserved_properties_stay_out_of_the_state():
    graph = graph_of(Bare={}, data={"purpose": "p"}, step={"skill": "s", "task": "t", "rate": 2}, only={"skill": "s"})
    assert initial_state(graph) == {"Bare": {}, "data": {"purpose": "p"}, "step": {"rate": 2}}


def test_padded_lists_cannot_add_up_to_a_huge_graph():
    graph = graph_of(a={"rows": [{"l[999]": 1}] * 10})
    assert refusal(resolve_graph, graph, {}.get, Limits(state_bytes=100_000)).details["limit"] == "state_bytes"
