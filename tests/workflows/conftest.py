import pytest

from engine.workspace.stores.configured import ConfiguredStore
from engine.workspace.workspace import Workspace
from tests.support.redis_server import redis_server  # noqa: F401
from tests.support.shop_service import Shop, running
from tests.support.tools import Tools
from tests.support.workflows import Desk


@pytest.fixture
def shop():
    with running(Shop()) as service:
        yield service


@pytest.fixture(params=["sqlite", "redis"])
def store_setting(request):
    if request.param == "sqlite":
        return ""
    return f'store.url = "{request.getfixturevalue("redis_server").url}"\n'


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
    workspace = Workspace(tmp_path)
    configured = ConfiguredStore(lambda: workspace.config, workspace.database)
    yield configured.current()
    configured.close()
    workspace.database.close()
