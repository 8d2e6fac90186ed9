"""Finds and starts Chromium, and keeps its pages within their memory."""

import asyncio
import logging
import os
import re
import shutil
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Error, Playwright

from mainblock.crawler.site.fetching import NoBrowser

logger = logging.getLogger("mainblock")

WATCH_SECONDS = 0.25
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_FLAGS = (
    # No name resolves, so what has no gateway goes nowhere. That includes the browser's own calls home.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    # UDP would go round the gateway. Chrome and its headless shell name this switch differently.
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--block-new-web-contents",
    "--disable-gpu",
)
_ABSENT = re.compile("doesn't exist|is not found")
_NO_SANDBOX = re.compile("no usable sandbox|sandboxing failed|SUID sandbox|move to new namespace", re.IGNORECASE)
_OWN_MEMORY = re.compile(r"(?:RssAnon|RssShmem|VmSwap):\s*(\d+) kB")


async def launch(playwright: Playwright, path: str | None) -> Browser:
    """The user's choice, or else the first that starts of Playwright's own Chromium and the system's."""
    found = [{"executable_path": program} for program in map(shutil.which, _PROGRAMS) if program]
    choices = [{"executable_path": path}] if path else [{}, *found, {"channel": "chrome"}]
    faults = []
    for choice in choices:
        try:
            return await _launch(playwright, choice)
        except Error as error:
            logger.debug("Could not start a browser: %s", error)
            if path or not _ABSENT.search(error.message):
                faults.append(error.message.partition("\n")[0])
    raise NoBrowser(f"it did not start ({faults[0]})" if faults else "none is installed")


async def _launch(playwright: Playwright, choice: dict[str, Any]) -> Browser:
    # The crawl answers signals itself. Whenever it ends, its pipe closes, and Playwright's driver ends the browser.
    options = {**choice, "args": _FLAGS, "handle_sigint": False, "handle_sigterm": False}
    if os.geteuid() != 0:  # Chromium has no sandbox for root
        try:
            return await playwright.chromium.launch(chromium_sandbox=True, **options)
        except Error as error:
            if not _NO_SANDBOX.search(error.message):
                raise
            logger.warning("This system does not allow Chromium's sandbox, so pages' scripts run without it")
    return await playwright.chromium.launch(chromium_sandbox=False, **options)


async def watch_memory(browser: Browser, megabytes: float) -> None:
    """End each process of a page that takes too much. A limit on the scripts' heap would miss buffers and elements."""
    with suppress(Error):
        session = await browser.new_browser_cdp_session()
        while True:
            for process in (await session.send("SystemInfo.getProcessInfo"))["processInfo"]:
                with suppress(OSError):  # it has ended, or this is not Linux
                    if process["type"] == "renderer" and _megabytes_of(process["id"]) > megabytes:
                        os.kill(process["id"], signal.SIGKILL)
            await asyncio.sleep(WATCH_SECONDS)


def _megabytes_of(process: int) -> float:
    return sum(map(int, _OWN_MEMORY.findall(Path(f"/proc/{process}/status").read_text()))) / 1024
