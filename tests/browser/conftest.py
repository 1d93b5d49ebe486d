import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import launch


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def fresh_page(chromium):
    """Open a URL in a browser that has seen nothing yet."""
    contexts = []

    def open_page(url, **context):
        contexts.append(
            chromium.new_context(**{"viewport": {"width": 1440, "height": 900}} | context)
        )
        page = contexts[-1].new_page()
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.response = page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
