"""Measures whether the tools alone are enough for a model that has seen nothing of this project.

    python -m benchmarks.guide.trial PORT

Give a fresh model one address and nothing else. Each problem has a server and a workspace of its own.

    GET  /PROBLEM        the statement, and what an MCP client would show: instructions and tools
    POST /PROBLEM/TOOL   call a tool with these JSON arguments; the reply is the result's text
    GET  /               the scores, from checks that the model never sees

Every call and its reply is printed as a line of JSON.
"""

import json
import sys
import tempfile
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.guide.problem import NAMES, Problem, count_lines
from tests.support.server import ServerProcess

HEADING = "problem | first build | at the end | lines | in Python | calls made (! failed)"
_SPARE_GRAPH = "under-trial"


class Trial:
    def __init__(self, name: str) -> None:
        self.problem = Problem(name)
        self.workspace = Path(tempfile.mkdtemp())
        self.server = ServerProcess(self.workspace)
        self.calls: list[str] = []
        self.session = "default"
        self.first_script = ""
        self.first_draft: dict[str, Any] | None = None

    def briefing(self) -> str:
        tools = [
            {key: tool[key] for key in ("name", "description", "inputSchema")}
            for tool in self.server.request("tools/list")["tools"]
        ]
        instructions = self.server.hello["instructions"]
        return f"PROBLEM\n{self.problem.statement}\n\nSERVER\n{instructions}\n\nTOOLS\n{json.dumps(tools)}\n"

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        result = self.server.request("tools/call", name=tool, arguments=arguments)
        text: str = result["content"][0]["text"]
        topic = f":{arguments['topic']}" if arguments.get("topic") else ""
        self.calls.append(f"{tool}{topic}{'!' * result['isError']}")
        if tool == "build":
            self.session = arguments.get("session", "default")
            self.first_draft = self.first_draft or self._draft()
            self.first_script = self.first_script or arguments.get("script", "")
        print(
            json.dumps({"problem": self.problem.name, "tool": tool, "arguments": arguments, "reply": text}), flush=True
        )
        return text

    def score(self) -> str:
        drafts = (self.first_draft, self._draft())
        verdicts = [self._failure(draft) or "pass" if draft else "no build" for draft in drafts]
        lines = count_lines(self.first_script), self.problem.python_lines
        return " | ".join([self.problem.name, *verdicts, *map(str, lines), " ".join(self.calls)])

    def _draft(self) -> dict[str, Any]:
        graph: dict[str, Any] = self.server.ok("describe_graph", format="json", session=self.session)["graph"]
        return graph

    def _failure(self, draft: dict[str, Any]) -> str | None:
        """The draft is called as a deployed graph, on a server of its own that has any graphs which it calls."""
        with tempfile.TemporaryDirectory() as folder:
            graphs = Path(folder, "graphs")
            graphs.mkdir()
            for deployed in self.workspace.glob("graphs/*.json"):
                (graphs / deployed.name).write_bytes(deployed.read_bytes())
            (graphs / f"{_SPARE_GRAPH}.json").write_text(json.dumps(draft), encoding="utf-8")
            with ServerProcess(folder) as server:

                def solution(body: Any, cid: str) -> tuple[int, Any]:
                    reply = server.tool(
                        "call_graph", graph_id=_SPARE_GRAPH, body=body, headers={"x-correlation-id": cid}
                    )
                    return reply.get("status", 500), reply.get("body")

                return self.problem.failure(solution)


def main() -> None:
    trials: dict[str, Trial] = {}

    @cache
    def trial(name: str) -> Trial:
        return trials.setdefault(name, Trial(NAMES[NAMES.index(name)]))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            name = self.path.strip("/")
            self.reply(trial(name).briefing() if name else "\n".join([HEADING, *map(Trial.score, trials.values())]))

        def do_POST(self) -> None:
            name, tool = self.path.strip("/").split("/")
            self.reply(trial(name).call(tool, json.loads(self.rfile.read(int(self.headers["content-length"])))))

        def reply(self, text: str) -> None:
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(f"{text}\n".encode())

    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()


if __name__ == "__main__":
    main()
