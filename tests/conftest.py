import pytest

from tests.support.server import ServerProcess
from tests.support.stub import running_stub


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def tools(tmp_path):
    """The tools in this process, on an empty workspace at `tmp_path`."""
    from tests.support.tools import Tools

    with Tools(tmp_path) as opened:
        yield opened


@pytest.fixture
def server(tmp_path):
    """The real server over stdio, on an empty workspace at `tmp_path`."""
    with ServerProcess(tmp_path) as process:
        yield process


@pytest.fixture
def stub():
    """A loopback HTTP API; tests/support/stub.py lists its routes."""
    with running_stub() as running:
        yield running
