import asyncio
import subprocess
import sys
import threading

import pytest

from engine.base.values import Float32, equal
from engine.runtime.ports import Answer

pytestmark = pytest.mark.anyio


def define(world, source, extra=""):
    world.write("tasks.py", source)
    world.configure(f'tasks = {{job = "tasks.py:job", other = "tasks.py:other"}}\n{extra}')


@pytest.fixture
def gate(monkeypatch):
    """What a task waits on in order to hang: `sys.gate.wait()`."""
    gate = threading.Event()
    gate.entered = threading.Semaphore(0)
    monkeypatch.setattr(sys, "gate", gate, raising=False)
    yield gate
    gate.set()


async def abandon(world, gate):
    call = asyncio.ensure_future(world.task("job"))
    assert await asyncio.to_thread(gate.entered.acquire, timeout=20)
    call.cancel()
    await asyncio.wait([call])


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("def job(body): return body", Answer(200, {"a": 1})),
        ("def job(): return None, 204", Answer(204)),
        ("def job(order): return order['a'], 404", Answer(404, 1)),
        (
            "async def job(headers, body): return body, 201, headers | {'n': 2}",
            Answer(201, {"a": 1}, {"H": "v", "n": "2"}),
        ),
        ("class Job:\n  async def __call__(self, body): return [body]\njob = Job()", Answer(200, [{"a": 1}])),
    ],
)
async def test_each_form_of_function_and_result_is_understood(world, source, answer):
    define(world, source)
    assert await world.task("job", {"a": 1}, H="v") == answer


async def test_a_task_and_the_graph_share_no_data(world):
    define(
        world,
        """
        kept = []
        def job(body):
            body["items"].append(type(body["small"]).__name__)
            kept.append(body)
            return kept
        """,
    )
    body = {"items": [None], "gone": None, "small": Float32(0.5)}
    first = await world.task("job", body)
    await world.task("job", body)
    assert body["items"] == [None]
    assert first.body == [{"items": [None, "float"], "small": 0.5}]


async def test_python_objects_become_values(world):
    define(
        world,
        """
        import dataclasses, datetime, decimal, enum, uuid, pydantic
        class Colour(enum.StrEnum):
            RED = "red"
        class Text(str): pass
        @dataclasses.dataclass
        class Point:
            x: tuple
            y: None = None
        class Order(pydantic.BaseModel):
            day: datetime.date
            site: pydantic.HttpUrl
        def job(body):
            order = Order(day="2026-01-02", site="https://a.test/")
            return {1: Colour.RED, "p": Point((1, None)), "o": order, "s": {3, 2}, "d": decimal.Decimal("1.5"),
                    "big": 2**70, "t": Text("a\\ud800"), "u": uuid.UUID(int=0), "b": bytearray(b"x")}
        """,
    )
    expected = {
        "1": "red",
        "p": {"x": [1, None]},
        "o": {"day": "2026-01-02", "site": "https://a.test/"},
        "s": [2, 3],
        "d": 1.5,
        "big": 2.0**70,
        "t": "a\ufffd",
        "u": "00000000-0000-0000-0000-000000000000",
        "b": b"x",
    }
    assert equal((await world.task("job")).body, expected)


async def test_a_pydantic_body_is_validated_first(world):
    define(
        world,
        """
        from __future__ import annotations
        from pydantic import BaseModel
        class Line(BaseModel):
            amount: int
        class Order(BaseModel):
            lines: list[Line]
        def job(body: Order | None) -> OnlyForTypeCheckers:
            return body.lines[0].amount * 2
        """,
    )
    assert await world.task("job", {"lines": [{"amount": "4"}]}) == Answer(200, 8)
    refused = await world.task("job", {"lines": [{"amount": "many"}]})
    assert refused.status == 400
    assert "lines.0.amount" in refused.body
    assert '"many"' in refused.body


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import json\ndef job(body):\n  json.loads('')", "(tasks.py, line 3)"),
        ("def job(body):\n  raise SystemExit(3)", "SystemExit: 3 (tasks.py, line 2)"),
        ("async def job(body):\n  raise SystemExit(3)", "SystemExit: 3 (tasks.py, line 2)"),
        ("import asyncio\nasync def job(body):\n  asyncio.current_task().cancel()\n  await asyncio.sleep(9)", "line 4"),
        ("def job(body):\n  next(iter([]))", "StopIteration (tasks.py, line 2)"),
        ("\nimport sys\nsys.exit()", "SystemExit (tasks.py, line 2)"),
        ("import no_such_package", "No module named 'no_such_package' (tasks.py, line 1)"),
        ("x = 1\ndef job(:", "SyntaxError: invalid syntax (tasks.py, line 2)"),
        ("def jobs(body): pass", "Did you mean jobs?"),
        ("def job(body): return object()", "type object"),
        ("def job(body): return 1, 2", "status 2"),
        ("def job(body): return 1, 200, 3, 4", "length 4"),
        ("def job(body):\n  a = []\n  a.append(a)\n  return a", "[limits] nesting"),
        ("import itertools\ndef job(body): return itertools.count()", "[limits] state_bytes"),
    ],
)
async def test_whatever_goes_wrong_is_a_500_that_says_where(world, source, cause):
    define(world, source, "limits.state_bytes = 100000")
    answer = await world.task("job")
    assert answer.status == 500
    assert cause in answer.body


