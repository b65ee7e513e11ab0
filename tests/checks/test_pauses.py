"""Workflows that cannot work. Each verdict on a fork is compared with what its runs do."""

import pytest

from tests.checks.drafts import check_commands, sketch
from tests.support.piggy_bank import PIGGY_BANK, deploy

STORE = {
    "resume": "skill=graph.resume ; task=v1.redis.retrieve.model",
    "suspend": "skill=graph.suspend ; task=v1.redis.persist.model ; ttl=1h",
    "both": "join",
    "end": "boolean(true) -> output.body.finished",
}
CALL, SLOW = "task=no.op", "DELAY: 60"
ASK = "IF: {input.body.yes} == true ? next : suspend"


def workflow(links, **nodes):
    return sketch(f"root>resume suspend>end both>end {links}", **STORE, **nodes)


LOST = {
    "two checkpoints": workflow("resume>a>c>both resume>b>d>both a>suspend b>suspend"),
    "a checkpoint and a decision": workflow("resume>a>c>both resume>b>d>both a>suspend", b=ASK),
    "one behind a jump": workflow("resume>a>both resume>x b>both a>suspend b>suspend", x="DELAY: 0 ; NEXT: b"),
    "one behind an inner join": workflow("resume>a>both resume>x>y>b>both x>z>b a>suspend b>suspend", b="join"),
    "beside a call": workflow("resume>a>both resume>b>c>both a>suspend", b=CALL),
    "beside a delay": workflow("resume>a>both resume>b>both a>suspend", b=SLOW),
    "beside a longer branch": workflow("resume>a>both resume>b>c>d>both a>suspend"),
}
SOUND = {
    "a pause before the fork": workflow("resume>hold>a>both hold>b>both hold>suspend", a=CALL, b=CALL),
    "a pause after the join": workflow("resume>a>both resume>b>both both>suspend", a=CALL, b=SLOW),
    "pauses in a row": workflow("resume>a>b>both a>suspend b>suspend"),
    "pauses that are alternatives": workflow(
        "resume>x a>y b>y y>both a>suspend b>suspend", x="IF: {input.body.yes} == true ? a : b"
    ),
    "beside a branch that is over": workflow("resume>a>both resume>b>both a>suspend"),
    "after a call, beside quick steps": workflow("resume>x>a>both resume>b>c>d>e>both a>suspend", x=SLOW),
    "beside a call that nothing waits for": workflow("resume>a>both resume>notify a>suspend", notify=CALL),
    "between two forks": workflow("resume>a>x resume>b>x x>c>both x>d>both x>suspend", x="join", b=CALL, d=CALL),
}


def pause_findings(commands):
    return [finding for finding in check_commands(commands) if finding.code == "parallel-pause"]


def finishes(tools, commands):
    """Whether a call that declines and two that agree get past the join, with no failure."""
    tools.ok("build", script="\n".join(commands))
    runs = [tools.tool("run", body={"yes": yes}, model={"cid": "A1"}) for yes in (False, True, True)]
    return all(run["ok"] for run in runs) and any("suspend" not in run["path"] for run in runs)


@pytest.mark.parametrize("name", LOST)
def test_a_pause_that_loses_a_branch_is_an_error(tools, name):
    [finding] = pause_findings(LOST[name])
    assert (finding.severity, finding.node in ("a", "b")) == ("error", True)
    assert not finishes(tools, LOST[name])


@pytest.mark.parametrize("name", SOUND)
def test_a_pause_that_loses_nothing_is_allowed(tools, name):
    assert pause_findings(SOUND[name]) == []
    assert finishes(tools, SOUND[name])


def test_a_handler_that_the_branches_share_hides_nothing():
    retry = "RESET: {error.source}, again ; DELAY: 200 ; NEXT: {error.source}"
    calls = dict.fromkeys("ab", f"{CALL} ; exception=again")
    assert pause_findings(workflow("resume>a>both resume>b>both a>suspend b>suspend", again=retry, **calls))


def test_a_fork_in_a_loop_is_judged_pass_by_pass():
    again = "RESET: x, a, b, again ; IF: {input.body.yes} == true ? end : x"
    links = "root>resume>x x>a>both x>b>both both>again suspend>end"
    assert pause_findings(sketch(f"{links} both>suspend", **STORE, again=again, b=CALL)) == []
    assert pause_findings(sketch(f"{links} a>suspend b>suspend", **STORE, again=again))


def test_the_edit_that_adds_the_second_pause_says_so_and_deploying_is_refused(tools):
    tools.ok("build", script="\n".join(SOUND["beside a branch that is over"]))
    edit = tools.ok("connect", source="b", target="suspend", relation="pause")
    assert [finding["code"] for finding in edit["findings"]] == ["parallel-pause"]
    assert tools.tool("deploy_graph", graph_id="twice")["code"] == "parallel-pause"


def caller(child, *lines, root="purpose=Test"):
    return "\n".join(sketch("root>each>end", root=root, each=" ; ".join([f"extension={child}", *lines])))


EACH = "for_each[]=input.body.purses -> model.purse", "input[]=model.purse -> coins"


def test_for_each_over_a_graph_that_pauses_is_refused_in_4_11_only(tools):
    def found(script):
        return [(each["code"], each["message"]) for each in tools.ok("build", script=script)["findings"]]

    deploy(tools, PIGGY_BANK)
    deploy(tools, caller("piggy-bank", "input[]=input.body.coins -> coins", root="purpose=Relays ; name=relay"))
    assert "for-each-pause" not in dict(found(caller("starter", *EACH)))
    assert "for-each-pause" not in dict(found(caller("piggy-bank", *EACH, root="purpose=Test ; mercury=4.12")))
    assert "relay calls piggy-bank, which pauses" in dict(found(caller("relay", *EACH)))["for-each-pause"]
    assert "piggy-bank pauses" in dict(found(caller("piggy-bank", *EACH)))["for-each-pause"]
    assert tools.tool("deploy_graph", graph_id="many")["code"] == "for-each-pause"


def test_a_graph_that_calls_itself_is_no_pause(tools):
    script = caller("tree", *EACH, root="purpose=Recurses ; name=tree")
    tools.tool("build", script=script)
    tools.ok("deploy_graph")
    assert "for-each-pause" not in [each["code"] for each in tools.ok("check_graph")["findings"]]
