"""Every clause of every rule, on a faulty graph; and the correct graphs that look most like them."""

import pytest

from tests.checks.drafts import check_commands, serious, sketch, with_replacement

OUT = "input.body.x -> output.body.x"
ASK = "IF: {input.body.n} > 1"
CALL = "task=no.op"
COUNT = "MAPPING: f:defaultValue(model.n, int(0)) -> model.n ; MAPPING: f:increment(model.n) -> model.n"
UNSEEDED = "MAPPING: f:increment(model.n) -> model.n"
RETRY = "IF: {model.n} > 2 ? end : next ; RESET: a, h ; NEXT: a"
SUSPEND = "skill=graph.suspend ; task=v1.redis.persist.model ; ttl=1h"
RESUME = "skill=graph.resume ; task=v1.redis.retrieve.model"
SUM = "for_each[]=input.body.l -> model.x"


def one(lines, **others):
    return sketch("root>a>end", a=lines, **others)


def fetch(a="input[]=input.body.id -> id", d="input[]=id", p="input[]=id -> path_parameter.id", url="/{id}", **others):
    provider = f"url=https://shop.example.com{url} ; method=GET ; {p}"
    return one(f"dictionary[]=d ; {a}", d=f"provider=p ; {d} ; output[]=response.v -> result.v", p=provider, **others)


