"""What the server waits for, and what it stops waiting for."""

import asyncio

import httpx
import pytest

from engine.authoring.session.workbench import Workbench
from mcp_server.server import MiniGraphServer
from mcp_server.web import session_routes
from mcp_server.web.app import create_app
from mcp_server.web.outbox import Outbox
from tests.support.served import TEXT, make_workspace, mapper, task


class Reader:
    def __init__(self):
        self.frames, self.close_code, self.is_reading = [], None, asyncio.Event()

    async def send_text(self, text):
        await self.is_reading.wait()
        self.frames.append(text.encode().decode())

    async def close(self, code, reason):
        self.close_code = code


@pytest.fixture
async def in_process(tmp_path):
    workbench = Workbench(make_workspace(tmp_path))
    transport = httpx.ASGITransport(create_app(MiniGraphServer(workbench)))
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1", headers=TEXT) as client:
        for command in (*task("v1.wait"), "instantiate graph"):
            await client.post("/api/companion/default/sync", content=command)
        yield client, workbench
    await workbench.aclose()


@pytest.mark.anyio
async def test_a_reader_that_is_stuck_is_dropped():
    reader = Reader()
    outbox = Outbox(reader, backlog_bytes=1000)
    pump = asyncio.create_task(outbox.pump())
    for _ in range(20):
        outbox.send("x" * 100)
        await asyncio.sleep(0)
    await asyncio.wait_for(pump, 5)
    assert (reader.close_code, outbox.closed) == (1013, True)


@pytest.mark.anyio
async def test_one_huge_message_does_not_drop_a_good_reader():
    reader = Reader()
    reader.is_reading.set()
    outbox = Outbox(reader, backlog_bytes=1000)
    pump = asyncio.create_task(outbox.pump())
    outbox.send("x" * 5000, "y" * 5000)
    outbox.send("lone \ud800")
    await asyncio.sleep(0)
    pump.cancel()
    assert reader.frames == ["x" * 5000, "y" * 5000, "lone \ufffd"]


def test_a_subscriber_that_never_reads_is_dropped_and_the_session_goes_on(served):
    with served.console(max_queue=None) as primary, served.console(max_queue=1) as stuck:
        stuck.say(f"session subscribe {primary.id}")
        served.sync(primary.id, *mapper("input.body -> output.body"), "instantiate graph")
        served.http.post(f"/api/mock/{primary.id}", json=["x" * 4_000_000])
        for _ in range(20):
            assert served.sync(primary.id, "inspect input.body")["ok"]
            if f"{stuck.id} unsubscribed from your session" in primary.say():
                break
        assert "subscribed by" not in served.sync(primary.id, "session")["output"][1]


@pytest.mark.anyio
@pytest.mark.parametrize("path", ["/api/companion/default/sync", "/api/graph/waits"])
async def test_a_route_waits_as_long_as_its_run(in_process, tmp_path, monkeypatch, path):
    client, workbench = in_process
    for command in ("export graph as waits", "instantiate graph\nint(600000) -> model.ttl"):
        await client.post("/api/companion/default/sync", content=command)
    (tmp_path / "exports").rename(tmp_path / "graphs")
    waiting = asyncio.create_task(client.post(path, content="run", headers={"x-ttl": "600000"}))
    while not workbench.is_running:
        await asyncio.sleep(0.01)
    loop = asyncio.get_running_loop()
    monkeypatch.setattr(loop, "time", lambda real=loop.time: real() + 120)  # any timer of the route is now due
    await asyncio.sleep(0.05)
    assert not waiting.done()
    (tmp_path / "released").touch()
    response = await waiting
    assert response.status_code == 200
    assert '"ok":false' not in response.text


@pytest.mark.anyio
async def test_a_described_draft_expires(in_process, monkeypatch):
    client, _ = in_process
    assert (await client.get("/api/graph/model/default/1")).status_code == 200
    monkeypatch.setattr(session_routes, "MODEL_KEPT_S", 0)
    assert (await client.get("/api/graph/model/default/1")).status_code == 400
