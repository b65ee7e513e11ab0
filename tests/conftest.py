import pytest

from tests.support.postgres_server import find_programs, running_postgres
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


@pytest.fixture(scope="session")
def postgres_server():
    """A real PostgreSQL; under xdist each worker has its own. A test that stops it must start it again."""
    if find_programs() is None:
        pytest.skip("PostgreSQL is not installed, so nothing is tested on it")
    pytest.importorskip("psycopg", reason="the server extra is not installed, so nothing is tested on PostgreSQL")
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    """The URL of an empty database, with its password."""
    with postgres_server.database() as url:
        yield url
