"""A workflow that is stuck says so, in the reply that fails and in listings."""

import pytest

from tests.support.forked_server import QuickServer
from tests.support.replays import Desk as CommandLine
from tests.support.stores import lapse_claims
from tests.support.workflows import Desk, call_of, links, order, piggy_bank, write


def stuck(desk):
    page = desk.ok("list_workflows", state="needs-decision")
    assert page["total"] == len(page["workflows"])
    return [(row["cid"], row["state"], row["uncertain_writes"]) for row in page["workflows"]]


@pytest.mark.parametrize("name", ["charge", "pay"])
def test_the_call_that_leaves_a_write_in_doubt_says_so_and_a_listing_finds_it(desk, shop, tmp_path, name):
    desk.start(order())
    desk.call(cid="fine")
    cid = "A" if name == "pay" else "B"
    shop.will(name, 504)
    failed = desk.call(cid=cid)
    assert failed["workflow"]["uncertain_writes"] == 1
    assert "steer_workflow" in failed["fix"] and "exception=" not in failed["fix"]
    assert stuck(desk) == [(cid, "waiting", 1)]
    header, row = CommandLine(tmp_path).cli("workflows", "--state", "needs-decision").stdout.splitlines()
    assert (header.split()[-1], row.split()[-1]) == ("UNCERTAIN_WRITES", "1")
    desk.call(cid=cid)
    assert stuck(desk) == [(cid, "needs-decision", 1)]
    desk.steer("skip", cid=cid, answer={})
    assert stuck(desk) == []


def test_a_killed_servers_write_is_found_before_any_repeat(desk, shop, tmp_path, request):
    desk.start(order("input[]=f:defaultValue(input.body.key, text( )) -> headers.idempotency-key"))
    desk.call(cid="keyed")
    with QuickServer(tmp_path) as doomed:
        for call in (call_of(), call_of(cid="keyed", key="k")):
            hold = shop.hold("pay")
            Desk(doomed).tools.begin("tools/call", name="call_graph", arguments=call)
            hold.wait()
        doomed.process.kill()
        doomed.process.wait()
    lapse_claims(tmp_path, request)
    assert stuck(desk) == [("A", "waiting", 1)]


def test_a_repeat_is_advised_only_where_it_would_not_take_the_next_step(desk, shop):
    desk.start(order())
    shop.will("ship", 503)
    assert "repeat the call" in desk.call()["fix"]
    script = order().replace(links("suspend end"), write("tell") + links("suspend tell end"))
    assert desk.deploy(script)["ok"]
    shop.will("tell", 503)
    failed = desk.call(cid="B")
    assert failed["workflow"]["state"] == "waiting" and "repeat" not in failed["fix"]


def test_a_stranded_workflow_is_marked_and_its_call_is_not_advised_a_handler(desk):
    desk.start(order())
    assert "stranded" not in desk.row()
    desk.deploy(piggy_bank(), force=True)
    assert desk.row()["stranded"] is True
    assert desk.call()["fix"].startswith("The record is kept")
    desk.deploy(order())
    assert "stranded" not in desk.row()
