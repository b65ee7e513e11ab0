import pytest

from tests.support.flows import task


def test_a_flow_starts_with_its_request_and_ids(bench):
    rules = ["input -> request", "model.cid -> cid", "model.flow -> flow", "f:length(model.instance) -> digits"]
    assert bench.body(*rules, body={"a": 1, "b": None}, cid=" c-1 ", deadline_ms=7000) == {
        "request": {"body": {"a": 1}, "header": {}, "ttl": 7000},
        "cid": "c-1",
        "flow": "main",
        "digits": 32,
    }
    assert bench.body("model.cid -> *") != bench.body("model.cid -> *")


def test_shorthands_become_plugins(bench):
    assert bench.body(
        "boolean(true) -> !model.off -> off",
        "!model.off -> on",
        "double(12.7) -> model.n:int -> n",
        "int(1) -> model.from",
        "text(abcd) -> model.word",
        "model.word:substring(model.from, 3) -> middle",
        "model.n:boolean(12=no) -> differs",
        "model.word:boolean(null) -> absent",
        "text(a -> b) -> a:b",
    ) == {"off": False, "on": True, "n": 12, "middle": "bc", "differs": False, "absent": False, "a:b": "a -> b"}


def test_only_text_and_numbers_fill_braces(bench):
    rules = ["boolean(true) -> model.b", "double(1.5) -> model.d", "text({model.b} {model.d} {input.ttl}) -> *"]
    assert bench.body(*rules) == "null 1.5 {input.ttl}"


def test_an_index_comes_from_the_model_in_either_spelling(bench):
    assert bench.body(
        "text(1.9) -> model.i",
        "int(2) -> model.j",
        "text(j) -> model.k",
        "input.body.l[ model.i ] -> a",
        "input.body.l[{model.j}] -> b",
        "input.body.l[model.{model.k}] -> c",
        body={"l": ["x", "y", "z"]},
    ) == {"a": "y", "b": "z", "c": "z"}


def test_filled_text_cannot_change_a_rule(bench):
    rules = ["input.body.v -> model.v", "f:concat(text({model.v}), text(!)) -> a", "map(k={model.v}) -> b"]
    text = "x), text(y -> z, q=1"
    assert bench.body(*rules, body={"v": text}) == {"a": f"{text}!", "b": {"k": text}}


@pytest.mark.parametrize(
    ("value", "rule"),
    [
        ("ttl", "text(x) -> model.{model.v}"),
        ("parent", "text(x) -> model.{model.v}"),
        ("one", "text(x) -> list[{model.v}]"),
        (1001, "text(x) -> model.list[model.v]"),
        (0, "model.none -> list[-1]"),
        (0, "f:uuid() -> model.cid"),
        (0, "!model.v -> a"),
    ],
)
def test_a_mapping_error_aborts_with_400_and_names_the_rule(bench, value, rule):
    ran = bench.run(task("a", input=["input.body.v -> model.v", rule], exception="b"), task("b"), body={"v": value})
    assert (ran.status, ran.body["type"]) == (400, "error")
    assert ran.body["message"].startswith("flow://main task a: ")
    assert rule in ran.body["message"]


def test_a_missing_source_differs_from_a_null_and_from_an_empty_constant(bench):
    assert bench.body(
        *(f"int(1) -> {key}" for key in ("kept", "nulled", "removed", "model.gone")),
        "input.body.absent -> kept",
        "input.body.l[0] -> nulled",
        "map(no.such.key) -> removed",
        "input.body.absent -> model.gone",
        "model.gone -> gone",
        "input.body.absent -> list[]",
        "$.input.body.l[0] -> list[]",
        body={"l": [None]},
    ) == {"kept": 1, "list": [None]}


def test_an_empty_constant_does_nothing_in_an_output_rule(bench):
    assert bench.run(task("a", output=["int(1) -> output.body", "map(no.such.key) -> output.body"])).body == 1


def test_removing_a_list_slot_shifts_nothing(bench):
    rules = ["input.body.l -> model.l", "model.none -> model.l[0]", "model.none -> model.l[5]", "model.l -> *"]
    assert bench.body(*rules, body={"l": [1, 2]}) == [None, 2]


