"""What keeps a call cheap, and can be checked without a clock."""

import gc

import pytest

from engine.authoring.session.workbench import Workbench
from tests.support.dialects import deploy
from tests.support.scripts import GREETER


@pytest.mark.anyio
async def test_a_plain_call_leaves_nothing_for_the_garbage_collector(tmp_path):
    deploy(tmp_path, "greeter", GREETER)
    workbench = Workbench(tmp_path)
    runner, program = workbench.runner, workbench.workspace.program("greeter")
    await runner.call(runner.deployed_launch(program, {"name": "Ada"}))
    gc.collect()
    gc.disable()
    try:
        for _ in range(200):
            await runner.call(runner.deployed_launch(program, {"name": "Ada"}))
        assert gc.collect() < 200  # other tests' threads may leave a little
    finally:
        gc.enable()
        await workbench.aclose()
