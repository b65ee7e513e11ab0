"""Real headless Chromium, from PATH, driven by Playwright."""

import itertools
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from tests.support.served import SECRET, make_workspace
from tests.support.server import ServerProcess

_QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
PATIENCE_MS = 20_000
_numbers = itertools.count(1)


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("There is no chromium on PATH, so the page is not tested")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()


@contextmanager
def visit(browser, url, *, tolerated=(), **options):
    """A tab of its own. Leaving fails if the page logged an error that is not tolerated, or reached another origin."""
    context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
    context.set_default_timeout(PATIENCE_MS)
    page, errors, addresses = context.new_page(), [], []
    page.on("console", lambda message: message.type in ("error", "warning") and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.stack or str(error)))
    page.on("request", lambda request: addresses.append(request.url.removeprefix("blob:")))
    page.on("websocket", lambda socket: addresses.append(socket.url))
    try:
        page.goto(url)
        yield page
        origin = urlsplit(url).netloc or urlsplit(page.url).netloc  # a test may lead a blank tab to its server
    finally:
        context.close()
        assert [error for error in errors if not any(text in error for text in tolerated)] == []
    assert {urlsplit(address).netloc for address in addresses} <= {origin}


def node(page, key):
    return page.locator(f'#canvas .node[data-key="{key}"]')


def edge(page, source, target):
    return page.locator(f'#canvas .edge[data-source="{source}"][data-target="{target}"]')


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel", name=name)


GREETER = """
create node root
name=greeter
purpose=Greet someone
create node greet
skill=graph.data.mapper
mapping[]=input.body.name -> output.body.hello
create node end
connect root to greet with then
connect greet to end with then
"""


class Agent:
    """The MCP client's side of one session."""

    def __init__(self, server, session):
        self.server, self.session = server, session
        self.url = self.ok("describe_graph")["playground"]

    def ok(self, tool, /, **arguments):
        return self.server.ok(tool, session=self.session, **arguments)

    def tool(self, tool, /, **arguments):
        return self.server.tool(tool, session=self.session, **arguments)

    def properties(self, name):
        return self.ok("describe_graph", node=name)["node"]["properties"]


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright is up, no other test could start an event loop."""
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def playground(tmp_path_factory):
    """The stdio server with its page, on the workspace of `make_workspace`."""
    workspace = make_workspace(tmp_path_factory.mktemp("playground"))
    with ServerProcess(workspace, "--playground", "0", env={"WEB_TEST_SECRET": SECRET}) as server:
        yield server
        assert "Traceback" not in server.stderr()


@pytest.fixture
def agent(playground):
    return Agent(playground, f"test-{next(_numbers)}")


@pytest.fixture
def page(browser, agent):
    """The page of the agent's session, once it has its first scene."""
    with visit(browser, agent.url) as opened:
        opened.get_by_text("Nothing here yet").wait_for()
        yield opened


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def confirm(page, action):
    page.get_by_role("alertdialog").get_by_role("button", name=action, exact=True).click()


def definition_of(page, key):
    from playwright.sync_api import expect

    node(page, key).click()
    expect(page.get_by_label("Node name")).to_have_value(key)
    return page.get_by_label("Definition", exact=True)


def add_node(page, title, place=None):
    button(page, "Add node").click()
    if place:
        page.get_by_label("Where it goes").select_option(label=place)
    page.locator("#templates").get_by_role("button", name=title).click()


def drag_to_connect(page, source, target):
    node(page, source).locator(".port").hover()
    page.mouse.down()
    node(page, target).locator(".card").hover(force=True)
    page.mouse.up()