def test_a_value_that_was_read_is_not_changed_by_later_writes(bench):
    rules = ["int(1) -> model.l[]", "model.l -> before", "int(2) -> model.l[]", "model.l -> after"]
    assert bench.body(*rules) == {"before": [1], "after": [1, 2]}


def test_star_takes_a_map_as_the_body_so_far_and_anything_else_as_all_of_it(bench):
    assert bench.body("int(1) -> a", "input.body -> *", "int(3) -> c", body={"b": 2}) == {"b": 2, "c": 3}
    assert bench.body("map(k=v) -> *", "int(3) -> c") == {"k": "v"}
    assert bench.body("input.body -> *", body={"*": [1]}) == [1]


def test_headers_are_text_and_the_last_rule_wins(bench):
    rules = ["input.body -> header", "int(2) -> header.N"]
    ran = bench.run(task("a", input=rules, output=["header -> output.header"]), body={"N": 1, "l": [1, "x"]})
    assert (ran.status, ran.body, ran.headers) == (200, None, {"N": "2", "l": "[1, x]"})


def test_an_unfit_status_or_header_leaves_the_earlier_one(bench):
    rules = ["text(201.5) -> output.status", "int(600) -> output.status", "map(a=b) -> output.header"]
    ran = bench.run(task("a", output=[*rules, "text(x) -> output.header"]))
    assert (ran.status, ran.headers, ran.warnings) == (201, {"a": "b"}, ["bad-target", "bad-target"])


def test_a_source_with_no_value_is_reported_with_its_flow_and_task(bench):
    ran = bench.run(task("a", input=["input.body.nmae -> name", "error.code -> code"]), body={"name": "Ada"})
    (warning,) = ran.run.warnings.values()
    assert (warning.node, warning.fix) == ("flow://main task a", "Did you mean input.body.name?")


def test_file_targets_write_append_and_delete(bench):
    rules = [
        "input.body -> file(data/new/a.txt)",
        "input.body.l -> file(append:data/new/a.txt)",
        "f:b64(text(AP8=)) -> file(data/b.bin)",
        "text(x) -> file(data/c.txt)",
        "model.none -> file(data/c.txt)",
        "text(x) -> file(data/new)",
    ]
    ran = bench.run(task("a", output=rules), body={"l": [1, "x"]})
    data = bench.root / "data"
    assert (data / "new" / "a.txt").read_bytes() == b'{"l":[1,"x"]}[1, x]'
    assert (data / "b.bin").read_bytes() == b"\x00\xff"
    assert not (data / "c.txt").exists()
    assert (ran.status, ran.warnings) == (200, ["file-not-written"])


@pytest.mark.parametrize("path", ["note.txt", "data/../note.txt", "append:data/note.txt"])
def test_a_file_target_outside_data_is_a_mapping_error(bench, path):
    ran = bench.run(task("a", output=["input.body.p -> model.p", "text(x) -> file({model.p})"]), body={"p": path})
    assert ran.status == 400
    assert not list(bench.root.rglob("note.txt"))


def test_ext_targets_call_a_function_and_ignore_its_outcome(bench):
    ending = task("a", input=["int(1) -> ext:one"], output=["model.none -> ext:/two"])
    ran = bench.run(ending, **{"external.state.machine": "fail"})
    assert ran.status == 200
    assert [event["request"] for event in ran.events("call.start") if event["target"] == "fail"] == [
        {"headers": {"key": "one", "type": "put"}, "body": {"data": 1}},
        {"headers": {"key": "/two", "type": "remove"}},
    ]
    assert ran.warnings == ["state-machine-failed"]


def test_a_state_machine_flow_shares_the_parent_map_and_has_its_own_ttl(bench):
    bench.add("store", task("a", input=["model.ttl -> model.parent.ttl"]), **{"flow.ttl": "4s"})
    put = task("a", "sequential", "b", input=["int(1) -> ext:k"])
    read = task("b", delay=100, output=["model.parent.ttl -> output.body"])
    assert bench.run(put, read, **{"external.state.machine": "flow://store"}).body == 4000
