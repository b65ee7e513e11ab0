"""Calls that ask for too much, each sized from the limits in force. benchmarks/limits.py times the same ones.

An overload prepares the workspace, and returns the tool call that must be refused.
"""

import json
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from engine.base.values import ITEM_BYTES
from tests.support.scripts import fetcher, mapper, through

DEEP = ".".join(["a"] * 20_000)


class Overload(NamedTuple):
    name: str
    limit: str  # the key that the refusal must name
    prepare: Callable  # (server, limits, url of the flooding server) -> (tool, arguments)


OVERLOADS = []


def overload(limit):
    def register(prepare):
        OVERLOADS.append(Overload(prepare.__name__.replace("_", " "), limit, prepare))
        return prepare

    return register


def answer_to(server, request_id):
    """The tool's result or, for a request that the transport refused, the error in the same shape."""
    try:
        return server.wait(request_id)["structuredContent"]
    except RuntimeError as error:
        return {"ok": False, "error": error.args[0]["message"]}


def run(script, body=None, **arguments):
    return "build", {"script": script, "bodies": [body or {}], **arguments}


def math(*statements, more=()):
    return through("skill=graph.math", *more, *(f"statement[]={statement}" for statement in statements))


def caller(callee, *lines):
    return through("skill=graph.extension", f"extension={callee}", *lines)


def fan_out(callee, *lines):
    return caller(callee, "for_each[]=input.body.items -> model.item", "input[]=input.body.items -> items", *lines)


def deploy(server, graph_id, script):
    server.ok("build", script=script, session=graph_id)
    server.ok("deploy_graph", graph_id=graph_id, session=graph_id)


def write_flow(server, flow_id, *tasks):
    (server.workspace / "flows").mkdir(exist_ok=True)
    head = {"flow": {"id": flow_id, "description": "Test", "ttl": "60s"}, "first.task": tasks[0]["name"]}
    plain = {"process": "no.op", "description": "Test", "input": [], "output": [], "execution": "end"}
    text = json.dumps(head | {"tasks": [plain | task for task in tasks]})
    (server.workspace / "flows" / f"{flow_id}.yml").write_text(text, encoding="utf-8")


def grown(size):
    """Mappings that leave text of at most `size` characters, and more than half of that, in model.s."""
    return ["text(x) -> model.s", *["f:concat(model.s, model.s) -> model.s"] * (size.bit_length() - 1)]


def doubling(name, *step):
    script = mapper("text(xy) -> model.s", *step * 60, "model.s -> output.body")
    OVERLOADS.append(Overload(f"doubling {name}", "state_bytes", lambda *_: run(script)))


doubling("text", "f:concat(model.s, model.s) -> model.s")
doubling("a template", "text({model.s}{model.s}) -> model.s")
doubling("a suffix", "model.s:concat(model.s) -> model.s")
doubling("a list", "model.s -> model.t[0]", "model.s -> model.t[1]", "model.t -> model.s")
doubling("a list by appending", "model.s -> model.s[]")
doubling("a map", "model.s -> model.t.a", "model.s -> model.t.b", "model.t -> model.s")
doubling("bytes", "f:binary(model.s, model.s) -> model.s", "f:text(model.s) -> model.s")
doubling("Base64", *["f:binary(model.s) -> model.s", "f:b64(model.s) -> model.s"] * 3)
doubling("JSON escapes", 'text("{model.s}) -> model.t.a', "f:text(model.t) -> model.s")
doubling("a query", "model.s -> model.t.a", "$.model.t['a','a'] -> model.s")
doubling("map constants", "map(a={model.s}, b={model.s}) -> model.s")
doubling(
    "a setting", "f:setConfig(text(k), model.s) -> model.ok", "map(k) -> model.t", "text({model.t}{model.s}) -> model.s"
)


