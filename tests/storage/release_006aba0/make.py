"""Makes this folder's files with the code of release 006aba0: `python -m tests.storage.release_006aba0.make`."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.piggy_bank import DOUBLER, PIGGY_BANK, deploy, deposit
from tests.support.server import ServerProcess

HERE = Path(__file__).parent


class Release(ServerProcess):
    def __init__(self, workspace, source):
        self._source = source
        super().__init__(workspace)

    def _start(self, arguments, env):
        command = [sys.executable, "-c", "from mcp_server.launch import main; main()", *arguments]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self._source, stdin=pipe, stdout=pipe, stderr=self._stderr, env=env)


def fill(server):
    """Returns the calls that read it all back, each with the release's answer."""
    deploy(server, PIGGY_BANK)
    deposit(server, "ann", 100)
    deposit(server, "zoë: 7", 5)
    server.ok("build", script=DOUBLER)
    runs = [server.tool("run", body=body)["run_id"] for body in ({"n": 2.5, "name": "Zoë"}, {})]
    server.ok("create_node", name="note", properties={"text": "naïve ☃", "count": 3})
    server.ok("create_node", name="undone")
    server.ok("undo")
    calls = [("describe_graph", {"session": name, "format": "json"}) for name in ("default", "deploying")]
    calls += [("inspect", {"run_id": run_id, **key}) for run_id in runs for key in ({}, {"key": "input.body"})]
    return [(tool, arguments, server.ok(tool, **arguments)) for tool, arguments in calls]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as workspace:
        archive = Path(source, "release.zip")
        subprocess.run(["git", "archive", "--output", archive, "006aba0"], check=True)
        shutil.unpack_archive(archive, source)
        with Release(workspace, source) as release:
            answers = fill(release)
        (HERE / "answers.json").write_text(json.dumps(answers) + "\n", encoding="utf-8")
        shutil.copyfile(Path(workspace, ".minigraph", "state.db"), HERE / "state.db")
        shutil.copyfile(Path(workspace, "graphs", "piggy-bank.json"), HERE / "piggy-bank.json")
