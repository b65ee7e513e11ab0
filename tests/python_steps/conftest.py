from tests.support.browser import agent, browser, page, playground  # noqa: F401
