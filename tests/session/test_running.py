import asyncio

import pytest

from engine.authoring.session.requests import Build, Upload
from engine.authoring.session.workbench import Workbench
from tests.support.replays import http, links, mapper, node
from tests.support.scripts import write_workspace

pytestmark = pytest.mark.anyio

ENDS = node("root", None) + node("end", None)
WAIT = http("wait", "${gate}", "text(/)", "output[]=result -> model.late")


class Gate:
    """A loopback server that answers only once it is opened."""

    def __init__(self):
        self.reached, self.opened, self.cancelled = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def serve(self, reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        self.reached.set()
        hung_up, opened = asyncio.create_task(reader.read()), asyncio.create_task(self.opened.wait())
        await asyncio.wait([hung_up, opened], return_when=asyncio.FIRST_COMPLETED)
        if hung_up.done():
            self.cancelled.set()
        else:
            writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\nconnection: close\r\n\r\nthrough")
        hung_up.cancel()
        opened.cancel()
        writer.close()


@pytest.fixture
def gate():
    return Gate()


@pytest.fixture
async def session(tmp_path, gate):
    async with await asyncio.start_server(gate.serve, "127.0.0.1", 0) as server:
        write_workspace(tmp_path, f'[config]\ngate = "http://127.0.0.1:{server.sockets[0].getsockname()[1]}"\n')
        workbench = Workbench(tmp_path)
        yield workbench.session("default")
        gate.opened.set()
        await workbench.aclose()


async def soon(awaitable):
    return await asyncio.wait_for(awaitable, 5)


async def say(session, command):
    reply = await soon(session.console(command))
    assert reply.problem is None, reply.output
    return reply


async def prepare(session, script, *seeds):
    assert (await session.perform(Build(script), "build")).problem is None
    await say(session, "\n".join(["instantiate graph", *seeds]))


async def held_run(session, gate):
    """A run that has got as far as the gate."""
    running = asyncio.create_task(say(session, "run"))
    await soon(gate.reached.wait())
    return running


async def inspected(session, key):
    return (await say(session, f"inspect {key}")).result[0]["outcome"]


async def test_an_executed_node_is_seen_even_if_its_skill_fails(session):
    await prepare(session, ENDS + mapper("bad", "int(1) -> input.body"))
    assert (await session.console("execute bad")).problem.code == "bad-target"
    assert (await say(session, "seen")).result == [["bad"]]


async def test_a_body_uploaded_during_a_run_is_for_the_next_run(session, gate):
    script = ENDS + WAIT + mapper("show", "input.body -> output.body") + links("root wait show end")
    await prepare(session, script, "int(1) -> input.body.n")
    running = await held_run(session, gate)
    uploading = asyncio.create_task(session.perform(Upload({"n": 2}), "upload"))
    await asyncio.sleep(0)
    gate.opened.set()
    assert (await running).result == [{"output": {"body": {"n": 1}}}]
    await uploading
    assert await inspected(session, "input.body") == {"n": 2}


async def test_two_runs_of_one_instance_take_turns(session, gate):
    count = mapper("count", "f:increment(model.n) -> model.n", "model.n -> output.body")
    await prepare(session, ENDS + WAIT + count + links("root wait count end"), "int(0) -> model.n")
    first, second = await held_run(session, gate), asyncio.create_task(say(session, "run"))
    gate.opened.set()
    assert [(await each).result for each in (first, second)] == [[{"output": {"body": n}}] for n in (1, 2)]


async def test_a_cancelled_run_cancels_its_call_and_leaves_the_instance_usable(session, gate):
    await prepare(session, ENDS + WAIT + links("root wait end"))
    (await held_run(session, gate)).cancel()
    await soon(gate.cancelled.wait())
    gate.opened.set()
    await say(session, "run")
    assert await inspected(session, "model.late") == "through"


@pytest.mark.parametrize("command", ["run", "instantiate graph"])
async def test_a_call_that_outlived_its_run_is_cancelled_by_what_follows(session, gate, command):
    await prepare(session, ENDS + WAIT + links("root wait", "root end"))
    await say(session, "run")
    await soon(gate.reached.wait())
    await say(session, command)
    await soon(gate.cancelled.wait())
    assert await inspected(session, "model.late") == {}


async def test_a_run_whose_instance_was_replaced_is_not_taken_for_a_run_of_the_new_one(session, gate):
    await prepare(session, ENDS + WAIT + links("root wait end"))
    running = await held_run(session, gate)
    await say(session, "instantiate graph")
    gate.opened.set()
    await running
    assert session.last_run is None
    assert await inspected(session, "model.late") == {}


async def test_a_slow_run_does_not_undo_a_setting_stored_meanwhile(session, gate):
    store = mapper("store", "f:setConfig(text(colour), input.body.colour) -> model.done")
    await prepare(session, ENDS + WAIT + store + links("root wait end"), "text(red) -> input.body.colour")
    await say(session, "execute store")
    running = await held_run(session, gate)
    await say(session, "instantiate graph\ntext(blue) -> input.body.colour")
    await say(session, "execute store")
    gate.opened.set()
    await running
    await say(session, "instantiate graph\nmap(colour) -> model.colour")
    assert await inspected(session, "model.colour") == "blue"
