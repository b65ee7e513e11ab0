import pytest

from tests.support.forked_server import QuickServer


@pytest.fixture
def database_path(tmp_path):
    return tmp_path / ".minigraph" / "state.db"


@pytest.fixture
def quick(tmp_path):
    """A real server process on an empty workspace at `tmp_path`."""
    with QuickServer(tmp_path) as server:
        yield server
