"""Test cases that set the clock and let time pass."""

import pytest

from tests.support.reminders import reminding
from tests.support.workflows import Desk, links, mapper, node

HTTP = {"target": "async.http.request", "body": {"receipt": "R"}}
REMINDER = {"target": "async.http.request", "method": "POST", "path": "/remind"}
MONDAY = "2026-03-02T09:00:00Z"


@pytest.fixture
def play(tools, tmp_path):
    (tmp_path / "minigraph.toml").write_text('config."shop.url" = "https://shop.example"', encoding="utf-8")
    tools.ok("build", script=reminding().replace("purpose=", "name=order\npurpose="))

    def played(*steps, save=False, **case):
        case = {"name": "waits", "clock": MONDAY, "mocks": [HTTP], "steps": [{"body": {}}, *steps]} | case
        return tools.tool("test_graph", cases=[case], save=save)

    return played


def failure(report):
    [found] = report["failures"]
    return found


def test_wake_ups_come_in_order_at_their_moments(play):
    reminder = {"visits": ["remind"], "calls": [{"target": "async.http.request", "path": "/remind"}]}
    days = ["2026-03-04T09:00:00.000Z", "2026-03-06T09:00:00.000Z"]
    report = play(
        {"wait": "47h", "expect": {"wakeups": []}},
        {"body": {"wake": True}, "expect": {"body": {"run": "resume"}, "calls": []}},
        {"wait": "50h", "expect": {"wakeups": [reminder | {"at": day, "body": {"now": day}} for day in days]}},
        {"body": {"yes": True}, "expect": {"body": {"now": "2026-03-06T10:00:00.000Z", "ship": "R"}}},
        {"wait": "30d", "expect": {"wakeups": []}},
    )
    assert report["ok"] and report["coverage"]["complete"], report


def test_without_a_clock_time_passes_from_now(play):
    assert play({"wait": "2d", "expect": {"body": {"run": "wake"}}}, clock=None)["ok"]


@pytest.mark.parametrize(
    ("step", "path", "actual"),
    [
        ({"wait": "1d", "expect": {"visits": ["remind"]}}, "wakeups", []),
        (
            {"wait": "2d", "expect": {"wakeups": []}},
            "wakeups",
            [{"at": "2026-03-04T09:00:00Z", "graph_id": "order", "node": "wait"}],
        ),
        ({"wait": "2d", "expect": {"at": "2026-03-04T09:00:00+01:00"}}, "wakeups[0].at", "2026-03-04T09:00:00Z"),
        ({"wait": "4d", "expect": {"wakeups": [{}, {"status": 202}]}}, "wakeups[1].status", 200),
        ({"wait": "2d", "expect": {"calls": []}}, "wakeups[0].calls", [REMINDER]),
        ({"wait": "2d", "expect": {"node": "remind"}}, "wakeups[0].node", "wait"),
        ({"wait": "2d", "expect": {"calls": [{"path": "/ship"}]}}, "wakeups[0].calls[0].path", "/remind"),
    ],
)
def test_a_wake_up_that_is_not_as_expected_fails_its_step(play, step, path, actual):
    found = failure(play(step, {"body": {}}))
    assert found["step"] == 2
    assert [(each["path"], each["actual"]) for each in found["differences"]] == [(path, actual)]


def test_what_a_failure_prints_can_be_expected(play):
    [wakeups] = failure(play({"wait": "4d", "expect": {"wakeups": []}}))["differences"]
    assert len(wakeups["actual"]) == 2 and play({"wait": "4d", "expect": {"wakeups": wakeups["actual"]}})["ok"]
    [calls] = failure(play({"wait": "2d", "expect": {"calls": []}}))["differences"]
    assert play({"wait": "2d", "expect": {"node": "WAIT", "calls": calls["actual"]}})["ok"]


def test_too_many_or_too_few_calls_are_shown_on_both_sides(play, tools):
    expected = [{"path": "/remind", "body": {"cid": "<any>"}}, {"body": {"n": 1}}]
    [found] = failure(play({"wait": "2d", "expect": {"calls": expected}}))["differences"]
    assert (found["expected"], found["actual"]) == ([{"path": "/remind"}, {"body": {"n": 1}}], [REMINDER])
    script = node("root", None, "purpose=Idles") + node("idle", "task", "task=no.op") + node("end")
    tools.ok("build", script=script + links("root idle end"), replace=True)
    [found] = failure(tools.tool("test_graph", cases=[{"expect": {"calls": []}}]))["differences"]
    assert found["actual"] == [{"target": "no.op"}]


def test_a_wake_up_that_fails_fails_the_case_and_can_be_inspected(play, tools):
    found = failure(play({"wait": "2d"}, mocks=[HTTP | {"status": 503}]))
    assert found["differences"][0]["path"] == "wakeups[0].status"
    assert tools.ok("inspect", run_id=found["run_id"], key="model.run")["value"] == "wake"
    assert failure(play({"wait": "2d"}, mocks=[]))["code"] == "unmocked-call"


