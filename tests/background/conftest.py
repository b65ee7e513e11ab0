import pytest

from tests.support.background import configure
from tests.support.redis_server import redis_server  # noqa: F401
from tests.support.shop_service import Shop, running


@pytest.fixture(autouse=True)
def needs_the_extra():
    pytest.importorskip("dbos", reason="the server extra is not installed, so no background run is tested")


@pytest.fixture
def shop():
    with running(Shop()) as shop:
        yield shop


@pytest.fixture
def root(tmp_path, shop):
    configure(tmp_path, shop)
    return tmp_path