@overload("state_bytes")
def joining_texts_in_math(server, limits, url):
    joined = " + ".join(["'x'", *["{model.s}"] * 500])
    return run(math(*(f"MAPPING: {line}" for line in grown(limits.state_bytes // 8)), f"COMPUTE: s -> {joined} == 'y'"))


@overload("state_bytes")
def one_text_under_many_keys(server, limits, url):
    return run(mapper(*grown(limits.state_bytes // 8), *(f"model.s -> output.body.k{n}" for n in range(100))))


@overload("state_bytes")
def many_texts_in_one_map_constant(server, limits, url):
    entries = ", ".join(f"k{n}=x{{model.s}}" for n in range(2_000))
    return run(mapper(*grown(limits.state_bytes // 8), f"map({entries}) -> model.t"))


@overload("state_bytes")
def many_texts_as_arguments(server, limits, url):
    arguments = ", ".join(["text(x{model.s})"] * 2_000)
    return run(mapper(*grown(limits.state_bytes // 8), f"f:concat({arguments}) -> model.t"))


@overload("state_bytes")
def many_texts_as_headers(server, limits, url):
    headers = (f"input[]=text(x{{model.s}}) -> header.h{n}" for n in range(2_000))
    growing = (f"input[]={line}" for line in grown(limits.state_bytes // 8))
    return run(through("skill=graph.task", "task=no.op", *growing, *headers))


@overload("state_bytes")
def many_texts_as_dictionary_parameters(server, limits, url):
    growing = (f"input[]={line}" for line in grown(limits.state_bytes // 8))
    sent = "".join(f"input[]=f:concat(model.s, text(x)) -> query.q{n}\n" for n in range(2_000))
    return run(fetcher(f"{url}/small", "GET", *growing).replace("method=GET\n", f"method=GET\n{sent}"))


@overload("state_bytes")
def padded_lists_in_properties(server, limits, url):
    lines = (f"create node n{n}\nrows[{limits.list_padding}]=x" for n in range(2_000))
    return "build", {"script": "\n".join(lines)}


@overload("state_bytes")
def padded_lists_in_seeds(server, limits, url):
    server.ok("build", script=mapper("int(1) -> output.body"))
    seeds = "".join(f"\nint(1) -> model.k{n}[{limits.list_padding}]" for n in range(2_000))
    return "command", {"command": f"instantiate graph{seeds}"}


@overload("state_bytes")
def one_setting_many_times(server, limits, url):
    server.ok("build", script=mapper(*grown(limits.state_bytes // 8), "f:setConfig(text(k), model.s) -> model.ok"))
    server.ok("run", body={})
    return run(through("note=" + "${k}" * 2_000))


@overload("state_bytes")
def one_setting_in_many_nodes(server, limits, url):
    server.ok("build", script=mapper(*grown(limits.state_bytes // 8), "f:setConfig(text(k), model.s) -> model.ok"))
    server.ok("run", body={})
    return run(through() + "".join(f"create node n{n}\nnote=x${{k}}\n" for n in range(limits.nodes // 2)))


@overload("list_padding")
def a_huge_index(server, limits, url):
    return run(mapper("int(1) -> output.body.rows[2000000000]"))


@overload("nesting")
def a_deep_target(server, limits, url):
    return run(mapper(f"int(1) -> output.body.{DEEP}"))


@overload("nesting")
def a_deep_property(server, limits, url):
    return run(through(f"{DEEP}=1"))


@overload("nesting")
def a_deep_seed(server, limits, url):
    server.ok("build", script=mapper("int(1) -> output.body"))
    return "command", {"command": f"instantiate graph\nint(1) -> model.{DEEP}"}


@overload("nesting")
def a_deep_model_key(server, limits, url):
    return run(mapper("int(1) -> output.body"), model={DEEP: 1})


@overload("nesting")
def a_deep_key_to_set(server, limits, url):
    server.ok("create_node", name="a")
    return "update_node", {"name": "a", "set": {DEEP: 1}}


@overload("nesting")
def a_deep_key_in_a_graph_file(server, limits, url):
    nodes = [{"alias": name, "types": ["Step"], "properties": {DEEP: 1}} for name in ("root", "end")]
    return "build", {"graph": {"nodes": nodes}, "bodies": [{}]}


@overload("nesting")
def wrapping_a_value_again_and_again(server, limits, url):
    return run(mapper("int(1) -> model.s", *["model.s -> model.t.a", "model.t -> model.s"] * 300))


@overload("nesting")
def a_deep_body(server, limits, url):
    return run(mapper("input.body -> output.body"), json.loads("[" * 150 + "]" * 150))


@overload("nesting")
def a_deep_body_sent_as_text(server, limits, url):
    return "call_graph", {"graph_id": "example-echo", "body": "[" * 5_000 + "]" * 5_000}


@overload("nesting")
def a_deep_mock(server, limits, url):
    when = '{"a":' * 900 + "1" + "}" * 900
    return run(fetcher(f"{url}/small"), mocks=[f'{{"target": "service", "when": {when}}}'])


@overload("nesting")
def a_deep_expression(server, limits, url):
    return run(math("COMPUTE: s -> " + "(" * 400 + "1" + ")" * 400))


@overload("nesting")
def a_deep_response(server, limits, url):
    return run(fetcher(f"{url}/deep"))


@overload("expression_bytes")
def a_long_expression(server, limits, url):
    return run(math("COMPUTE: s -> 1" + "+1" * limits.expression_bytes))


@overload("script_bytes")
def a_long_script(server, limits, url):
    return "build", {"script": "#" * (limits.script_bytes + 1)}


@overload("nodes")
def too_many_nodes(server, limits, url):
    return "build", {"script": "".join(f"create node n{n}\n" for n in range(limits.script_bytes // 20))}


@overload("connections")
def too_many_connections(server, limits, url):
    names = [f"n{n}" for n in range(int((limits.script_bytes // 30) ** 0.5))]
    links = (f"connect {a} to {b} with t\n" for a in names for b in names if a != b)
    return "build", {"script": "".join(f"create node {name}\n" for name in names) + "".join(links)}


@overload("node_lines")
def too_many_mappings_in_a_node(server, limits, url):
    return run(mapper(*["int(1) -> model.n"] * (limits.node_lines + 1)))


@overload("node_lines")
def too_many_variables_in_a_line(server, limits, url):
    return run(mapper("text(" + "{a}" * (limits.script_bytes // 4) + ") -> model.s"))


@overload("graph_lines")
def one_module_executed_everywhere(server, limits, url):
    module = math(*["COMPUTE: n -> 1"] * (limits.node_lines // 2))
    users = (f"create node n{n}\nskill=graph.math\nstatement[]=EXECUTE: work\n" for n in range(limits.nodes // 2))
    return run(module + "".join(users))


@overload("graph_lines")
def one_formula_pasted_everywhere(server, limits, url):
    uses = "skill=graph.math\nstatement[]=COMPUTE: n -> {work.rule}"
    users = (f"create node n{n}\n{uses}\n" for n in range(limits.nodes // 2))
    return run(through("rule=1" + "+1" * 9_000) + "".join(users))


@overload("mocks")
def too_many_mocks(server, limits, url):
    return run(fetcher(f"{url}/small"), mocks=[{"target": "service"}] * (limits.mocks + 1))


@overload("branches")
def joins_that_multiply_their_branches(server, limits, url):
    layers = [["root"], *([f"j{layer}{side}" for side in "abc"] for layer in range(20)), ["end"]]
    joins = "".join(f"create node {name}\nskill=graph.join\n" for layer in layers[1:-1] for name in layer)
    links = (f"connect {a} to {b} with then\n" for above, below in pairwise(layers) for a in above for b in below)
    return run("create node root\ncreate node end\n" + joins + "".join(links))


@overload("request_bytes")
def a_large_request(server, limits, url):
    return "call_graph", {"graph_id": "example-echo", "body": {"text": "x" * limits.request_bytes}}


@overload("state_bytes")
def a_body_of_tiny_items(server, limits, url):
    return "call_graph", {"graph_id": "example-echo", "body": [[]] * (limits.state_bytes // ITEM_BYTES + 1)}


@overload("bodies")
def too_many_bodies(server, limits, url):
    return "build", {"script": mapper("int(1) -> output.body"), "bodies": [{}] * 10_000}


@overload("loop_items")
def too_many_items(server, limits, url):
    script = math("COMPUTE: s -> 1", more=["for_each[]=input.body.items -> model.item"])
    return run(script, {"items": [0] * (limits.loop_items + 1)})


@overload("query_steps")
def a_query_that_blows_up(server, limits, url):
    body = json.loads('{"a":' * 60 + "1" + "}" * 60)
    return run(mapper("$..*..*..*..*..*..*..* -> output.body"), body)


@overload("query_steps")
def many_queries_in_a_line(server, limits, url):
    body = json.loads('{"a":' * 20 + "1" + "}" * 20)
    return run(mapper("text(" + "{$..*..*..none}" * 1_000 + ") -> output.body"), body)


@overload("call_depth")
def a_graph_that_calls_itself(server, limits, url):
    deploy(server, "again", caller("again", "input[]=int(1) -> n"))
    return "call_graph", {"graph_id": "again"}


@overload("nested_calls")
def a_graph_that_fans_out_to_itself(server, limits, url):
    deploy(server, "fan", fan_out("fan", "concurrency=30"))
    return "call_graph", {"graph_id": "fan", "body": {"items": [0] * 10}}


@overload("call_depth")
def a_flow_that_calls_itself(server, limits, url):
    write_flow(server, "again", {"name": "call", "process": "flow://again"})
    return run(caller("flow://again", "input[]=int(1) -> n"))


@overload("run_bytes")
def many_large_sub_graphs_at_once(server, limits, url):
    deploy(server, "large", math(*(f"MAPPING: {line}" for line in grown(limits.state_bytes // 2)), "DELAY: 20000"))
    deploy(server, "fan", fan_out("large", "concurrency=30"))
    return run(fan_out("fan", "concurrency=30"), {"items": [0] * 30})


@overload("run_bytes")
def many_large_flows_that_have_answered(server, limits, url):
    answer = {"name": "answer", "input": grown(limits.state_bytes // 2), "execution": "response", "next": ["wait"]}
    write_flow(server, "large", answer, {"name": "wait", "delay": 20_000})
    return run(caller("flow://large", "for_each[]=input.body -> model.item", "input[]=model.item -> n"), [0] * 900)


@overload("delay_ms")
def a_long_delay(server, limits, url):
    return run(math(f"DELAY: {limits.delay_ms + 1}"))


@overload("delay_ms")
def a_long_delay_in_a_mock(server, limits, url):
    return run(fetcher(f"{url}/small"), mocks=[{"target": "service", "delay_ms": limits.delay_ms + 1}])


@overload("ttl_ms")
def a_long_ttl(server, limits, url):
    return run(mapper("int(1) -> output.body"), model={"ttl": 2**62})


@overload("ttl_ms")
def a_long_ttl_header(server, limits, url):
    return "call_graph", {"graph_id": "example-echo", "headers": {"x-ttl": "9" * 18}}


@overload("response_bytes")
def an_endless_response(server, limits, url):
    return run(fetcher(f"{url}/endless"))


@overload("response_bytes")
def a_compression_bomb(server, limits, url):
    return run(fetcher(f"{url}/bomb"))


@overload("file_bytes")
def a_large_file(server, limits, url):
    with (server.workspace / "large.bin").open("wb") as file:
        file.truncate(limits.file_bytes + 1)
    return run(mapper("file(large.bin) -> model.s"))


@overload("yaml_nodes")
def yaml_aliases(server, limits, url):
    lines = ["a0: &a0 [x, x]", *(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(60))]
    (server.workspace / "api.yaml").write_text("\n".join(lines), encoding="utf-8")
    return "import_openapi", {"source": "api.yaml"}
