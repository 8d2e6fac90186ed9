"""One page outside any crawl, under the same limits of time and memory."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from mainblock.models.page.document import parse
from mainblock.pipelines.analysis import analyse
from mainblock.pipelines.options import Options, read_limits, read_options
from mainblock.pipelines.pool.protocol import Limits
from mainblock.pipelines.record import Record

# Below both of these a page cannot come near the usual limits, and is not worth the start of a process.
_SAFE_LENGTH = 2 * 2**20
_SAFE_TAGS = 50_000


def extract(
    html: bytes | str,
    url: str | None = None,
    *,
    content_type: str | None = None,
    formats: str = "text,markdown",
    settings: Mapping[str, Any] | None = None,
) -> Record:
    """The record of one page, judged alone and extracted whatever its verdict.

    Bytes are decoded as a browser would, by `content_type` (the HTTP header) if there is one. `settings` may hold
    EXTRACTION, MODEL_DIR, STAGE1_THRESHOLDS, SELECTORS, PAGE_SECONDS and PAGE_MEGABYTES. A page past a limit, or a
    wrong option, is a ValueError.
    """
    if not isinstance(html, bytes | str):
        raise TypeError(f"html must be bytes or str, not {type(html).__name__}")
    options = read_options(settings or {}, "all", formats)
    return run_within(read_limits(settings or {}), html, _record_of, html, url or None, content_type, options)


def run_within[T](limits: Limits, html: bytes | str, function: Callable[..., T], *arguments: Any) -> T:
    """Call a function that works on `html`. Where a limit might be met, it runs in a process that can be ended."""
    if os.name != "posix" or not any(limits) or (limits == Limits() and _is_safe(html)):
        return function(*arguments)
    from mainblock.pipelines.pool.children import run_in_child

    return run_in_child(limits, function, *arguments)


def _is_safe(html: bytes | str) -> bool:
    if len(html) > _SAFE_LENGTH:
        return False
    return (html.count(b"<") if isinstance(html, bytes) else html.count("<")) < _SAFE_TAGS


def _record_of(html: bytes | str, url: str | None, content_type: str | None, options: Options) -> Record:
    # Our matrices are small, and further threads would only burn the caller's other cores while they wait.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return analyse(parse(html, url, content_type), options)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
