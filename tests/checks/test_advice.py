"""An agent obeys a fix without thinking, so each must be the right one, and one mistake must not read as several."""

from dataclasses import replace

import pytest

from tests.checks.drafts import ENVIRONMENT, check_commands, serious, sketch, with_replacement
from tests.checks.test_rules import ASK, CALL, COUNT, OUT, RESUME, SUM, SUSPEND, fetch, one

AGAIN = "IF: {model.n} < 3"
RETRY = f"{COUNT} ; IF: {{model.n}} > 2 ? end : next ; RESET: a, h ; NEXT: a"


def while_loop(reset):
    return sketch(
        "root>c b>t c>end",
        root="purpose=x ; int(0) -> model.n",
        c=f"{AGAIN} ? b : next",
        b="f:increment(model.n) -> model.n",
        t=f"{reset} ; NEXT: c",
    )


def only(commands, environment=ENVIRONMENT):
    (finding,) = (
        finding
        for finding in check_commands(commands, environment)
        if finding.code not in ("orphan-node", "dialect-differs")
    )
    return finding


# a faulty graph, and the line that mends all of it
MENDED = [
    (one("int(201) -> output.statusCode"), "mapping[]=int(201) -> output.status"),
    (one("input.body.x -> x", end="model.x -> output.body"), "mapping[]=input.body.x -> model.x"),
    (one(f"{CALL} ; output[]=total -> output.body"), "output[]=result.total -> output.body"),
    (one(f"{CALL} ; output[]=status -> output.body"), "output[]=a.status -> output.body"),
    (one("DELAY: input.body.ms"), "statement[]=DELAY: {input.body.ms}"),
    (
        one(f"{CALL} ; exception=h", h=RETRY.replace("NEXT: a", "NEXT: error.source")),
        "statement[]=NEXT: {error.source}",
    ),
    (sketch("root>b>a", a=f"{COUNT} ; RESET: b, a ; {AGAIN} ? b : next"), "connect a to end with done"),
    (one("task=async.http"), "task=async.http.request"),
    (sketch("root>a>m>end root>b>m"), "skill=graph.join"),
    (fetch(a="input[]=int(1) -> id ; output[]=result.V -> output.body"), "output[]=result.v -> output.body"),
    (fetch(a="for_each[]=input.body.ids -> model.id"), "input[]=model.id -> id"),
    (fetch(a="inputs[]=input.body.key -> id"), "input[]=input.body.key -> id"),
    (one(f"{CALL} ; outputs[]=result -> model.r", end="model.r -> output.body"), "output[]=result -> model.r"),
    (one("foreach[]=input.body.l -> model.x ; BEGIN ; COMPUTE: y -> {model.x} ; END"), SUM),
    (one("for_each[]=input.body.l -> x ; COMPUTE: y -> {model.x.n}"), SUM),
    (
        sketch("root>r>a>end a>suspend>end", r=RESUME, suspend=SUSPEND.replace("persist", "save")),
        "task=v1.redis.persist.model",
    ),
]

# code, node, graph, and a piece of the fix. No one line is sure to be right.
ADVISED = [
    (
        "dead-end",
        "b",
        sketch(
            "root>a c>r>end",
            a=f"{ASK} ? b : c",
            b="int(1) -> model.v",
            c="int(2) -> model.v",
            r="model.v -> output.body",
        ),
        "Connect b to r",
    ),
    ("dead-end", "h", one(f"{CALL} ; exception=h", h=RETRY.removesuffix(" ; NEXT: a")), "NEXT: a"),
    ("misplaced-input", "p", fetch(p="input[]=text(abcdefgh) -> headers.x-token", url=""), "header.x-token"),
    (
        "undeclared-parameter",
        "a",
        fetch(a="input[]=text(fr) -> locale", d="input[]=lang:en", p="input[]=lang -> query.lang", url=""),
        "declared (lang)",
    ),
    ("starved-join", "j", sketch("root>j>end a>b>j", j="join"), "starts the branches to a,"),
    ("missing-reset", "c", while_loop("DELAY: 0"), "RESET: c, b, t"),
    (
        "unreachable-node",
        "q",
        sketch("root>a>end root>i>h>q>end", a=f"{CALL} ; exception=h", i="island", h=RETRY, q=OUT),
        "of h",
    ),
    ("dead-statement", "a", one(f"EXECUTE: m ; MAPPING: {OUT}", m=f"{ASK} ? end : end"), "above the EXECUTE"),
    ("bad-statement", "a", one("EXECUTE: m", m="skill= ; COMPUTE: x -> 1"), "skill=graph.math"),
    ("bad-expression", "a", one("COMPUTE: x -> parseInt({input.body.n})"), "floor(x)"),
    ("bad-expression", "a", one("COMPUTE: x -> f:length(input.body.l)"), "Plugins do not run"),
    ("bad-expression", "a", one("COMPUTE: x -> '{input.body.n}' * 2"), "remove the quotes"),
    ("bad-expression", "a", one("IF: {input.body.s} == text(1) ? end : next"), "in quotes"),
    ("unwritten-read", "end", one("int(1) -> model.sum", end="model.total -> output.body"), "model has sum"),
    ("read-too-early", "p", fetch(p="input[]=model.t -> query.t", url="", end="int(1) -> model.t"), "from end"),
    (
        "parallel-write",
        "b",
        sketch(
            "root>a>j>end root>b>j",
            a=f"DELAY: 0 ; {COUNT}",
            b=f"DELAY: 0 ; {COUNT}",
            j="join",
            end="model.n -> output.body",
        ),
        "after the join",
    ),
    (
        "parallel-write",
        "b",
        sketch("root>a>j>end root>b>j", a="EXECUTE: m", b="EXECUTE: m", m=f"DELAY: 0 ; MAPPING: {OUT}", j="join"),
        "key of its own",
    ),
    (
        "accumulator-reset",
        "s",
        sketch(
            "root>s>b>c>end",
            s="int(0) -> model.n",
            b="f:increment(model.n) -> model.n",
            c=f"RESET: s, b, c ; {AGAIN} ? s : next",
        ),
        "before the loop",
    ),
]

