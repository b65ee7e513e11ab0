import pytest

from tests.support.redis_server import redis_server  # noqa: F401
from tests.support.shop_service import Shop, running
from tests.support.stores import STORES, configured_store, setting_for
from tests.support.tools import Tools
from tests.support.workflows import Desk


@pytest.fixture
def shop():
    with running(Shop()) as service:
        yield service


@pytest.fixture(params=STORES)
def store_setting(request):
    return setting_for(request.param, request)


@pytest.fixture
def configure(tmp_path, shop, store_setting):
    def write(more="", url=shop.url):
        text = f'{store_setting}network.writes = "allow"\nconfig."shop.url" = "{url}"\n{more}'
        (tmp_path / "minigraph.toml").write_text(text, encoding="utf-8")

    write()
    return write


@pytest.fixture
def desk(tmp_path, configure):
    """The tools in this process, on each store in turn."""
    with Tools(tmp_path) as tools:
        yield Desk(tools)


@pytest.fixture
def store(tmp_path, store_setting):
    """Each store in turn, by itself."""
    (tmp_path / "minigraph.toml").write_text(store_setting, encoding="utf-8")
    with configured_store(tmp_path) as opened:
        yield opened