# code, node, graph, and a piece of the replacement or else of the fix
FAULTY = [
    ("unknown-node", "a", one("DELAY: 0 ; NEXT: to-end"), "NEXT: end"),
    ("unknown-node", "a", one("DELAY: 0 ; NEXT: NEXT"), "NEXT: next"),
    ("unknown-node", "a", one("RESET: A"), "RESET: a"),
    ("unknown-node", "a", one("RESET: model.n"), "model.none"),
    ("unknown-node", "a", one("EXECUTE: formulas", formula="COMPUTE: x -> 1"), "EXECUTE: formula"),
    ("unknown-node", "a", one("dictionary[]=nowhere"), "Create it"),
    ("unknown-node", "a", one(f"{ASK} ? .sink : next"), "Only NEXT"),
    ("unknown-skill", "a", one("skill=graph.Join"), "skill=graph.join"),
    ("missing-skill", "a", one("skill= ; COMPUTE: x -> 1"), "skill=graph.math"),
    ("unknown-skill", "a", one(f"skill=resume ; {CALL}"), "skill=graph.resume"),
    ("missing-skill", "a", one(f"skill= ; {CALL} ; output[]=result -> output.body"), "skill=graph.task"),
    ("bad-target", "note", one(OUT, note="skill= ; int(1) -> model.cid"), "model.my_cid"),
    ("missing-property", "a", one("skill=graph.data.mapper"), "mapping[]="),
    ("missing-property", "a", one(f"mapping={OUT}"), f"mapping[]={OUT}"),
    ("missing-property", "a", one("skill=graph.math"), "statement[]="),
    ("missing-property", "a", one("skill=graph.task"), "task="),
    ("missing-property", "a", one("skill=graph.api.fetcher"), "dictionary[]="),
    ("missing-property", "a", one("extension=child"), "input[]="),
    ("missing-property", "a", one(f"{CALL} ; output=result -> output.body"), "output[]=result"),
    ("missing-property", "d", one("dictionary[]=d", d="note=x"), "provider="),
    ("missing-property", "p", one("dictionary[]=p", p="url=https://a.example ; method=GET"), "Dictionary"),
    ("missing-property", "p", one("dictionary[]=d", d="provider=p", p="method=GET"), "url="),
    ("missing-property", "p", fetch(p="method=get", url=""), "method=GET"),
    ("missing-property", "p", fetch(p="url=${no.host}/x"), "[config]"),
    ("ignored-property", "a", one("COMPUTE: x -> 1 ; exception=end"), "Only a call"),
    ("ignored-property", "a", one(f"{OUT} ; {SUM}"), "graph.math"),
    ("ignored-property", "a", one(f"{CALL} ; ouptut[]=result -> output.body"), "output[]=result"),
    ("ignored-property", "a", one(f"{CALL} ; foreach[]=input.body.l -> model.x"), "for_each[]="),
    ("unknown-callee", "a", one("extension=flow://child ; input[]=int(1) -> n"), "extension=child"),
    ("unknown-callee", "a", one("extension=relay ; input[]=int(1) -> n"), "extension=flow://relay"),
    ("bad-suspend", "a", one(f"{CALL} ; ttl=500ms"), "ttl=10s"),
    ("bad-suspend", "a", sketch("root>a>suspend>end", a=OUT, suspend=SUSPEND), "Also connect"),
    ("starved-join", "j", sketch("root>a>b>j>end a>c>j", a=f"{ASK} ? b : c", j="join"), "plain node"),
    (
        "starved-join",
        "j",
        sketch("root>g>a>b>j>end a>c>j", g=f"{ASK} ? end : next", a="IF: {input.body.m} ? b : c", j="join"),
        "plain node",
    ),
    (
        "starved-join",
        "j",
        sketch("root>a>j>k>end root>b>j root>k h>j", a=f"{CALL} ; exception=h", j="join", k="join"),
        "",
    ),
    (
        "end-unreachable",
        "a",
        sketch("root>a root>i>d root>prices", a=OUT, i="island", prices="fee=5"),
        "connect a to end",
    ),
    ("end-unreachable", "i", sketch("root>a>i>end", a=OUT, i="island"), "island"),
    ("dead-end", "a", sketch("root>a", a=f"{ASK} ? end : next"), "connect a to end"),
    (
        "dead-end",
        "c",
        sketch("root>a>b>end", a=f"{ASK} ? end : next", b=f"{ASK} ? c : next", c=OUT),
        "connect c to end",
    ),
    (
        "dead-end",
        "quit",
        sketch(
            "root>a>end",
            a=f"{CALL} ; exception=h",
            h=f"{COUNT} ; IF: {{model.n}} > 2 ? quit : next ; RESET: a, h ; NEXT: a",
            quit=OUT,
        ),
        "connect quit to end",
    ),
    ("unreachable-node", "b", sketch("root>end c>d>end b>c", b=OUT, c=OUT, d=OUT), "Connect"),
    ("next-fans-out", "a", sketch("root>a>end a>h>end", a=f"{CALL} ; exception=h"), "delete connection a and h"),
    ("missing-join", "end", sketch("root>a>end root>end", a=CALL), "graph.join"),
    ("missing-join", "m", sketch("root>a>j>m>end root>b>j j>c>m", j="join"), "graph.join"),
    (
        "parallel-write",
        "b",
        sketch(
            "root>a>j>end root>b>j",
            a="int(1) -> model.v",
            b="int(2) -> model.v",
            j="join",
            end="model.v -> output.body",
        ),
        "model.v[]",
    ),
    ("missing-reset", "a", sketch("root>a>end", a=f"{COUNT} ; IF: {{model.n}} < 3 ? a : next"), "RESET: a"),
    (
        "missing-reset",
        "p",
        sketch("root>p>a>end", a=f"{COUNT} ; RESET: a ; IF: {{model.n}} < 3 ? p : next"),
        "RESET: a, p",
    ),
    (
        "missing-reset",
        "h",
        one(
            f"{CALL} ; exception=h",
            h=f"{COUNT} ; IF: {{model.n}} > 2 ? end : next ; RESET: {{error.source}} ; NEXT: {{error.source}}",
        ),
        "RESET: {error.source}, h",
    ),
    (
        "unbounded-loop",
        "h",
        one(f"{CALL} ; exception=h", h="IF: {a.status} == 401 ? end : next ; RESET: a, h ; NEXT: a"),
        "Count",
    ),
    ("incomplete-if", "a", one(f"statement[]={ASK} ; THEN: end ; ELSE: next"), "three lines"),
    ("incomplete-if", "a", one(f"statement[]={ASK} THEN: end ELSE: next"), "\nTHEN: end\nELSE: next"),
    ("bad-statement", "a", one(f"MAPPING: {OUT} ; NEXT: end"), "graph.data.mapper"),
    ("bad-statement", "a", one("SET: x -> 1"), "COMPUTE"),
    ("bad-statement", "a", one("EXECUTE: m", m="EXECUTE: n", n="COMPUTE: x -> 1"), "every EXECUTE"),
    ("dead-statement", "a", one(f"{ASK} ? end : end ; RESET: a ; DELAY: 1"), "above"),
    ("reset-order", "a", one("COMPUTE: x -> 1 ; RESET: a ; MAPPING: a.result.x -> output.body"), "before the RESET"),
    ("bad-expression", "a", one("COMPUTE: x -> ${input.body.n} + 1"), "-> {input.body.n} + 1"),
    ("bad-expression", "a", one("IF: ${input.body.n} ? end : next"), "IF: {input.body.n}"),
    ("bad-expression", "a", one("COMPUTE: x -> {input.body.n} + int(1)"), "bare"),
    ("bad-expression", "a", one("IF: {input.body.s} = 'a = b' or {input.body.t} ? end : next"), "== 'a = b' || {"),
    ("bad-expression", "a", one("COMPUTE: x -> {input.body.n} ? 'a' : 'b'"), "f:ternary"),
    ("bad-expression", "a", one("COMPUTE: x -> round({input.body.n}, 2)"), "round(x * 100)"),
    ("bad-expression", "a", one("COMPUTE: x -> {rules.f}", rules="f=2 +"), "Put a number"),
    ("missing-braces", "a", one("IF: {input.body.s} == gold ? end : next"), "'gold'"),
    ("missing-braces", "a", one("COMPUTE: x -> input.body.m * input.body.n"), "{input.body.m} * {input.body.n}"),
    ("compute-is-boolean", "a", one("COMPUTE: x -> 1 + ({input.body.a} && {input.body.b})"), "COMPUTE: test"),
    ("accumulator-reset", "a", one(f"{SUM} ; COMPUTE: t -> 0 ; COMPUTE: t -> {{a.result.t}} + {{model.x}}"), "BEGIN"),
    (
        "accumulator-reset",
        "a",
        one(f"MAPPING: int(0) -> model.n ; {COUNT} ; RESET: a ; IF: {{model.n}} < 3 ? a : next"),
        "before the loop",
    ),
    ("execute-case", "a", one("EXECUTE: m ; MAPPING: f:isNull(input.body.x) -> model.x", m="DELAY: 0"), "Move"),
    ("execute-case", "a", one("EXECUTE: m ; COMPUTE: x -> PI", m="DELAY: 0"), "Move"),
    ("text-comparison", "a", one('IF: "{input.body.s}" == "plum" ? end : next'), 'IF: {input.body.s} == "plum"'),
    ("text-comparison", "a", one("IF: {rules.on} && {input.body.b} ? end : next", rules="on=false"), "COMPUTE"),
    ("text-comparison", "a", one("IF: {rules.n} * 2 > 5 ? end : next", rules="n=3"), "COMPUTE"),
    ("ignored-target-text", "a", one("DELAY: 0 ; NEXT: end, root"), "one node"),
    ("bad-mapping", "a", one(f"{CALL} ; output[]={OUT}"), "mapper"),
    ("bad-mapping", "a", one("$.input.body.l[?(@.a >)] -> output.body"), ""),
    ("bad-mapping", "d", fetch(d="input[]=id ; output[]=result.k -> result.k"), "response.k -> result.k"),
    (
        "braces-in-mapping",
        "a",
        one("f:add({input.body.a}, {input.body.b}) -> output.body"),
        "add(input.body.a, input.body.b)",
    ),
    ("braces-in-mapping", "a", one("int(1) -> output.body.{input.body.k}"), "Remove"),
    ("bad-target", "a", one("int(1) -> input.body.n"), "model.KEY"),
    ("bad-target", "a", one("int(1) -> model.ttl"), "model.my_ttl"),
    ("bad-target", "a", one("int(1) -> output"), "-> output.body"),
    ("bad-target", "a", one("int(1) -> output.body.l[model.i]"), "index"),
    ("bad-target", "a", one(f"{CALL} ; output[]=result -> result.x"), "model.KEY"),
    ("bad-target", "a", one("for_each[]=input.body.l -> item ; DELAY: 0"), "-> model.item"),
    ("bad-constant", "a", one("number(7) -> output.body"), "int(7)"),
    ("bad-constant", "a", one("String(a) -> output.body"), "text(a)"),
    ("bad-constant", "a", one("length(input.body.l) -> output.body"), "f:length(input.body.l)"),
    ("bad-constant", "a", one("int(abc) -> output.body"), "int(7)"),
    ("bad-constant", "a", one("f:add(input.body.n, int(0.5)) -> output.body"), "double(0.5)"),
    ("bad-constant", "a", one("int(3000000000) -> output.body"), "long(3000000000)"),
    ("bad-constant", "a", one("double(1,5) -> output.body"), "double(2.5)"),
    ("bad-constant", "a", one("text(model.cid) -> output.body"), "=model.cid ->"),
    ("bad-constant", "a", one("text(Dear ${input.body.name}) -> output.body"), "Dear {input.body.name}"),
    ("bad-constant", "a", one("DELAY: 2s"), "DELAY: 2000"),
    ("unknown-plugin", "a", one("DELAY: 0 ; MAPPING: f:uuid -> output.body"), "f:uuid()"),
    ("plugin-arguments", "a", one(f"{CALL} ; input[]=f:concat(input.body.s) -> s"), "f:concat(a, b"),
    ("bad-source", "a", one("f:add(input.body.n, 1) -> output.body"), "input.body.n, int(1))"),
    ("bad-source", "a", one("0.5 -> output.body"), "double(0.5)"),
    ("bad-source", "a", one("true -> output.body"), "boolean(true)"),
    ("bad-source", "a", one("input.body.a*2 -> output.body"), "f:multiply(input.body.a, int(2))"),
    ("bad-source", "a", one("input.headers.host -> output.body"), "input.header.host"),
    ("bad-source", "a", one("$.body.l[0] -> output.body"), "$.input.body.l[0]"),
    ("bad-source", "a", one("input.body.l[*].sku -> output.body"), "$.PATH[*]"),
    ("bad-source", "a", one("error.status -> output.body"), "error.code"),
    ("bad-source", "a", one("COMPUTE: x -> 1 ; COMPUTE: y -> {x} + 1"), "{a.result.x} + 1"),
    ("bad-source", "a", one("COMPUTE: x -> {input.n}"), "{input.body.n}"),
    ("bad-source", "a", one(f"{CALL} ; output[]=f:length(result.l) -> output.body"), "f:length(a.result.l)"),
    ("bad-source", "p", fetch(p="input[]=f:text(id) -> path_parameter.id"), "fetcher"),
    ("unwritten-read", "a", one("int(1) -> model.total ; model.totl -> output.body"), "model.total ->"),
    ("unwritten-read", "a", one("text(n={model.n}) -> output.body"), "Write it"),
    ("unwritten-read", "a", one("$.model.rows[0] -> output.body"), "Write it"),
    ("unwritten-read", "a", fetch(a="input[]=int(1) -> id ; output[]=result.w -> output.body"), "Write it"),
    ("unwritten-read", "end", one(CALL, end="a.body -> output.body"), "a.result.body"),
    ("unwritten-read", "end", one("COMPUTE: x -> 1", end="model.x -> output.body"), "a.result.x"),
    ("read-too-early", "a", one("f:increment(model.n) -> model.n"), "f:defaultValue"),
    ("read-too-early", "a", sketch("root>a>b>end", a="b.result -> output.body", b=CALL), "Run b before a"),
    ("read-too-early", "a", one(f"{CALL} ; input[]=model.v -> v ; output[]=result -> model.v"), "Move"),
    ("read-too-early", "a", one(f"{SUM} ; MAPPING: model.x -> output.body ; BEGIN ; DELAY: 0"), "Move"),
    ("read-too-early", "a", one(f"{UNSEEDED} ; RESET: a ; IF: {{model.n}} < 3 ? a : next"), "f:defaultValue"),
    ("read-too-early", "h", one(f"{CALL} ; exception=h", h=f"{UNSEEDED} ; {RETRY}"), "before the loop"),
    ("read-too-early", "h", one(f"{CALL} ; exception=h", h=f"{RETRY} ; MAPPING: input.body.n -> model.n"), "loop"),
    ("bad-source", "a", one("error.node -> output.body"), "error.source"),
    ("lost-output", "a", one("text(a) -> output.headers.x"), "output.header.x"),
    ("lost-output", "a", one("int(1) -> output.body.u.n ; input.body -> output.body.u"), "Move"),
    ("undeclared-parameter", "p", fetch(p="input[]=ids -> path_parameter.id"), "input[]=id ->"),
    ("unfilled-placeholder", "p", fetch(url="/{id}?q={q}"), "query.NAME"),
    ("misplaced-input", "p", fetch(p="input[]=id -> params.id", url=""), "query.id"),
    ("misplaced-input", "a", one("task=async.http.request ; input[]=text(a) -> header.accept"), "headers.accept"),
    ("secret-literal", "a", one(f"{CALL} ; input[]=text(Bearer abcdefgh) -> headers.Authorization"), "Bearer ${A_"),
]

