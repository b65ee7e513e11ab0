import pytest

from tests.support.replays import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
