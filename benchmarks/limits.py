"""How soon each overload is refused under the default limits, and that real use is not. Linux only.

    python -m benchmarks.limits [WORD...]

Each row has a fresh server with 4 GB of address space. `stall` is the longest that a ping waited meanwhile.
"""

import json
import resource
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from time import perf_counter
from typing import Any

from engine.base.limits import Limits
from tests.limits.flooding import flooding_server
from tests.limits.overloads import OVERLOADS, Overload, answer_to, caller, deploy
from tests.support.scripts import mapper
from tests.support.server import ServerProcess

TARGET_S = 2.0
ADDRESS_SPACE = 4 * 10**9

Call = tuple[str, dict[str, Any]]


def sub_graph_calls(server: ServerProcess, *_: object) -> Call:
    deploy(server, "child", mapper("input.body.n -> output.body"))
    each = ("for_each[]=input.body -> model.n", "input[]=model.n -> n", "output[]=result -> output.body")
    deploy(server, "parent", caller("child", *each))
    return "call_graph", {"graph_id": "parent", "body": list(range(10_000))}


def large_body(server: ServerProcess, *_: object) -> Call:
    copies = ("input.body -> model.rows", "model.rows -> output.body.rows")
    deploy(server, "copy", mapper(*copies, "$.input.body[?@.price > 1].id -> output.body.ids"))
    return "call_graph", {
        "graph_id": "copy",
        "body": [{"id": n, "name": f"n{n}", "price": 1.5} for n in range(210_000)],
    }


def long_chain(server: ServerProcess, *_: object) -> Call:
    names = [f"n{n}" for n in range(Limits().nodes - 2)]
    nodes = (f"create node {name}\nskill=graph.data.mapper\nmapping[]=int(1) -> output.body.{name}" for name in names)
    links = (f"connect {a} to {b} with then" for a, b in zip(["root", *names], [*names, "end"], strict=True))
    return "build", {"script": "\n".join(["create node root\ncreate node end", *nodes, *links]), "bodies": [{}]}


def many_sessions(server: ServerProcess, *_: object) -> Call:
    for number in range(10_000):
        server.ok("create_node", session=f"s{number}", name="root")
    return "list_graphs", {"kind": "sessions"}


REAL_USE = [
    Overload("10,000 sub-graph calls", "", sub_graph_calls),
    Overload("a 10 MB body, copied twice", "", large_body),
    Overload("building and running 10,000 nodes", "", long_chain),
    Overload("listing 10,000 sessions", "", many_sessions),
]


def measure(overload: Overload, url: str) -> bool:
    """Prints a row, and returns whether it met the target."""
    with tempfile.TemporaryDirectory() as root, ServerProcess(root) as server, ThreadPoolExecutor(1) as waiter:
        resource.prlimit(server.process.pid, resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
        tool, arguments = overload.prepare(server, Limits(), url)
        request_id = server.begin("tools/call", name=tool, arguments=arguments)
        began, stall = perf_counter(), 0.0
        answer = waiter.submit(answer_to, server, request_id)
        while wait([answer], 0.01).not_done:
            asked = perf_counter()
            server.request("ping")
            stall = max(stall, perf_counter() - asked)
        took = perf_counter() - began
        server.ok("call_graph", graph_id="example-echo", body={})
        status = Path(f"/proc/{server.process.pid}/status").read_text(encoding="utf-8")
    peak_mb = int(status.partition("VmHWM:")[2].split()[0]) // 1024
    result = answer.result()
    is_right = f"([limits] {overload.limit})" in json.dumps(result) if overload.limit else result["ok"]
    verdict = "WRONG" if not is_right else "SLOW" if overload.limit and took > TARGET_S else ""
    print(
        f"| {overload.name} | {overload.limit or 'none'} | {took:.2f} | {stall:.2f} | {peak_mb} | {verdict} |",
        flush=True,
    )
    return not verdict


def main(words: list[str]) -> int:
    print("| Call | Refused by | Seconds | Stall | Peak MB | |\n|---|---|---|---|---|---|")
    chosen = [each for each in (*OVERLOADS, *REAL_USE) if not words or any(word in each.name for word in words)]
    with flooding_server() as url:
        misses = sum(not measure(each, url) for each in chosen)
    print(f"\n{len(chosen) - misses} of {len(chosen)} met the target.")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