def test_a_record_expires_at_its_ttl(play, tools):
    tools.ok("build", script=reminding(None), replace=True)
    again = {"body": {}, "expect": {"body": {"run": "resume"}}}
    assert play({"wait": "8d"}, again, {"wait": "9d"}, {"expect": {"body": {"run": "fresh"}}}, mocks=[])["ok"]


def test_a_wait_far_past_the_ttl_still_fires_what_came_before_it(play):
    assert play({"wait": "400d", "expect": {"status": 503}}, mocks=[HTTP | {"status": 503}])["ok"]


def test_delays_move_a_fixed_clock_exactly(tools):
    delay = node("nap", "math", "statement[]=DELAY: 1500")
    script = node("root", None, "purpose=Naps") + delay + mapper("tell", "f:now() -> output.body.now") + node("end")
    tools.ok("build", script=script + links("root nap tell end"))
    tools.ok("test_graph", cases=[{"clock": MONDAY, "expect": {"body": {"now": "2026-03-02T09:00:01.500Z"}}}])


def test_a_sub_graph_is_woken_too(play, tools, tmp_path):
    with (tmp_path / "minigraph.toml").open("a", encoding="utf-8") as file:
        file.write('\nnetwork.writes = "allow"')
    assert Desk(tools).deploy(reminding(), "inner")["ok"]
    call = node("remind", "extension", "extension=inner", "input[]=int(1) -> n")
    tools.ok(
        "build",
        script=node("root", None, "purpose=Outer") + call + node("end") + links("root remind end"),
        replace=True,
    )
    assert play({"wait": "2d", "expect": {"graph_id": "inner", "visits": ["again"]}})["ok"]


def test_endless_reminders_meet_a_limit(play, tmp_path):
    with (tmp_path / "minigraph.toml").open("a", encoding="utf-8") as file:
        file.write("\nlimits.test_wakeups = 3")
    assert failure(play({"wait": "10d"}))["limit"] == "test_wakeups"


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ({"clock": "2026-03-02T09:00:00"}, "with its offset"),
        ({"clock": 5}, "with its offset"),
        ({"wait": "2d"}, "wait outside steps"),
        ({"steps": [{"wait": "2d"}]}, "starts with a wait"),
        ({"steps": [{}, {"wait": 48}]}, "s, m, h or d"),
        ({"steps": [{}, {"wait": None}]}, "s, m, h or d"),
        ({"steps": [{}, {"wiat": "2d"}]}, "Did you mean wait?"),
        ({"steps": [{}, {"wait": "2d", "body": {}}]}, "both wait and body"),
        ({"steps": [{}, {"wait": "2d", "wakeups": []}]}, "Move it into expect"),
        ({"steps": [{}, {"wait": "2d", "expect": {"wakeups": 1}}]}, "[] for none"),
        ({"steps": [{}, {"wait": "2d", "expect": {"wakeups": [], "status": 200}}]}, "both wakeups and status"),
        ({"steps": [{}, {"wait": "20000d"}, {"wait": "20000d"}]}, "68 years"),
        ({"expect": {"calls": ["people"]}}, "a list like"),
        ({"expect": {"calls": [{"taget": "people"}]}}, "Did you mean target?"),
    ],
)
def test_a_faulty_case_is_refused_with_its_cure(play, tools, case, said):
    refused = tools.tool("test_graph", cases=[case])
    assert refused["code"] == "bad-case" and said in f"{refused['error']} {refused['fix']}"


def test_a_file_gets_version_2_only_once_it_needs_it(play, tools, tmp_path):
    file = tmp_path / "graph-tests" / "order.yaml"
    play(name="plain", clock=None, save=True)
    assert file.read_text(encoding="utf-8").startswith("version: 1\n")
    file.write_text(f"# Ours\n{file.read_text(encoding='utf-8')}", encoding="utf-8")
    assert "note" not in play({"wait": "2d", "expect": {"at": "2026-03-04T09:00:00Z"}}, save=True)["saved"]
    assert file.read_text(encoding="utf-8").startswith("# Ours\nversion: 2\n")
    assert tools.ok("test_graph")["passed"] == 2


def test_a_case_made_of_a_wake_up_is_woken_too(play, tools):
    run_id = play({"wait": "2d"})["passes"][0]["run_id"]
    assert tools.ok("test_graph", from_run=run_id)["case"]["expect"]["body"]["run"] == "wake"


def test_a_diff_plays_the_waits_against_both_versions(play, tools):
    play({"wait": "3d"}, save=True)
    tools.ok("deploy_graph", graph_id="order", confirm_writes=True)
    tools.ok("build", script=reminding("1d").replace("purpose=", "name=order\npurpose="), replace=True)
    [changed] = tools.ok("describe_graph", format="diff")["answers"]["changed"]
    [difference] = changed["differences"]
    assert changed["input"] == [{}, {"wait": "3d"}] and difference["path"] == "step 2: wakeups"
    assert (len(difference["was"]), len(difference["now"])) == (1, 3)
