"""Hundreds of three-step workflows through two real servers, while everything that can go wrong does.

The seed decides what befalls each request and each call. How they interleave is up to the machine.
"""

import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.support.forked_server import QuickServer
from tests.support.shop_service import WAIT_S, Hold, Shop, running
from tests.support.workflows import Desk, call_of, workflow, write

SEED = os.environ.get("MINIGRAPH_TEST_SEED", "2026")
CIDS = [f"order-{number}" for number in range(300)]
WRITES = ("reserve", "charge", "book", "ship")
CALLERS = 24
DEADLINE_MS = 2_000
ORDER = workflow(
    [
        write("reserve"),
        write("charge", "input[]=f:uuid() -> headers.idempotency-key", "input[]=model.reserve -> body.after"),
        write("book", "input[]=model.charge -> body.after"),
        write("ship", "input[]=model.book -> body.after"),
    ],
    "resume reserve suspend",
    "reserve charge book suspend",
    "book ship done",
    once=True,
)


class StormyShop(Shop):
    def __init__(self):
        super().__init__()
        self.is_calm = False
        self.faults = Counter()
        self.handlers = []
        self._tries = Counter()

    def process_request(self, request, address):
        self.handlers.append(handler := threading.Thread(target=self.process_request_thread, args=(request, address)))
        handler.start()

    def behaviour(self, name, body):
        self._tries[name, body["cid"]] += 1
        dice = random.Random(f"{SEED} {name} {body['cid']} {self._tries[name, body['cid']]}")
        [fault] = [200] if self.is_calm else dice.choices([200, 503, 504, "timeout"], [84, 10, 3, 3])
        self.faults[fault] += 1
        if fault != "timeout":
            return fault
        hold = Hold()
        threading.Timer(DEADLINE_MS / 1000 + 0.5, hold.released.set).start()
        return hold

    def settle(self):
        """Wait until every request that has been sent is in the log."""
        httpx.get(self.url, trust_env=False, timeout=WAIT_S)  # connections are accepted in order
        for handler in list(self.handlers):
            handler.join(WAIT_S)


class Servers:
    def __init__(self, workspace):
        self.workspace = workspace
        self.live = [QuickServer(workspace) for _ in "12"]
        self.dead = []
        self._replacing = threading.Lock()

    def kill(self, which):
        with self._replacing:
            victim, self.live[which] = self.live[which], QuickServer(self.workspace)
            victim.process.kill()
            self.dead.append(victim)

    def call(self, whiches, cid):
        """The replies that arrive, to one call for each server named, all sent at once."""
        sent, replies = [], []
        for server in (self.live[which] for which in whiches):
            with suppress(OSError):
                arguments = call_of(cid=cid, ttl_ms=DEADLINE_MS)
                sent.append((server, server.begin("tools/call", name="call_graph", arguments=arguments)))
        for server, request in sent:
            with suppress(ConnectionError):
                replies.append(server.wait(request)["structuredContent"])
        return replies


@pytest.fixture
def shop():
    with running(StormyShop()) as service:
        yield service


@pytest.fixture
def servers(tmp_path, configure):
    started = Servers(tmp_path)
    yield started
    for server in started.live + started.dead:
        server.close()


def drive(servers, cid):
    dice = random.Random(f"{SEED} {cid}")
    for _ in range(dice.randint(2, 6)):
        if dice.random() < 0.012:
            servers.kill(dice.randrange(2))
        for reply in servers.call(dice.choices([0, 1], k=dice.choice([1, 1, 1, 2, 3])), cid):
            assert reply.get("status") in (200, 408, 409, 503, 504), reply


def states(desk):
    found, page = {}, {}
    while not found or "cursor" in page:
        page = desk.ok("list_workflows", cursor=page.get("cursor"))
        found |= {row["cid"]: row["state"] for row in page["workflows"]}
    return found


def finish(desk, receipts, cid):
    """As a person would: look each doubtful write up in the service's log, say what happened, and call again."""
    for _ in range(12):
        reply = desk.call(cid=cid)
        assert reply["ok"] or reply["code"] in ("workflow-ended", "workflow-needs-decision"), reply
        if reply["workflow"]["state"] == "finished":
            return
        if not reply["ok"]:
            row = desk.row(cid=cid)
            assert row["decision"]["why"] == "uncertain" and row["writes"][0]["node"] != "charge", row
            receipt = receipts.get((row["writes"][0]["node"], cid))
            assert (
                desk.steer("skip", cid=cid, answer={"receipt": receipt}) if receipt else desk.steer("retry", cid=cid)
            )["ok"]
    pytest.fail(f"{cid} did not finish")


def receipts_in(shop):
    receipts = {(name, body["cid"]): f"{name}-{number}" for number, (name, body) in enumerate(shop.done, 1)}
    twice = [made for made, count in Counter((name, body["cid"]) for name, body in shop.done).items() if count > 1]
    assert twice == []
    return receipts


def test_each_write_is_made_once_and_no_workflow_is_lost(servers, shop):
    assert Desk(servers.live[0]).deploy(ORDER)["ok"]
    with ThreadPoolExecutor(CALLERS) as callers:
        list(callers.map(lambda cid: drive(servers, cid), CIDS))
    desk, deadline = Desk(servers.live[0]), time.monotonic() + WAIT_S
    while desk.ok("list_workflows", state="running")["workflows"]:
        assert time.monotonic() < deadline
        time.sleep(0.2)
    shop.settle()

    receipts, found = receipts_in(shop), states(desk)
    assert {cid for _, cid in receipts} <= found.keys()
    assert set(found.values()) == {"finished", "waiting", "needs-decision"}
    assert all((name, cid) in receipts for cid in found if found[cid] == "finished" for name in WRITES)
    assert len(servers.dead) >= 5 and min(shop.faults[fault] for fault in (503, 504, "timeout")) >= 10

    shop.is_calm = True
    with ThreadPoolExecutor(8) as callers:
        list(callers.map(lambda cid: finish(desk, receipts, cid), CIDS))
    receipts = receipts_in(shop)
    assert receipts.keys() == {(name, cid) for name in WRITES for cid in CIDS}
    for name, body in shop.done:  # each write was built on the true answer of the one before
        assert name == "reserve" or body["after"] == receipts[WRITES[WRITES.index(name) - 1], body["cid"]]
