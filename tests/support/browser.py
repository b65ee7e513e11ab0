"""Real headless Chromium, from PATH, driven by Playwright."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

_QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
PATIENCE_MS = 20_000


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
    finally:
        context.close()
        assert [error for error in errors if not any(text in error for text in tolerated)] == []
    assert {urlsplit(address).netloc for address in addresses} <= {urlsplit(url).netloc}


def node(page, key):
    return page.locator(f'.node[data-key="{key}"]')


def edge(page, source, target):
    return page.locator(f'.edge[data-source="{source}"][data-target="{target}"]')


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel", name=name)
