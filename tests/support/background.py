"""Graphs and servers for tests of background runs, wake-ups and schedules."""

import os
import time

from engine.language.graph.file_format import write_graph
from tests.support.graphs import built
from tests.support.served import Served
from tests.support.workflows import links, mapper, node

WAIT_S = 90
ASYNC = {"prefer": "respond-async"}
TAKEN_OVER = "Runs of a server that has gone were queued again"

_TASKS = """
import pathlib, uuid

def quote(body):
    "A read that never gives the same answer twice."
    with open(pathlib.Path(__file__).with_name("quotes"), "a") as file:
        file.write("x")
    return {"price": uuid.uuid4().hex}
"""
QUOTE = node("quote", "task", "task=v1.quote", "output[]=result.price -> model.price")


def configure(root, shop, store_setting="", more=""):
    tasks = '[tasks]\n"v1.quote" = { call = "tasks.py:quote", effect = "read" }\n'
    (root / "tasks.py").write_text(_TASKS, encoding="utf-8")
    text = f'{store_setting}[config]\n"shop.url" = "{shop.url}"\n{tasks}{more}'
    (root / "minigraph.toml").write_text(text, encoding="utf-8")


def quotes(root):
    return len((root / "quotes").read_bytes())


def line(*nodes, root=(), answer=()):
    """A graph that goes through these nodes in turn."""
    names = [each.split()[2] for each in nodes]
    ending = mapper("done", "model.cid -> output.body.cid", *answer)
    frame = [node("root", None, "purpose=A job", *root), ending, node("end")]
    return "".join([*frame, *nodes, links(" ".join(["root", *names, "done", "end"]))])


def deploy(root, graph_id, script):
    (root / "graphs").mkdir(exist_ok=True)
    (root / "graphs" / f"{graph_id}.json").write_bytes(write_graph(built(script)))


def until(found):
    """What `found` gives, once that is anything."""
    deadline = time.monotonic() + WAIT_S
    while not (result := found()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Server(Served):
    may_log = (TAKEN_OVER, "Times of a schedule were missed")

    def start(self, graph_id, cid="A", **body):
        reply = self.http.post(f"/api/graph/{graph_id}", json=body, headers=ASYNC | {"x-correlation-id": cid})
        assert reply.status_code == 202, reply.text
        return reply.json()["run_id"]

    def call(self, graph_id, cid="A", **body):
        return self.http.post(f"/api/graph/{graph_id}", json=body, headers={"x-correlation-id": cid})

    def run(self, run_id):
        reply = self.http.get(f"/api/runs/{run_id}")
        assert reply.status_code == 200, reply.text
        return reply.json()

    def settled(self, run_id, *states):
        states = states or ("finished", "cancelled", "needs-decision")
        return until(lambda: (run := self.run(run_id))["state"] in states and run)

    def listed(self, **query):
        reply = self.http.get("/api/operator/workflows", params=query)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def runs(self, **query):
        return self.listed(background="true", **query)["background_runs"]

    def steer(self, action, **arguments):
        reply = self.http.post("/api/operator/workflows/steer", json={"action": action, **arguments})
        assert reply.status_code == 200, reply.text
        return reply.json()

    def logged(self):
        return os.pread(self._stderr.fileno(), 1 << 24, 0).decode()

    def kill(self):
        self.process.kill()
        self.process.wait()
