"""A run that the store fails is tried again, wherever in it that happens, and repeats no write by that."""

import sqlite3
import uuid
from contextlib import closing, contextmanager

import pytest

from tests.support.background import Server, configure, deploy, line
from tests.support.shop_service import Shop, running
from tests.support.workflows import child, links, node, order, workflow, write

CLAIMING = "workflows WHEN NEW.graph = '{}' AND NEW.lease_ms > 0"
PAUSING = "workflows WHEN NEW.graph = '{}' AND NEW.record IS NOT NULL"
FINISHING = "workflows WHEN NEW.graph = '{}' AND NEW.state = 'finished'"
NOTING = "workflow_notes WHEN NEW.key LIKE '%{}:%' AND NEW.note LIKE '%\"unknown\"%'"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One for all the tests, each of which has a cid of its own."""
    pytest.importorskip("dbos")
    root = tmp_path_factory.mktemp("failing")
    with running(Shop()) as shop:
        configure(root, shop)
        deploy(root, "order", order())
        deploy(root, "job", line(write("open"), calling("order")))
        deploy(root, "outer", line(calling("job")))
        with Server(root) as server:
            server.shop = shop
            server.call("order", "makes the database")
            yield server


@pytest.fixture
def cid():
    return uuid.uuid4().hex


def calling(graph_id, *lines):
    return child("kid", graph_id, "output[]=result -> model.result", *lines)


def done(server, cid):
    return [name for name, body in server.shop.done if body["cid"] == cid]


@contextmanager
def failing(server, graph_id, step):
    """Meanwhile SQLite fails at this step of the graph's workflows."""
    with closing(sqlite3.connect(server.workspace / ".minigraph/state.db", timeout=60)) as database:
        refusal = "BEGIN SELECT RAISE(ABORT, 'a bad sector'); END"
        database.execute(f"CREATE TRIGGER failing BEFORE INSERT ON {step.format(graph_id)} {refusal}")
        try:
            yield
        finally:
            database.execute("DROP TRIGGER failing")


def set_aside(server, graph_id, cid):
    run_id = server.start(graph_id, cid)
    assert server.settled(run_id, "waiting", "finished", "needs-decision")["state"] == "waiting"
    return run_id


@pytest.mark.parametrize(
    ("graph_id", "step"),
    [("order", PAUSING), ("job", CLAIMING), ("outer", PAUSING)],
    ids=["own graph", "sub-graph resumes", "nested sub-graph pauses"],
)
def test_a_run_goes_on_when_the_store_is_back(server, cid, graph_id, step):
    with failing(server, "order", step):
        run_id = set_aside(server, graph_id, cid)
    assert server.settled(run_id)["status"] == 200
    assert done(server, cid) == ["open"] * (graph_id != "order") + ["charge"]
    assert server.listed(graph_id="order", cid=cid)["workflows"][0]["node"] == "charge"


def test_so_does_one_whose_sub_graph_could_not_finish_its_workflow(server, cid):
    server.call("order", cid)
    with failing(server, "order", FINISHING):
        run_id = set_aside(server, "outer", cid)
    assert server.settled(run_id)["status"] == 200
    assert done(server, cid) == ["charge", "open", "pay", "ship"]


def test_a_workflow_that_was_cancelled_between_two_tries_is_not_started_afresh(server, cid):
    deploy(server.workspace, "parent", workflow([calling("order")], "resume kid suspend", "kid done"))
    with failing(server, "order", PAUSING):
        run_id = set_aside(server, "parent", cid)
        server.steer("cancel", graph_id="order", cid=cid)
    ended = server.settled(run_id)
    assert (ended["status"], ended["body"]["code"], done(server, cid)) == (409, "workflow-moved-on", ["charge"])


def test_nor_does_a_handler_take_that_refusal_and_pay_another_way(server, cid):
    script = write("transfer") + line(calling("order", "exception=transfer")) + links("transfer done")
    deploy(server.workspace, "handling", script)
    server.call("order", cid)
    with failing(server, "order", NOTING):  # no handler can take this failure
        run_id = set_aside(server, "handling", cid)
        server.steer("cancel", graph_id="order", cid=cid)
    assert server.settled(run_id)["body"]["code"] == "workflow-moved-on"
    assert done(server, cid) == ["charge"]


def test_a_run_may_call_one_workflow_twice(server, cid):
    again = calling("order").replace("node kid", "node again")
    deploy(server.workspace, "twice", line(calling("order"), again))
    with failing(server, "order", FINISHING):
        run_id = set_aside(server, "twice", cid)
    assert server.settled(run_id)["status"] == 200
    assert done(server, cid) == ["charge", "pay", "ship"]


def test_a_sub_graph_that_went_on_without_its_turn_does_not_write_again_once_it_can_have_one(server, cid):
    """Its first write is in the run's record. With a turn, it would look for that write in the workflow's."""
    deploy(server.workspace, "careless", order(resume=["exception=charge"]))
    deploy(server.workspace, "lenient", line(calling("careless")))
    with failing(server, "careless", CLAIMING):
        run_id = set_aside(server, "lenient", cid)
    assert server.settled(run_id)["status"] == 200
    assert done(server, cid) == ["charge"]


def test_a_sub_graph_that_paused_again_and_refused_is_asked_again_by_the_next_try(server, cid):
    """The run itself moved that workflow, which is no reason to give up."""
    to_suspend = "statement[]='''\nIF: 1 > 2\nTHEN: done\nELSE: suspend\n'''"
    refuse = node("refuse", "math", "statement[]=MAPPING: int(422) -> output.status", to_suspend)
    deploy(server.workspace, "picky", workflow([refuse], "resume refuse"))
    asking = child("ask", "picky", "exception=kid")
    deploy(server.workspace, "asking", line(asking, calling("order")))
    with failing(server, "order", CLAIMING):
        run_id = set_aside(server, "asking", cid)
    assert server.settled(run_id)["status"] == 200
    assert done(server, cid) == ["charge"]
