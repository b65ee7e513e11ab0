"""Which deployed runs outlive the server, and what they are filed under."""

from __future__ import annotations

import hashlib
import json
import re
from typing import Any

from engine.base.errors import clip
from engine.base.masking import Masker
from engine.base.values import map_at
from engine.language.model import SUSPEND
from engine.runs.record import RunRecord
from engine.runtime.program import Program
from engine.workspace.storage.runs import Filing

_CREDENTIAL = re.compile(r"(?:authorization|(?<!idempotency-)key|token|secret|password)\Z")
_SHORTEST_CREDENTIAL = 8  # a shorter text would turn up by chance


def is_worth_storing(record: RunRecord) -> bool:
    """Every deployed call pays for this question, so it must stay cheap."""
    return record.outcome.status >= 400 or record.launch.in_background or bool(_pausing_graphs(record))


def filing_of(record: RunRecord, masker: Masker) -> Filing:
    """Each workflow is a group. So is each status of a graph, lest a flood of 404s push out the one 500."""
    graph_id, status, pausing = record.launch.program.graph_id, record.outcome.status, _pausing_graphs(record)
    cid = map_at(record.state, "model").get("cid")
    digest = digest_of(cid if type(cid) is str else "")
    summary: dict[str, Any] = {"run_id": record.run_id, "graph_id": graph_id, "started_ms": record.started_ms}
    summary |= {"took_ms": record.took_ms, "ok": status < 400, "status": status}
    if problem := record.outcome.problem:
        error = clip(masker.text(callers_credentials(record).text(problem.message)), 300)
        summary |= {"code": problem.code, "node": problem.node, "error": error}
    elif status >= 400:
        summary["code"] = "error-status"
    group = f"/{graph_id}/{digest if pausing else status}"
    return Filing(group, graph_id, digest, json.dumps({"run": summary, "graphs": sorted({graph_id, *pausing})}))


def runs_of(graph_id: str, summaries: list[str]) -> list[dict[str, Any]]:
    """Those that ran the graph, whether it was called from outside or by another graph."""
    return [filed["run"] for filed in map(json.loads, summaries) if graph_id in filed["graphs"]]


def digest_of(cid: str) -> str:
    return hashlib.sha256(cid.strip().encode("utf-8", "surrogatepass")).hexdigest()[:32]


def callers_credentials(record: RunRecord) -> Masker:
    """Hides what the caller signed in with. It is no secret of the workspace, but it must not reach the disk."""
    request = map_at(record.launch.state, "input")
    headers = map_at(request, "header")
    found = {
        f"header.{name}": value.rpartition(" ")[2] if name.endswith("authorization") else value
        for name, value in headers.items()
        if type(value) is str and _CREDENTIAL.search(name)
    }
    found |= {f"cookie.{name}": value for name, value in map_at(request, "cookie").items() if type(value) is str}
    return Masker({name: text for name, text in found.items() if len(text) >= _SHORTEST_CREDENTIAL}, encoded=False)


def _pausing_graphs(record: RunRecord) -> list[str]:
    return [
        program.graph_id
        for program in (record.launch.program, *record.library.programs.values())
        if type(program) is Program and (step := program.steps.get("suspend")) and step.node.skill == SUSPEND
    ]
