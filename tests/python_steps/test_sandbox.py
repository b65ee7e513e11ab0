"""The adapter, with the real sandbox."""

import asyncio
import textwrap
from dataclasses import replace

import pytest

from engine.base.limits import Limits
from engine.base.values import Float32, equal
from engine.language.python_code import signature_of
from engine.runtime.ports import Call, PythonJob
from engine.workspace.adapters.live import LivePorts
from engine.workspace.config import Config, TaskEntry

pytestmark = pytest.mark.anyio

NOON_NS = 1_767_268_800 * 10**9  # 2026-01-01 12:00 UTC
ENDLESS = "def run():\n    while True:\n        pass"


class Bench:
    def __init__(self, root):
        self.config = Config()
        self.ports = LivePorts(root, lambda: self.config)

    def limit(self, **limits):
        self.config = replace(self.config, limits=Limits(**limits))

    async def run(self, code, body=None, headers=None, *, zone="UTC", seed="a"):
        code = textwrap.dedent(code).strip()
        job = PythonJob(code, signature_of(code), NOON_NS, zone, seed)
        return await self.ports.call(Call("python", "my.step", "work", body or {}, headers or {}, python=job))

    async def failure(self, code, status=500):
        answer = await self.run(code)
        assert answer.status == status, answer
        return answer.body


@pytest.fixture
async def bench(tmp_path):
    opened = Bench(tmp_path)
    yield opened
    await opened.ports.aclose()


SAME_AS_A_TASK = [
    "def run(body): return body",
    "def run(): return None",
    "def run(): return [2**63 - 1, 2**63, -(2**63) - 1]",
    "def run(): return {'a': {'gone': None}, 'b': '\\x00é'}",
    "def run(order, /): return order['n'] + 1",
    "def run(*, body, headers): return [body['n'], headers]",
    "def run(headers): return headers",
    "def run(headers, body): return body['n'], 201",
    "def run(*given): return given[0]['n'], 404, {'x-n': 1}",
    "async def run(body): return body['n']",
    "def run(body): return {'gone': None, 'kept': [None], 1: 2**70, True: (1, 2), 2.5: -0.0}",
    "def run(body): return [{'b': 1}.keys(), {'b': 1}.values(), {'b': 1}.items(), range(2), map(str, [1]), {3, 1}]",
    "def run(body): return b'ab', 200",
    "def run(body):\n    body['rows'].append(3)\n    return body",
    "type = 'mine'\ndef run(body): return type, 202",
    "from collections import Counter, deque, namedtuple\n"
    "def run(body): return namedtuple('P', 'x y')(Counter('aab'), deque([1]))",
    "import datetime as d, decimal, pathlib\n"
    "def run(body): return {d.date(2026, 1, 2): [decimal.Decimal('1.5'), d.timedelta(1), pathlib.Path('a')]}",
    "from dataclasses import dataclass\n@dataclass\nclass Line:\n    n: int\ndef run(body): return [Line(1)]",
]


@pytest.mark.parametrize("code", SAME_AS_A_TASK)
@pytest.mark.parametrize("extra", [{}, {"raw": b"\x00\xff"}], ids=["json", "bytes"])
async def test_the_code_gives_the_same_answer_as_a_workspace_task(bench, tmp_path, code, extra):
    rows = [1, 2.0]
    body = {"n": 1, "rows": rows, "same": rows, "text": 'é\n"😀', "half": Float32(0.5), **extra}
    (tmp_path / "tasks.py").write_text(code, encoding="utf-8")
    bench.config = Config(tasks={"moved": TaskEntry("tasks.py:run")})
    as_task = await bench.ports.call(Call("task", "moved", "work", body, {"a": "b"}))
    as_step = await bench.run(code, body, {"a": "b"})
    assert as_task.status != 500
    assert equal(as_step.to_json(), as_task.to_json()), (as_step, as_task)
    assert rows == [1, 2.0]


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("def run(body):\n\n    return 1 / 0", "ZeroDivisionError: division by zero (line 3: return 1 / 0)"),
        ("def inner(x):\n    return x['k']\ndef run(body):\n    inner({})", "KeyError: k (line 2: return x['k'])"),
        ("def run(body):\n    raise TimeoutError('mine')", "TimeoutError: mine (line 2:"),
        ("def run(body)\n    return 1", "SyntaxError: Expected `:`, found newline (line 1: def run(body))"),
        ("def run(body):\n    return [1,", "(line 2: return [1,)"),
        ("def run(body):\n    return run(body)", "RecursionError"),
        ("def run(body):\n    get = body.get", "wrap .get(…) in a lambda"),
        ("def run(body): return next(n for n in [1])", "write next(iter(…))"),
        ("def run(body):\n    for n in range(200): body = [body]\n    return body", "[limits] nesting"),
        ("def run(body, other): pass", "missing 1 required positional argument: 'other'"),
        ("class A:\n    def run(self): pass", "no function named run"),
        ("def run(body): pass\nreturn 1", "returned outside any function"),
        ("def run(body): return 1, 2, 3, 4", "a tuple of length 4"),
        ("def run(body): return {}, 'ok'", "is not from 100 to 599"),
        ("def run(body): return [run]", "an object of type function"),
        ("import re\ndef run(body): return re.match('a', 'a')", "an object of type "),
        ("def run(body): pass\nreturn 1, 2, 3, 4", "returned outside any function"),
        ("def run(body):\n    body['me'] = body\n    return body", "[limits] nesting"),
    ],
)
async def test_a_failure_names_its_cause_and_its_line(bench, code, told):
    message = await bench.failure(code)
    assert message.startswith("The Python step my.step failed. ")
    assert told in message


