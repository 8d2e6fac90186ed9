"""What a pool process makes of a fetched page: the visit that the store keeps."""

import hashlib

import orjson

from mainblock.models.errors import NoContent, PageError
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import Options
from mainblock.pipelines.record import Record
from mainblock.pipelines.store.rows import FAILED, NON_TOPIC, SKIPPED, TOPIC, Content, Visit


def analyse_pages(options: Options, signature: str, pages: list[FetchedPage]) -> list[Visit]:
    """One task of the pool."""
    visits = []
    for page in pages:
        try:
            visits.append(analyse_page(page, options, signature))
        except PageError as error:
            visits.append(visit_without_content(page, error))
    return visits


def analyse_page(page: FetchedPage, options: Options, signature: str) -> Visit:
    """All of a page's costly work, down to the JSON that the store keeps."""
    # Imported here, so that only the pool's processes pay for loading the analysis.
    from mainblock.models.page.document import parse
    from mainblock.pipelines.analysis import analyse

    document = parse(page.content(), page.url, page.content_type)
    if page.survey:
        record, findings = page.survey(document, lambda: analyse(document, options, page.fetched_at))
    else:
        record, findings = analyse(document, options, page.fetched_at), None
    outcome = TOPIC if record["is_topic"] else NON_TOPIC
    content = _content(record, options, signature, findings)
    validators = page.etag, page.last_modified
    return Visit(page.key or page.url, page.url, outcome, None, record["reason"], page.depth, content, *validators)


def visit_without_content(page: FetchedPage, error: PageError) -> Visit:
    outcome = SKIPPED if isinstance(error, NoContent) else FAILED
    return Visit(page.key or page.url, page.url, outcome, str(error), depth=page.depth)


def _content(record: Record, options: Options, signature: str, findings: bytes | None) -> Content:
    main_content = orjson.dumps([record["title"], record["text"] or record["markdown"] or record["xhtml"]])
    return Content(
        signature=signature,
        is_kept=int(record["is_topic"] or options.keep_all),
        is_topic=int(record["is_topic"]),
        stage=record["stage"],
        score=record["topic_score"],
        kind=record["kind"],
        language=record["language"],
        published=record["published"],
        fetched_at=record["fetched_at"],
        digest=hashlib.sha256(main_content).hexdigest()[:32],
        findings=findings,
        record=orjson.dumps(record).decode(),
    )
