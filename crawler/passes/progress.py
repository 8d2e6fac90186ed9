"""What a user sees of a crawl: a live line on a terminal or log lines elsewhere, and the closing summary."""

import asyncio
import logging
import shutil
import sys
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import Self

from scrapy.crawler import Crawler

from mainblock.crawler.passes.delivery import Delivery
from mainblock.crawler.passes.worker import Worker
from mainblock.pipelines.documents.kinds import DOCUMENT
from mainblock.pipelines.store import FAILED, NON_TOPIC, OUTCOMES, SKIPPED, TOPIC
from mainblock.pipelines.store_pipeline import StorePipeline

logger = logging.getLogger("mainblock")

TICK_SECONDS = 0.25
LOG_SECONDS = 10
CAUSES_SHOWN = 8
_ERASE_LINE = "\r\x1b[K"

Tally = list[tuple[str, str | None, int]]
"""How many URLs have each outcome and cause."""


class Progress:
    def __init__(self, crawler: Crawler, worker: Worker, delivery: Delivery, left: Callable[[], str]) -> None:
        self._stats = crawler.stats
        self._worker = worker
        self._delivery = delivery
        self._is_live = sys.stderr.isatty() and crawler.settings.getbool("LOG_ENABLED")
        self._left = left
        self._samples = deque([(time.monotonic(), 0)], maxlen=round(LOG_SECONDS / TICK_SECONDS))

    def __enter__(self) -> Self:
        self._ticking = asyncio.create_task(self._tick())
        for handler in logging.root.handlers if self._is_live else ():
            if isinstance(handler, logging.StreamHandler):
                handler.addFilter(self._erase)
        return self

    def __exit__(self, *_: object) -> None:
        self._ticking.cancel()
        for handler in logging.root.handlers:
            handler.removeFilter(self._erase)
        self._erase()

    async def _tick(self) -> None:
        logged = time.monotonic()
        while True:
            await asyncio.sleep(TICK_SECONDS)
            line = self._describe()
            if self._is_live:
                print(_ERASE_LINE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
            elif time.monotonic() - logged >= LOG_SECONDS:
                logged = time.monotonic()
                logger.info("%s", line)

    def _describe(self) -> str:
        counts = {outcome: self._stats.get_value(f"outcomes/{outcome}", 0) for outcome in OUTCOMES}
        stored, waiting = counts[TOPIC] + counts[NON_TOPIC], self._delivery.waiting
        pages = stored + waiting
        then, pages_then = self._samples[0]
        self._samples.append((time.monotonic(), pages))
        rate = self._worker.frontier.ask.rate = round((pages - pages_then) / (time.monotonic() - then), 2)
        shares = [f"{counts[TOPIC] / stored:.0%} topic"] if stored else []
        shares += [f"{waiting:,} waiting for a template"] if waiting else []
        rest = f"{rate:,.1f}/s, {counts[SKIPPED]:,} skipped, {counts[FAILED]:,} failed, {self._left()} left"
        return ", ".join([f"{pages:,} pages", *shares, rest])

    def _erase(self, _: object = None) -> bool:
        if self._is_live:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
        return True


def summarise(
    crawler: Crawler, storage: StorePipeline, state: str, tally: Tally, advice: list[str], feeds: list[str]
) -> None:
    """Count each outcome of the whole pass in this store, and say where the results are."""
    totals = Counter[str]()
    for outcome, _, count in tally:
        totals[outcome] += count
    lines = [f"Crawl {storage.crawl.name} {state}.", "  " + ", ".join(f"{totals[name]:,} {name}" for name in OUTCOMES)]
    for outcome in (SKIPPED, FAILED):
        causes = [f"  {outcome}: {count:,} {cause}" for found, cause, count in tally if found == outcome]
        # However many other causes there are, the user learns what was cut.
        shown = [line for rank, line in enumerate(causes) if rank < CAUSES_SHOWN or " trap: " in line]
        lines += shown + [f"  {outcome}: {len(causes) - len(shown)} more causes"] * (len(shown) < len(causes))
    if documents := sum(count for _, cause, count in tally if cause == DOCUMENT):
        lines.append(f"  {documents:,} PDF or Office files were passed over; -a documents=true reads them")
    lines += [f"  {line}" for line in advice]
    others = [where for store_id, where in storage.crawl.stores.items() if store_id != storage.store.id]
    lines += [f"  store: {storage.store.label}", *(f"  other workers' store: {where}" for where in others)]
    lines += [f"  feed: {feed}" for feed in feeds]
    text = "\n".join("".join(filter(str.isprintable, line)) for line in lines)
    if crawler.settings.get("LOG_FILE"):
        logger.info("%s", text)
    if crawler.settings.getbool("LOG_ENABLED") and not hasattr(crawler.spider, "_job"):
        print(text, file=sys.stderr)