async def test_syntax_newer_than_the_servers_own_runs(bench):
    assert (await bench.run('def run(body):\n    return f"{body["a"]}!"', {"a": 1})).body == "1!"
    assert (
        await bench.run("def run(body):\n    try: return body['b']\n    except KeyError, TypeError: return 2")
    ).body == 2


async def test_the_clock_and_randomness_are_those_of_the_job(bench):
    code = """
        import datetime, random, time
        def run():
            time.sleep(3600)
            return [datetime.datetime.now().isoformat(), time.time(), random.random()]
    """
    first, again, other = [(await bench.run(code, zone="Asia/Tokyo", seed=seed)).body for seed in "aab"]
    assert first[:2] == ["2026-01-01T21:00:00", NOON_NS / 1e9]
    assert first == again != other


async def test_a_call_sees_nothing_of_the_one_before(bench):
    code = "seen = []\ndef run():\n    seen.append(1)\n    return seen"
    assert [(await bench.run(code)).body for _ in range(2)] == [[1], [1]]
    assert "NameError" in await bench.failure("def run(): return seen")


async def test_what_is_printed_is_kept_up_to_its_limit_even_after_a_failure(bench, capfd):
    bench.limit(python_printed=10)
    assert (await bench.run("def run():\n    print('a', 1)\n    1 / 0")).printed == "a 1\n"
    assert (
        await bench.run("def run():\n    for n in range(50): print(n % 2)")
    ).printed == "0\n1\n" * 2 + "0\n… (100 characters)"
    assert capfd.readouterr() == ("", "")


async def test_it_reaches_no_file_environment_network_or_process(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("STEP_TEST_SECRET", "hunter2")
    (tmp_path / "note.txt").write_text("hunter2", encoding="utf-8")
    note, new = repr(str(tmp_path / "note.txt")), repr(str(tmp_path / "new.txt"))
    refused = {
        f"open({note}).read()": "PermissionError",
        f"open({new}, 'w').write('x')": "PermissionError",
        f"pathlib.Path({note}).read_text()": "PermissionError",
        f"os.listdir({str(tmp_path)!r})": "PermissionError",
        "os.environ['STEP_TEST_SECRET']": "not supported",
        "os.getenv('STEP_TEST_SECRET')": "not supported",
        "os.urandom(4)": "not supported",
    }
    for expression, told in refused.items():
        assert told in await bench.failure(f"import os, pathlib\ndef run(): return {expression}")
    for module in ("socket", "subprocess", "urllib.request", "engine"):
        assert "ModuleNotFoundError" in await bench.failure(f"import {module}\ndef run(): pass")
    assert not (tmp_path / "new.txt").exists()


@pytest.mark.parametrize(
    "code",
    [ENDLESS, "def run():\n    while True:\n        try: sum(range(10**12))\n        except BaseException: pass"],
)
async def test_time_is_limited(bench, code):
    bench.limit(python_ms=100)
    assert "the limit is 100 ([limits] python_ms)" in await bench.failure(code, 408)
    bench.limit()
    assert (await bench.run("def run(): return 1")).body == 1


@pytest.mark.parametrize("greedy", ["'a' * 10**10", "[str(n) * 1000 for n in range(10**7)]", "10 ** 10 ** 10"])
async def test_memory_is_limited(bench, greedy):
    bench.limit(python_bytes=10_000_000, python_ms=60_000)
    assert "the limit is 10,000,000 ([limits] python_bytes)" in await bench.failure(f"def run(): return {greedy}")
    assert (await bench.run("def run(): return 1")).body == 1


@pytest.mark.parametrize("result", ["[[0] * 100] * 100", "'a' * 200_000", "[b'a' * 1000] * 200"])
async def test_the_result_is_limited(bench, result):
    bench.limit(state_bytes=100_000)
    assert "[limits] state_bytes" in await bench.failure(f"def run(): return {result}")


async def test_the_code_is_limited(bench):
    bench.limit(python_code=10)
    assert "[limits] python_code" in await bench.failure("def run(): return 1", 400)


async def test_steps_wait_for_a_worker_and_a_cancelled_one_frees_its_own(bench):
    bench.limit(python_workers=1, python_ms=600_000)
    await bench.run("def run(): pass")
    hog = asyncio.create_task(bench.run(ENDLESS))
    await asyncio.sleep(0.05)
    waiting = asyncio.create_task(bench.run("def run(): return 1"))
    assert not (await asyncio.wait([hog, waiting], timeout=0.2))[0]
    hog.cancel()
    assert (await asyncio.wait_for(waiting, 60)).body == 1


async def test_the_owner_can_turn_steps_off(bench):
    bench.config = Config(python_steps=False)
    assert "turns Python steps off" in await bench.failure("def run(): pass", 403)


async def test_a_missing_sandbox_fails_only_the_step(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("MONTY_BIN", str(tmp_path / "absent"))
    assert "The sandbox cannot start" in await bench.failure("def run(): pass")
