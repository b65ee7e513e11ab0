"""Two servers on one PostgreSQL. One is killed in the middle of a hundred background runs and a hundred wake-ups."""

import threading
from collections import Counter

from tests.support.background import QUOTE, Server, configure, deploy, line, until
from tests.support.reminders import escalating
from tests.support.server import ServerProcess
from tests.support.stores import setting_for
from tests.support.workflows import call_of, write

COUNT = 100
AT_ONCE = 20
STEPS = ("charge", "pay", "ship")


def test_each_finishes_or_asks_and_no_write_is_sent_twice(tmp_path, shop, request):
    roots, setting = [tmp_path / "first", tmp_path / "second"], setting_for("postgres", request)
    for root in roots:  # as on two machines, which share only the database
        root.mkdir()
        configure(root, shop, setting, f"[limits]\nbackground_runs = {AT_ONCE}\n")
        writes = [write(name, "input[]=model.price -> body.price") for name in STEPS]
        deploy(root, "job", line(QUOTE, *writes, root=["deadline=10m"]))
        deploy(root, "order", escalating().replace("purpose=A workflow", "purpose=A workflow\ndeadline=10m"))
    with ServerProcess(roots[0]) as author:
        for number in range(COUNT):
            author.ok("call_graph", **call_of(cid=f"order-{number}"))
    # Each server takes so many of each kind and is held at a write, so that the kill surely meets both kinds.
    holds = [shop.hold(name) for name in ("pay", "escalate") for _ in range(2 * AT_ONCE)]
    with Server(roots[0], "--production") as doomed, Server(roots[1], "--production") as survivor:
        runs = [(doomed, survivor)[number % 2].start("job", f"job-{number}") for number in range(COUNT)]
        for hold in holds:
            hold.wait()
        # Half go on, so that the kill also meets runs between writes, and at their start and end.
        threading.Thread(target=lambda: [hold.released.set() for hold in holds[::2]]).start()
        until(lambda: shop.names().count("ship") >= AT_ONCE // 2)
        doomed.kill()
        for hold in holds:
            hold.released.set()

        def orders(state):
            return [row["cid"] for row in _every(survivor, graph_id="order", state=state) if row["state"] == state]

        asking = [run for run in runs if survivor.settled(run)["state"] == "needs-decision"]
        until(lambda: len(orders("finished")) + len(orders("needs-decision")) == COUNT)
        asking_orders = orders("needs-decision")
        assert asking and asking_orders and len(asking) <= AT_ONCE >= len(asking_orders)
        assert max(_sent(shop).values()) == 1

        # A person looks at the shop's books, and says of each write whether it arrived.
        for run in asking:
            [doubted] = survivor.run(run)["writes_in_doubt"]
            _decide(survivor, (doubted["node"], f"job-{runs.index(run)}") in _sent(shop), run_id=run)
        for cid in asking_orders:
            _decide(survivor, ("escalate", cid) in _sent(shop), graph_id="order", cid=cid)
        assert {survivor.settled(run, "finished")["status"] for run in runs} == {200}
        until(lambda: len(orders("finished")) == COUNT)
    expected = [(name, f"job-{number}") for name in STEPS for number in range(COUNT)]
    assert _sent(shop) == Counter(expected + [("escalate", f"order-{number}") for number in range(COUNT)])
    prices = {(body["cid"], body["price"]) for name, body in shop.done if name in STEPS}
    assert len(prices) == COUNT  # no run read its price again after it had used it


def _sent(shop):
    return Counter((name, body["cid"]) for name, body, _ in list(shop.requests))


def _decide(server, has_arrived, **which):
    server.steer("skip", answer={}, **which) if has_arrived else server.steer("retry", **which)


def _every(server, **query):
    while True:
        page = server.listed(**query)
        yield from page["workflows"]
        if "cursor" not in page:
            return
        query["cursor"] = page["cursor"]