async def test_a_missing_file_or_task_is_named(world):
    world.configure('tasks.job = "gone.py:job"')
    assert "gone.py does not exist" in (await world.task("job")).body
    assert "Did you mean job?" in (await world.task("jobs")).body


async def test_siblings_win_over_our_own_packages_and_reload_when_changed(world):
    world.write("engine.py", "from catalog.prices import PRICE")
    world.write("catalog/prices.py", "PRICE = 1")
    world.write("json/notes.txt", "a folder must not hide a real package")
    define(
        world,
        """
        import json, engine
        calls = []
        def job(body):
            import catalog.prices
            calls.append(json.dumps(engine.PRICE + catalog.prices.PRICE))
            return calls
        """,
    )
    await world.task("job")
    assert (await world.task("job")).body == ["2", "2"]
    world.write("catalog/prices.py", "PRICE = 20")
    assert (await world.task("job")).body == ["40"]
    assert hasattr(sys.modules["engine"], "workspace")
    assert not list(world.root.rglob("__pycache__"))


async def test_concurrent_first_calls_share_one_import(world):
    define(world, "import time, itertools\ntime.sleep(0.05)\nn = itertools.count()\ndef job(body): return next(n)")
    answers = await asyncio.gather(*(world.task("job") for _ in range(20)))
    assert sorted(answer.body for answer in answers) == list(range(20))


async def test_plain_functions_run_side_by_side(world):
    define(world, "import threading\nall_here = threading.Barrier(30)\ndef job(body): return all_here.wait(20)")
    answers = await asyncio.gather(*(world.task("job") for _ in range(30)))
    assert {answer.body for answer in answers} == set(range(30))


async def test_hung_tasks_use_up_only_their_own_threads(world, gate):
    source = "import sys\ndef job():\n  sys.gate.entered.release()\n  sys.gate.wait()\ndef other(): return 1"
    define(world, source, "limits.task_threads = 2")
    await abandon(world, gate)
    assert await world.task("other") == Answer(200, 1)
    await abandon(world, gate)
    refused = await world.task("other")
    assert refused.status == 503
    assert "[limits] task_threads" in refused.body
    gate.set()
    async with asyncio.timeout(20):
        while (await world.task("other")).failed:
            await asyncio.sleep(0.01)


async def test_an_async_task_that_blocks_holds_up_nobody_for_long(world, gate):
    define(
        world,
        """
        import asyncio, sys
        async def job():
            sys.gate.entered.release()
            sys.gate.wait()
        async def other():
            return id(asyncio.get_running_loop())
        """,
    )
    usual = await world.task("other")
    await abandon(world, gate)
    spare = await asyncio.wait_for(world.task("other"), 20)
    assert spare.status == 200
    assert spare != usual
    gate.set()
    async with asyncio.timeout(20):
        while await world.task("other") != usual:
            await asyncio.sleep(0.01)


async def test_an_async_task_is_cancelled_at_its_deadline(world, gate):
    define(
        world,
        """
        import asyncio, sys
        async def job():
            sys.gate.entered.release()
            try:
                await asyncio.sleep(999)
            finally:
                sys.gate.set()
        """,
    )
    await abandon(world, gate)
    assert await asyncio.to_thread(gate.wait, 20)


async def test_hung_tasks_do_not_delay_exit_and_nothing_heavy_is_imported(world):
    define(
        world,
        """
        import asyncio, time
        def job():
            time.sleep(999)
        async def other():
            asyncio.get_running_loop().run_in_executor(None, time.sleep, 999)
            time.sleep(999)
        """,
    )
    script = """if True:
        import asyncio, pathlib, sys
        from engine.workspace.adapters.live import LivePorts
        from engine.runtime.ports import Call
        from engine.workspace.config_reader import load_config
        import engine.base.yaml_files
        async def main(root):
            ports = LivePorts(root, lambda: load_config(root))
            ports.setting("rest.server.port")
            calls = [asyncio.ensure_future(ports.call(Call("task", name, "n"))) for name in ("job", "other")]
            await asyncio.wait(calls, timeout=0.3)
        asyncio.run(main(pathlib.Path(sys.argv[1])))
        print(sorted({"httpx", "pydantic", "structlog", "yaml", "redis", "http.server"} & set(sys.modules)))
    """
    done = subprocess.run([sys.executable, "-c", script, world.root], capture_output=True, timeout=60)
    assert (done.stdout.strip(), done.stderr) == (b"[]", b"")


async def test_the_built_in_tasks_answer(world):
    assert await world.task("no.op", {"a": [None], "b": None}, H="v") == Answer(200, {"a": [None]}, {"H": "v"})
    hello = await world.task("v1.hello.task", {"name": "Ada", "amount": 2}, **{"X-App": "shop"})
    assert equal(hello.body, {"greeting": "Hello, Ada", "doubled": 4.0, "app": "shop"})
    handled = await world.task("simple.exception.handler", {"status": "418", "message": ["m"], "stack": "s"})
    assert handled == Answer(200, {"type": "error", "status": "418", "message": ["m"]})
    assert await world.task("simple.exception.handler", {"status": 1}) == Answer(200, {})


async def test_a_workspace_task_replaces_a_built_in_one(world):
    world.write("tasks.py", "def job(): return 'mine'")
    world.configure('[tasks]\nv1.hello.task = "tasks.py:job"')
    assert (await world.task("v1.hello.task")).body == "mine"
    assert world.ports.task_names().count("v1.hello.task") == 1
    assert world.ports.has_task("async.http.request")