CORRECT = {
    "a loop whose side branch has a handler": sketch(
        "root>c>a>c c>note",
        c=f"{COUNT} ; RESET: c, a ; IF: {{model.n}} > 3 ? end : next",
        note=f"{CALL} ; exception=log",
        log=OUT,
    ),
    "an inner loop seeded by the outer one": sketch(
        "root>s>b>c>d>end",
        s="int(0) -> model.i",
        b="f:increment(model.i) -> model.i",
        c="RESET: b, c ; IF: {model.i} < 2 ? b : next",
        d=f"{COUNT} ; RESET: s, d ; {AGAIN} ? s : next",
    ),
    "a sum that each pass works out anew": sketch(
        "root>s>b>c>end",
        s="int(0) -> model.t",
        b=f"{SUM} ; DELAY: 0 ; MAPPING: f:add(model.t, model.x) -> model.t",
        c=f"{COUNT} ; RESET: s, b, c ; {AGAIN} ? s : next",
    ),
}


@pytest.mark.parametrize(("commands", "line"), MENDED, ids=[line for _, line in MENDED])
def test_the_suggested_line_mends_the_whole_graph(commands, line):
    finding = only(commands)
    assert finding.replacement == line
    assert serious(check_commands(with_replacement(commands, finding))) == []


@pytest.mark.parametrize(("code", "node", "commands", "advice"), ADVISED, ids=[case[0] for case in ADVISED])
def test_where_no_line_is_sure_the_fix_says_what_to_do(code, node, commands, advice):
    finding = only(commands)
    assert (finding.code, finding.node, finding.replacement) == (code, node, None)
    assert advice in finding.fix


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_loop_gets_no_finding(name):
    assert check_commands(CORRECT[name]) == []


def test_a_parameter_that_the_provider_uses_is_declared_and_not_renamed():
    commands = fetch(a="input[]=int(1) -> id", d="input[]=lang:en")
    findings = [finding for finding in check_commands(commands) if finding.code == "undeclared-parameter"]
    assert [finding.fix.startswith("Add input[]=id to d") for finding in findings] == [True, True]


def test_a_label_on_several_connections_means_the_one_not_yet_named():
    commands = [*sketch("root>a b>end c>end", a=f"{ASK} ? b : then"), *(f"connect a to {n} with then" for n in "bc")]
    assert "ELSE: c" in only(commands).replacement


def test_lines_with_one_remedy_are_one_finding_that_quotes_them_all():
    reads = " ; ".join(f"gone.result.{key} -> output.body.{key}" for key in "vwxyz")
    finding = only(one(reads, end="gone.result.u -> model.u"))
    assert finding.code == "bad-source"
    assert all(f"gone.result.{key}" in finding.message for key in "uvwxyz")
    assert "(in end)" in finding.message
    capitals = " ; ".join(f"MAPPING: text({key}) -> output.body.{key}" for key in "VWXYZ")
    assert only(one(f"EXECUTE: m ; {capitals}", m="DELAY: 0")).code == "execute-case"


def test_a_quirk_does_not_hide_a_value_that_is_missing():
    finding = only(one("COMPUTE: model.total -> {model.total} + 1"))
    assert finding.code == "unwritten-read"
    assert "COMPUTE always writes under" in finding.message


def test_a_credential_is_named_even_in_a_misplaced_header():
    assert only(one("task=async.http.request ; input[]=text(abcdefgh) -> header.x-token")).code == "secret-literal"


def test_a_missing_skill_does_not_hide_an_error_that_blocks_deployment():
    commands = sketch("root>a>b>end", a=f"skill= ; {OUT}", b=f"{ASK} ? c : next", c=OUT)
    assert serious(check_commands(commands)) == [("dead-end", "c"), ("missing-skill", "a")]


def test_a_loop_body_that_runs_only_once_is_a_hint_because_that_may_be_meant():
    finding = only(while_loop("RESET: c, t"))
    assert (finding.code, finding.severity, finding.node) == ("missing-reset", "hint", "b")
    assert "RESET: c, t, b" in finding.fix


@pytest.mark.parametrize(("declared", "severity"), [("", "hint"), (" ; effect=write", "warning")])
def test_a_retried_post_to_this_machine_is_a_warning_only_if_it_is_declared_to_write(declared, severity):
    commands = fetch(a="exception=h", d="", p=f"method=POST{declared}", url="", h=RETRY)
    finding = only(commands, replace(ENVIRONMENT, stays_local=lambda graph, node: True))
    assert (finding.code, finding.severity) == ("single-shot-retry", severity)


@pytest.mark.parametrize("opening", ['"""\nIF: {input.body.n} > 1', "IF: {input.body.n} > 1\n&& {input.body.m}"])
def test_an_if_in_the_wrong_quotes_or_none_is_refused_as_unquoted(opening):
    refusal, *_ = check_commands([f"create node a\nskill=graph.math\nstatement[]={opening}\nTHEN: end\nELSE: next"])
    assert (refusal.code, refusal.node) == ("unquoted-multiline", "a")
