"""Measures whether the guide is enough for a model that has seen nothing of this project.

    python -m benchmarks.guide.trial PORT

Give a fresh model one address and nothing else. Each problem has a server and a workspace of its own.

    GET  /PROBLEM        the statement, and what an MCP client would show: instructions and tools
    POST /PROBLEM/TOOL   call a tool with these JSON arguments; the reply is the result's text
    GET  /               the scores, from checks that the model never sees
"""

import json
import sys
import tempfile
import uuid
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from engine.base.matching import matches
from tests.support.server import ServerProcess
from tests.support.stub import running_stub

_LINES = Path(__file__).with_name("problems.jsonl").read_text(encoding="utf-8").splitlines()
PROBLEMS = {problem["id"]: problem for problem in map(json.loads, _LINES)}


class Trial:
    def __init__(self, problem: dict[str, Any]) -> None:
        self.problem = problem
        self.server = ServerProcess(tempfile.mkdtemp())
        self.calls: list[str] = []
        self.bytes_read = 0
        self.session = "default"
        self.first_draft: dict[str, Any] | None = None

    def briefing(self, api: str) -> str:
        tools = [
            {key: tool[key] for key in ("name", "description", "inputSchema")}
            for tool in self.server.request("tools/list")["tools"]
        ]
        statement = self.problem["statement"].replace("{api}", api)
        return f"PROBLEM\n{statement}\n\nSERVER\n{self.server.hello['instructions']}\n\nTOOLS\n{json.dumps(tools)}\n"

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        result = self.server.request("tools/call", name=tool, arguments=arguments)
        text: str = result["content"][0]["text"]
        self.calls.append(
            f"{tool}{':' + arguments['topic'] if arguments.get('topic') else ''}{'!' * result['isError']}"
        )
        self.bytes_read += len(text.encode())
        if tool == "build":
            self.session = arguments.get("session", "default")
            self.first_draft = self.first_draft or self._draft()
        print(
            json.dumps({"problem": self.problem["id"], "tool": tool, "arguments": arguments, "reply": text}), flush=True
        )
        return text

    def score(self) -> str:
        verdicts = ["pass" if draft and self._passes(draft) else "FAIL" for draft in (self.first_draft, self._draft())]
        return " | ".join(
            [self.problem["id"], *verdicts, str(len(self.calls)), f"{self.bytes_read:,}", " ".join(self.calls)]
        )

    def _draft(self) -> dict[str, Any]:
        graph: dict[str, Any] = self.server.ok("describe_graph", format="json", session=self.session)["graph"]
        return graph

    def _passes(self, draft: dict[str, Any]) -> bool:
        session = uuid.uuid4().hex
        self.server.ok("build", graph=draft, session=session)
        for check in self.problem["checks"]:
            model = {"cid": session + check.get("cid", uuid.uuid4().hex)}
            run = self.server.tool("run", body=check["body"], model=model, session=session)
            output = run.get("output", {})
            exact = matches(check["answer"], output.get("body")) and matches(output["body"], check["answer"])
            if not (run["ok"] and exact and output.get("status", 200) == check["status"]):
                return False
        return True


def main() -> None:
    trials: dict[str, Trial] = {}

    @cache
    def trial(name: str) -> Trial:
        return trials.setdefault(name, Trial(PROBLEMS[name]))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            heading = "problem | first build | at the end | calls | bytes read | calls made (! failed)"
            name = self.path.strip("/")
            self.reply(
                trial(name).briefing(stub.url) if name else "\n".join([heading, *map(Trial.score, trials.values())])
            )

        def do_POST(self) -> None:
            name, tool = self.path.strip("/").split("/")
            self.reply(trial(name).call(tool, json.loads(self.rfile.read(int(self.headers["content-length"])))))

        def reply(self, text: str) -> None:
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(f"{text}\n".encode())

    with running_stub() as stub:
        ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()


if __name__ == "__main__":
    main()
