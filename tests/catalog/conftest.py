import pytest

from tests.support.server import ServerProcess


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """One server for a module's tests; each test works in a session of its own."""
    with ServerProcess(tmp_path_factory.mktemp("workspace")) as server:
        yield server


@pytest.fixture
def session(request):
    return f"test-{abs(hash(request.node.nodeid))}"
