"""What a pool process makes of a fetched page: the visit that the store keeps."""

from dataclasses import replace

from mainblock.models.errors import NoContent, PageError
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import Options
from mainblock.pipelines.record import Record
from mainblock.pipelines.store.rows import FAILED, NON_TOPIC, SKIPPED, TOPIC, Content, Visit, hash_body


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
    from mainblock.pipelines.store.content import content_of

    body = page.content()
    # Versions are compared by their text, even where the user wants other formats only.
    keeps_text = "text" in options.formats
    options = options if keeps_text else replace(options, formats=(*options.formats, "text"))
    if page.is_document:
        return _read_document(page, body, options, signature, keeps_text)
    document = parse(body, page.url, page.content_type)
    if page.survey:
        record, findings = page.survey(document, lambda: analyse(document, options, page.fetched_at))
    else:
        record, findings = analyse(document, options, page.fetched_at), None
    is_kept = record["is_topic"] or options.keep_all
    content = content_of(
        record, signature, is_kept, findings, body_hash=hash_body(body), root=document.root, keeps_text=keeps_text
    )
    return _visit_with(page, record, content)


def _read_document(page: FetchedPage, body: bytes, options: Options, signature: str, keeps_text: bool) -> Visit:
    from mainblock.pipelines.documents.reader import read_document
    from mainblock.pipelines.store.content import content_of

    try:
        record = read_document(body, page.url, options.formats, page.fetched_at, page.link_text, page.linked_from)
    except PageError as error:
        return replace(visit_without_content(page, error), file_hash=hash_body(body))
    return _visit_with(
        page, record, content_of(record, signature, True, body_hash=hash_body(body), keeps_text=keeps_text)
    )


def _visit_with(page: FetchedPage, record: Record, content: Content) -> Visit:
    outcome = TOPIC if record["is_topic"] else NON_TOPIC
    visit = Visit(page.key or page.url, page.url, outcome, None, record["reason"], page.depth, content)
    return replace(visit, etag=page.etag, last_modified=page.last_modified, linked_from=page.linked_from)


def visit_without_content(page: FetchedPage, error: PageError) -> Visit:
    outcome = SKIPPED if isinstance(error, NoContent) else FAILED
    return Visit(page.key or page.url, page.url, outcome, str(error), depth=page.depth, linked_from=page.linked_from)