CORRECT = {
    "a counter seeded before its loop": sketch(
        "root>s>a>end", s="int(0) -> model.n", a=f"{UNSEEDED} ; RESET: a ; IF: {{model.n}} < 3 ? a : next"
    ),
    "a counter seeded by the arm that the first pass takes": sketch(
        "root>a>end s>a",
        a=f'RESET: a, s ; IF: "{{model.n}}" == "null" ? s : next ; {UNSEEDED} ; IF: {{model.n}} < 3 ? a : next',
        s="int(0) -> model.n",
    ),
    "a last value that the first pass lacks": one(
        f"MAPPING: model.n -> output.body.last ; {COUNT} ; RESET: a ; IF: {{model.n}} < 3 ? a : next"
    ),
    "two retry loops in a row": sketch(
        "root>a>m>b>end",
        a=f"{CALL} ; exception=g",
        b=f"{CALL} ; exception=h",
        g=f"{COUNT} ; IF: {{model.n}} > 2 ? end : next ; RESET: {{error.source}}, g ; NEXT: {{error.source}}",
        h=f"{COUNT} ; IF: {{model.n}} > 5 ? end : next ; RESET: {{error.source}}, h ; NEXT: {{error.source}}",
    ),
    "one handler for two calls": sketch(
        "root>a>m>b>end",
        a=f"{CALL} ; exception=h",
        b=f"{CALL} ; exception=h",
        h=f"{COUNT} ; IF: {{model.n}} > 2 ? end : next ; RESET: {{error.source}}, h ; NEXT: {{error.source}}",
    ),
    "a retry inside a branch of a join": sketch(
        "root>a>j>end root>b>j",
        a=f"{CALL} ; exception=h",
        j="join",
        h=f"{COUNT} ; IF: {{model.n}} > 2 ? end : next ; RESET: a, h ; NEXT: a",
    ),
    "a fork and join inside a loop": sketch(
        "root>f>a>j>c>end f>b>j", j="join", c=f"{COUNT} ; RESET: f, a, b, c ; IF: {{model.n}} < 3 ? f : next"
    ),
    "a loop that starts a side branch as it goes round": sketch(
        "root>c>a>c c>note", c=f"{COUNT} ; RESET: c, a ; IF: {{model.n}} > 3 ? end : next", note=CALL
    ),
    "paging by the call's own result": sketch(
        "root>a>c>end",
        a=f"{CALL} ; input[]=f:defaultValue(model.page, int(0)) -> page ; output[]=result.next -> model.page",
        c="RESET: a, c ; IF: {input.body.all} ? a : next",
    ),
    "a loop that suspends": sketch(
        "root>r>a>c>end a>suspend>end", r=RESUME, a=OUT, c=f"{ASK} ? a : next", suspend=SUSPEND
    ),
    "a side branch that ends by itself": sketch("root>a>end root>log", a=OUT, log=f"{CALL} ; exception=.sink"),
    "alternatives that write one key": sketch("root>a b>end c>end", a=f"{ASK} ? b : c", b=OUT, c=OUT),
    "a key that one alternative writes and the other reads": sketch(
        "root>a b>end c>end", a=f"{ASK} ? b : c", b="int(1) -> model.v", c="model.v -> output.body"
    ),
    "branches that stage the same key": sketch(
        "root>a>j>end root>b>j",
        a=f"{CALL} ; input[]=int(1) -> model.v ; input[]=text({{model.v}}) -> v",
        b=f"{CALL} ; input[]=int(2) -> model.v ; input[]=text({{model.v}}) -> v",
        j="join",
    ),
    "a jump to a node that the data names": sketch(
        "root>a b>end", a="DELAY: 0 ; NEXT: {input.body.to}", b="model.v -> output.body", c="int(1) -> model.v"
    ),
    "a handler that carries on": one(f"{CALL} ; exception=next"),
    "a loop's markers in an executed node": one(f"{SUM} ; EXECUTE: m", m="BEGIN ; COMPUTE: x -> {model.x} ; END"),
    "statements after a loop that may be empty": one(f"{SUM} ; BEGIN ; {ASK} ? end : end ; END ; DELAY: 1"),
    "a value from the pass before": one(
        f'{SUM} ; COMPUTE: s -> "{{model.last}}" == "null" ; MAPPING: model.x -> model.last'
    ),
    "a result computed again after a reset": one("RESET: a ; COMPUTE: x -> 1 ; MAPPING: a.result.x -> output.body"),
    "a choice between booleans": one("COMPUTE: x -> {input.body.n} > 1 ? true : {input.body.m} < 2"),
    "settings in expressions": one("COMPUTE: x -> ${rate} * ${other:3}"),
    "formulas in properties": one("COMPUTE: x -> {rules.f} {rules.op} 2", rules="f=1 + 2 ; op=*"),
    "a property compared as text": one("IF: {rules.zip} == '1000' ? end : next", rules="zip=1000"),
    "capitals that do not matter to EXECUTE": sketch("root>a B>end", a=f"EXECUTE: M ; {ASK} ? B : End", M="DELAY: 0"),
    "keys with spaces, hyphens and digits": one("input.body.first name -> model.a ; input.header.x-id-2 -> model.b"),
    "dynamic and queried paths": one("int(0) -> model.i ; input.body.l[{model.i}] -> model.a ; $..price -> model.b"),
    "whole namespaces and engine keys": one("input -> model.a ; model -> output.body ; model.none -> output.header"),
    "a parent that is built from its own keys": one(f"{OUT} ; output.body.x -> output.body"),
    "a data node typed Provider": [
        *one("clinic.city -> output.body"),
        "create node clinic\nwith type Provider\ncity=Oslo",
    ],
    "a Provider that reads the state": fetch(p="input[]=model.cid -> header.x-id ; input[]=input.body -> body", url=""),
    "a default and a nested parameter": fetch(
        a="input[]=int(1) -> who.id", d="input[]=who ; input[]=n:10", p="input[]=who.id -> query.id", url=""
    ),
    "a configured host and credential": fetch(p="url=${crm.host}/x ; input[]=text(${TOKEN}) -> header.x-token"),
    "a whole body to a flow": one("extension=flow://relay ; input[]=input.body -> *"),
    "a silenced warning": one("int(1) -> output.extra ; ignore[]=lost-output"),
    "silenced warnings in one line": one("5 -> model.x ; int(1) -> output.extra ; ignore=bad-source, lost-output"),
}
each_fault = pytest.mark.parametrize(("code", "node", "commands", "advice"), FAULTY, ids=[f[0] for f in FAULTY])


@each_fault
def test_a_fault_gives_one_finding_with_its_way_out(code, node, commands, advice):
    findings = check_commands(commands)
    assert serious(findings) == [(code, node)]
    assert advice in (findings[0].replacement or findings[0].fix)


def test_each_suggested_line_removes_its_finding():
    mendable = [(commands, found) for _, _, commands, _ in FAULTY if (found := check_commands(commands)[0]).replacement]
    assert len(mendable) > 40
    for commands, finding in mendable:
        assert (finding.code, finding.node) not in serious(check_commands(with_replacement(commands, finding)))


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_graph_gets_no_error_or_warning(name):
    assert serious(check_commands(CORRECT[name])) == []


@pytest.mark.parametrize(
    ("source", "is_wrong"), [("f:defaultValue(input.body.a, int(0))", True), ("input.body.netPrice", False)]
)
def test_lost_capitals_say_when_they_leave_a_wrong_line(source, is_wrong):
    (finding,) = check_commands(one(f"EXECUTE: m ; MAPPING: {source} -> output.body", m="COMPUTE: x -> 1"))[:1]
    assert (finding.code, "In lower case the line is wrong" in finding.message) == ("execute-case", is_wrong)
