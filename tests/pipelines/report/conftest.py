import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.servers import require


# Playwright runs an event loop in this thread, so it must be gone before other modules' tests start their own.
@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    require(path, "Chromium: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Open a page, and fail the test if it loads anything, or logs anything, as a refusal by its policy would."""
    context = browser.new_context(offline=True)
    path, events = tmp_path / "shown.html", []

    def open_page(html, width=1200):
        path.write_text(html, "utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", events.append)
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("window.ran") is None
        return page

    yield open_page
    context.close()
    assert not events
