"""`Prefer: respond-async`, and `/api/runs/`."""

import signal

from tests.support.background import ASYNC, QUOTE, Server, deploy, line, quotes, until
from tests.support.workflows import write

CALLER, OPERATOR = "caller-token-0123456789", "operator-token-0123456789"
MADE = ["int(201) -> output.status", "text(yes) -> output.header.x-made"]


def test_a_call_is_accepted_followed_and_fetched(root, shop):
    deploy(root, "job", line(write("pay"), answer=MADE))
    hold = shop.hold("pay")
    with Server(root) as server:
        accepted = server.http.post("/api/graph/job", json={}, headers=ASYNC | {"x-correlation-id": "A"})
        assert (accepted.status_code, accepted.headers["preference-applied"]) == (202, "respond-async")
        place = accepted.headers["location"]
        hold.wait()
        assert server.http.get(place).json()["state"] == "running"
        assert server.http.get(f"{place}/result").status_code == 202
        hold.released.set()
        result = server.http.get(f"{place}/result", headers={"prefer": "wait=25"})
        assert (result.status_code, result.json(), result.headers["x-made"]) == (201, {"cid": "A"}, "yes")
        after_cancel = server.http.delete(place).json()
        assert (after_cancel["state"], after_cancel["status"]) == ("finished", 201)
        in_time = server.http.post(
            "/api/graph/job", json={}, headers={"prefer": "return=minimal, Respond-Async, wait=25"}
        )
        assert (in_time.status_code, in_time.headers["x-run-state"]) == (201, "finished")
        assert (
            "x-run-state"
            not in server.http.post("/api/graph/job", headers={"prefer": "respond-asynchronously"}).headers
        )
        assert server.http.get("/api/runs/job~r" + "0" * 24).status_code == 404
    assert [(call["way_in"], call["status"]) for call in server.calls] == [("background", 201)] * 2 + [("http", 201)]


def test_in_production_a_caller_learns_no_more_of_a_failure_than_it_would_by_waiting(root, shop):
    deploy(root, "job", line(write("pay")))
    shop.will("pay", 500, 500)
    with Server(root, "--production", "--token", f"shop={CALLER}", "--operator-token", OPERATOR) as server:
        server.http.headers["authorization"] = f"Bearer {CALLER}"
        run_id = server.start("job")
        seen, waited = server.settled(run_id), server.call("job").json()
        assert seen["body"] == waited | {"run_id": run_id} and "writes_in_doubt" not in seen
        server.http.headers["authorization"] = f"Bearer {OPERATOR}"
        assert server.run(run_id)["writes_in_doubt"][0]["node"] == "pay"
        del server.http.headers["authorization"]
        assert server.http.get(f"/api/runs/{run_id}").status_code == 401
    assert server.calls[0]["caller"] == "shop"
    assert not [file.name for file in (root / ".minigraph").iterdir() if CALLER.encode() in file.read_bytes()]


def test_a_server_that_is_stopped_hands_its_run_on_with_nothing_in_doubt(root, shop):
    deploy(root, "job", line(QUOTE, write("pay"), write("ship"), root=["deadline=1h"]))
    hold = shop.hold("pay")
    with Server(root, "--production") as first:
        run_id = first.start("job")
        hold.wait()
        first.process.send_signal(signal.SIGTERM)
        until(lambda: first.http.get("/health").status_code == 503)
        hold.released.set()
        assert first.process.wait(60) == 0
    assert shop.names() == ["pay"]
    with Server(root) as second:
        assert second.settled(run_id)["status"] == 200
    assert shop.names() == ["pay", "ship"] and quotes(root) == 1


def test_a_run_is_cancelled_through_any_server(root, shop):
    deploy(root, "job", line(write("pay"), write("ship")))
    hold = shop.hold("pay")
    with Server(root) as first, Server(root) as second:
        run_id = first.start("job")
        hold.wait()
        assert second.http.delete(f"/api/runs/{run_id}").json()["state"] == "cancelling"
        hold.released.set()
        assert second.settled(run_id)["state"] == "cancelled"
        assert first.http.get(f"/api/runs/{run_id}/result").status_code == 410
    assert shop.names() == ["pay"]
