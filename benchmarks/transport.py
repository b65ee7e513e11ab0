"""Our HTTP transport beside httpx's own pool, under the same client.

python -m benchmarks.transport

The work is that of `fanout-200`: 200 requests, of which one in ten takes 50 ms and the rest 5 ms. The two take
turns, and the service has a process of its own, so the processor time is the client's.
"""

import asyncio
import multiprocessing
import statistics
from collections.abc import Callable
from multiprocessing.queues import Queue
from pathlib import Path
from time import perf_counter, process_time

import httpx

from engine.runtime.http import request_of_task
from engine.workspace.adapters.http_client import HttpClient
from engine.workspace.adapters.http_transport import KeepAliveTransport
from engine.workspace.adapters.user_code import UserCode
from engine.workspace.config import Config
from tests.support.stub import Stub

REQUESTS = 200
REPEATS = 7
TRANSPORTS: dict[str, Callable[[bool], httpx.AsyncBaseTransport]] = {
    "ours": KeepAliveTransport,
    "httpx": lambda verify: httpx.AsyncHTTPTransport(limits=httpx.Limits(max_keepalive_connections=64)),
}


def serve(address: "Queue[str]") -> None:
    stub = Stub()
    address.put(stub.url)
    stub.serve_forever()


async def fan_out(client: HttpClient, host: str, at_once: int) -> tuple[float, float]:
    """Elapsed and processor time, in milliseconds."""
    numbers, config = iter(range(REQUESTS)), Config()

    async def work() -> None:
        for number in numbers:
            request = request_of_task({"host": host, "url": f"/slow/{5 if number % 10 else 50}"}, None)
            assert (await client.send(request, "", config)).status == 200

    began, used = perf_counter(), process_time()
    await asyncio.gather(*(work() for _ in range(at_once)))
    return (perf_counter() - began) * 1000, (process_time() - used) * 1000


async def measure(host: str, at_once: int) -> None:
    clients = {name: HttpClient(UserCode(Path()), transport=transport) for name, transport in TRANSPORTS.items()}
    rounds = [{name: await fan_out(each, host, at_once) for name, each in clients.items()} for _ in range(REPEATS + 1)]
    for name, client in clients.items():
        elapsed, used = map(statistics.median, zip(*(times[name] for times in rounds[1:]), strict=True))
        print(f"{at_once} at once  {name:6} {elapsed:5.0f} ms, of which {used:5.0f} ms of processor time")
        await client.aclose()


def main() -> None:
    address: Queue[str] = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=[address], daemon=True).start()
    host = address.get()
    for at_once in (10, 30):
        asyncio.run(measure(host, at_once))


if __name__ == "__main__":
    main()
