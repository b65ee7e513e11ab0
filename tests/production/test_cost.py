"""What keeps a call cheap, and can be checked without a clock."""

import subprocess
import sys

from tests.support.dialects import deploy
from tests.support.scripts import GREETER

# The collector counts for the whole process, so this runs in one where no other test has left threads behind.
COUNT_GARBAGE = """
import asyncio, gc, pathlib, sys
from engine.authoring.session.workbench import Workbench

async def main():
    workbench = Workbench(pathlib.Path(sys.argv[1]))
    runner, program = workbench.runner, workbench.workspace.program("greeter")
    await runner.call(runner.deployed_launch(program, {"name": "Ada"}))
    gc.collect()
    gc.disable()
    for _ in range(200):
        await runner.call(runner.deployed_launch(program, {"name": "Ada"}))
    print(gc.collect())
    await workbench.aclose()

asyncio.run(main())
"""


def test_a_plain_call_leaves_nothing_for_the_garbage_collector(tmp_path):
    deploy(tmp_path, "greeter", GREETER)
    counted = subprocess.run([sys.executable, "-c", COUNT_GARBAGE, tmp_path], capture_output=True, check=True)
    assert int(counted.stdout) < 200  # one cycle for each call would reach it
