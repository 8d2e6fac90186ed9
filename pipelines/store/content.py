"""A record as the store keeps it. This is made in the pool, so that the main process has little left to do."""

import orjson
from lxml import etree

from mainblock.pipelines.record import Record
from mainblock.pipelines.store.rows import Content
from mainblock.pipelines.store.wording import Wording

_HREFS = etree.XPath("//a/@href", smart_strings=False)


def content_of(
    record: Record,
    signature: str,
    is_kept: bool,
    findings: bytes | None = None,
    *,
    body_hash: str | None = None,
    layout: str | None = None,
    root: etree._Element | None = None,
    keeps_text: bool = True,
) -> Content:
    """`root` is the page's tree after the analysis, for a page that may be fetched again.

    Versions are compared by their `text`, so give it even if the user does not want it, and say so in `keeps_text`.
    """
    if root is None:
        wording = Wording.of(record)
    else:
        page_text = etree.tostring(root, method="text", encoding="unicode")
        wording = Wording.of(record, page_text, _HREFS(root))
    return Content(
        signature=signature,
        is_kept=int(is_kept),
        is_topic=int(record["is_topic"]),
        stage=record["stage"],
        score=record["topic_score"],
        kind=record["kind"],
        language=record["language"],
        published=record["published"],
        fetched_at=record["fetched_at"],
        digest=wording.digest() if is_kept else None,
        findings=findings,
        record=orjson.dumps(record if keeps_text else {**record, "text": None}).decode(),
        title=record["title"],
        body_hash=body_hash,
        layout=layout,
        wording=wording.pack() if root is not None or not keeps_text else None,
    )
