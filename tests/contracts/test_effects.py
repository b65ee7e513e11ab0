import json
from types import SimpleNamespace

import pytest

from engine.analysis.contracts import Callees, NodeEffect, effect_problems, effects_of, is_write
from engine.runtime.ports import Call, HttpRequest
from tests.support.graphs import built, graph_of, refusal

CRM = "https://crm.example.com/people"


def callees(graphs=(), flows=(), settings=(), secrets=()):
    return Callees(dict(graphs).get, dict(flows).get, {"v1.notify": "write"}.get, dict(settings).get, secrets)


def fetching(method="POST", url=CRM, **more):
    fetcher = {"skill": "graph.api.fetcher", "dictionary": ["entry"]}
    return graph_of(save=fetcher, entry={"provider": "crm"}, crm={"method": method, "url": url, **more})


def task(name, *lines):
    return graph_of(call={"skill": "graph.task", "task": name, "input": list(lines)})


def calling(*names):
    return graph_of(**{f"call{n}": {"skill": "graph.extension", "extension": name} for n, name in enumerate(names)})


def writes(graph, known=None, **options):
    return list(map(str, effects_of(graph, known or callees(), **options).writes))


@pytest.mark.parametrize(
    ("method", "declared", "effect", "single_shot", "asks"),
    [
        ("GET", {}, "read", False, False),
        ("POST", {}, "write", True, True),
        ("PUT", {}, "write", False, True),
        ("POST", {"effect": "read"}, "read", False, False),
        ("GET", {"effect": "write"}, "write", True, True),
        ("POST", {"effect": "human"}, "human", True, True),
        ("POST", {"effect": "reed"}, "write", True, True),
    ],
)
def test_the_graph_and_the_actual_call_are_judged_alike(method, declared, effect, single_shot, asks):
    effects = effects_of(fetching(method, **declared), callees())
    assert effects.nodes["save"] == NodeEffect(effect, single_shot, hosts=("crm.example.com",))
    assert list(map(str, effects.writes)) == [f"{method} crm.example.com (Provider crm, node save)"] * asks
    call = Call("http", "crm", "save", http=HttpRequest(method, CRM, {}, b"", 1), effect=declared.get("effect"))
    assert is_write(call, {}.get) == (effects.writes[0] if asks else None)


LOOPBACK = ["127.0.0.1:80", "127.9.9.9", "[::1]:8", "LOCALHOST"]
LOOKALIKES = ["localhost@a.example", "localhost.a.example", "127.0.0.1.a.example", "127.1", "0x7f.0.0.1", "0.0.0.0"]
LOOKALIKES += ["127.0.0.01", "{h}", "localhost:{p}", "localhost\\.a.example", "a.example#@localhost"]


@pytest.mark.parametrize("host", LOOPBACK + LOOKALIKES)
def test_only_a_literal_loopback_address_needs_no_approval(host):
    effects = effects_of(fetching(url=f"http://{host}/x"), callees())
    call = Call("http", "crm", "save", http=HttpRequest("POST", f"http://{host}/x", {}, b"", 1))
    assert bool(effects.writes) == effects.open_world == bool(is_write(call, {}.get)) == (host in LOOKALIKES)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["text(https://a.example) -> host"], None),
        (["text(https://a.example) -> host", "text(PUT) -> method"], "PUT a.example"),
        (["text(https://a.example) -> host", "input.body.m -> method"], "Any method to a.example"),
        (["text(http://localhost) -> host", "text(POST) -> method"], None),
        (["text(http://localhost{model.x}) -> host", "text(POST) -> method"], "POST an unknown host"),
        (["text(http://localhost) -> host", "input.body -> *"], "Any method to an unknown host"),
    ],
)
def test_the_http_task_is_judged_by_its_constant_inputs(lines, expected):
    listed = [f"{expected} (task async.http.request, node call)"] if expected else []
    assert writes(task("async.http.request", *lines)) == listed


def test_only_a_task_declared_write_needs_approval():
    effects = [effects_of(task(name), callees()).effect for name in ("no.op", "v1.price", "v1.notify")]
    assert effects == ["none", "read", "write"]
    assert writes(task("v1.notify")) == ["task v1.notify (node call)"]
    assert str(is_write(Call("task", "v1.notify", "call"), callees().task_effect)) == "task v1.notify (node call)"


def test_effects_pass_through_graphs_flows_and_cycles():
    flow = SimpleNamespace(
        processes=("v1.notify", "flow://f"), http_calls=(), reads_files=set(), writes_files=set(), setting_keys=()
    )
    known = callees({"loop": calling("loop", "inner", "flow://f", "absent"), "inner": fetching()}, {"f": flow})
    graph = calling("loop")
    assert writes(graph, known) == [
        "POST crm.example.com (Provider crm, node call0, in inner)",
        "task v1.notify (node call0, in flow://f)",
    ]
    assert writes(graph, known, mocked={"crm", "flow://f"}) == []
    mocked = effects_of(graph, known, mocked={"loop"})
    assert (mocked.effect, mocked.open_world) == ("none", False)
    assert mocked.targets == {"loop", "inner", "flow://f", "absent", "crm", "v1.notify"}


def test_one_node_can_be_judged_alone():
    known = callees({"inner": fetching()})
    assert writes(calling("absent", "inner"), known, only="call0") == []
    assert len(writes(calling("absent", "inner"), known, only="CALL1")) == 1


def test_settings_are_resolved_and_secrets_are_named_but_never_shown():
    known = callees(settings={"HOOK": "https://Hush.example/t0ken", "verb": "POST", "KEY": "k"}, secrets=["HOOK"])
    effects = effects_of(fetching("${verb}", "${HOOK}"), known)
    assert list(map(str, effects.writes)) == ["POST ${HOOK} (Provider crm, node save)"]
    assert effects.nodes["save"].secrets == ("HOOK",)
    assert "hush" not in (json.dumps(effects.to_json()) + repr(effects)).lower()


def test_suspension_is_human_and_files_are_read():
    graph = graph_of(
        suspend={"skill": "graph.suspend", "task": "v1.redis.persist.model"},
        resume={"skill": "graph.resume", "task": "v1.redis.retrieve.model"},
        load={"skill": "graph.data.mapper", "mapping": ["file(json:data/a.json) -> model.a"]},
        root={},
    )
    assert effects_of(graph, callees()).to_json() == {
        "effect": "human",
        "single_shot": True,
        "suspends": True,
        "nodes": {
            "suspend": {"effect": "human", "tasks": ["v1.redis.persist.model"]},
            "resume": {"effect": "human", "single_shot": True, "tasks": ["v1.redis.retrieve.model"]},
            "load": {"effect": "read", "files": ["data/a.json"]},
        },
    }


def test_an_unknown_class_is_refused_on_a_provider_and_is_data_elsewhere():
    assert [(problem.code, problem.node) for problem in effect_problems(fetching(effect="reed"))] == [
        ("bad-effect", "crm")
    ]
    script = "create node crm\nwith type {}\nwith properties\neffect=reed"
    assert "Did you mean read?" in refusal(built, script.format("Provider")).fix
    assert effect_problems(built(script.format("Potion"))) == []
