"""The README's commands give what their comments say."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.server import CLI

README = (Path(__file__).parent.parent / "README.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```", README, re.M | re.S)


@pytest.mark.parametrize("marker", ["example-refund", "missing.txt"])
def test_a_command_prints_what_its_comment_says(tmp_path, marker):
    [script] = [text for _, text in BLOCKS if text.startswith("create node")]
    [commands] = [text.splitlines() for kind, text in BLOCKS if kind == "sh" and marker in text]
    (tmp_path / "missing.txt").write_text(script, encoding="utf-8")
    set_up = [line for line in commands if " # " not in line]
    for line in commands[len(set_up) :]:
        shell = "\n".join([*set_up, line]).replace("scripts/minigraph", CLI)
        env = os.environ | {"MINIGRAPH_WORKSPACE": str(tmp_path)}
        printed = json.loads(subprocess.run(["bash", "-c", shell], cwd=tmp_path, env=env, capture_output=True).stdout)
        promised = line.partition(" # ")[2]
        assert (
            json.dumps(printed) if promised.startswith("{") else f"{printed['status']} {printed['code']}"
        ) == promised
