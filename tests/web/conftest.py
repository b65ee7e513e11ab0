import pytest

from tests.support.browser import agent, browser, page, playground  # noqa: F401
from tests.support.served import Served, make_workspace


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """One `minigraph serve` for the tests that need no settings of their own. It must log nothing."""
    with Served(make_workspace(tmp_path_factory.mktemp("served"))) as server:
        yield server


@pytest.fixture
def console(served):
    with served.console() as opened:
        yield opened
