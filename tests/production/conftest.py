import pytest

from tests.support.production import Production


@pytest.fixture(scope="session")
def production(tmp_path_factory):
    """One server, with tokens, for the tests that leave it as they found it."""
    with Production(tmp_path_factory.mktemp("production")) as server:
        yield server
