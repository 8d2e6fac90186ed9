"""One Chromium for all the tests of our HTML views, and the checks that every view must pass."""

import os
import shutil
import subprocess

import pytest

from tests.support.servers import require, wait_until

WIDTHS = {"desktop": 1200, "phone": 360}
_FLAGS = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
# The texts whose contrast with what lies behind them is below WCAG AA's 4.5.
_FAINT_TEXTS = """() => {
  const paint = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (paint.fillStyle of ["white", ...colours]) paint.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : [];
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return [...document.querySelectorAll("body *")].filter((element) => {
    if (!hasText(element) || !element.checkVisibility()) return false;
    const ratio = luminance(behind(element)) / luminance([...behind(element), getComputedStyle(element).color]);
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((element) => element.outerHTML.slice(0, 80));
}"""
_FOCUS = """() => {
  const element = document.activeElement, box = element.getClientRects()[0];
  if (element === document.body) return null;
  const style = getComputedStyle(element), top = document.elementFromPoint(box.left + 4, Math.max(box.top, 0) + 4);
  return [element.outerHTML.slice(0, 80), element.contains(top) && style.outlineStyle !== "none"];
}"""


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """The address of a running browser."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    require(path, "Chromium: apt-get install chromium")
    profile = tmp_path_factory.mktemp("chromium")
    flags = [*_FLAGS.split(), "--remote-debugging-port=0", f"--user-data-dir={profile}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    with subprocess.Popen([path, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            ports = profile / "DevToolsActivePort"
            yield f"http://127.0.0.1:{wait_until(lambda: ports.exists() and ports.read_text()).split()[0]}"
        finally:
            process.terminate()


# Playwright runs an event loop in this thread, so it must be gone before other modules' tests start their own.
@pytest.fixture(scope="module")
def browser_tab(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.connect_over_cdp(chromium).new_page()


@pytest.fixture(params=WIDTHS.values(), ids=WIDTHS)
def width(request):
    return request.param


@pytest.fixture
def show(browser_tab, tmp_path):
    """Open a page, and fail the test if it loads anything, or logs anything, as a refusal by its policy would."""
    page, path, events = browser_tab, tmp_path / "shown.html", []
    listeners = {
        "request": lambda request: request.is_navigation_request() or events.append(request.url),
        "console": lambda message: events.append(message.text),
        "pageerror": lambda error: events.append(error),
    }

    def open_page(html, width=WIDTHS["desktop"]):
        path.write_text(html, "utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        assert page.url == path.as_uri()
        assert fits(page)
        assert page.evaluate("window.ran") is None
        return page

    for event, listener in listeners.items():
        page.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert not events


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def faint_texts(page):
    found = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        found += page.evaluate(_FAINT_TEXTS)
    return found


def walk_by_keyboard(page, key, most=40):
    """Press a key until the focus leaves the page. Each stop must be marked and in view. Gives their number."""
    for stops in range(most):
        page.keyboard.press(key)
        if not (focus := page.evaluate(_FOCUS)):
            return stops
        assert focus[1], focus[0]
    return most
