"""What a pool process makes of a fetched page: the visit that the store keeps.

The analysis is imported inside the functions, so that only the pool's processes pay for loading it.
"""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mainblock.models.errors import NoContent, PageError
from mainblock.models.page.robots import read_marks
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import Options
from mainblock.pipelines.record import Record
from mainblock.pipelines.store.rows import FAILED, NON_TOPIC, SKIPPED, TOPIC, Content, Visit, hash_body

_GROUP_BYTES = 2**20  # of the pages whose trees are held at once, not counting the last


class Question(NamedTuple):
    page: FetchedPage
    template: bytes | None = None
    may_wait: bool = False
    """Whether the page would wait for a template, should it fit no layout."""


class Result(NamedTuple):
    visit: Visit
    observation: bytes | None = None
    """What a page that is to wait tells of its site. Without one, the result is final."""


Steps = Generator[int, None, Result]
"""A page's work. It pauses between its steps, and says then how many bytes the page has."""


def analyse_pages(options: Options, signature: str, questions: list[Question]) -> list[Result]:
    """One task of the pool: all of its pages' costly work, down to the JSON that the store keeps."""
    # Versions are compared by their text, even where the user wants other formats only.
    keeps_text = "text" in options.formats
    options = options if keeps_text else replace(options, formats=(*options.formats, "text"))
    return _run_in_step([_steps(question, options, signature, keeps_text) for question in questions])


def learn(observations: Sequence[bytes], known: bytes | None) -> bytes | None:
    from mainblock.models.site.learning import learn_template

    return learn_template(observations, known)


def _run_in_step(pages: list[Steps]) -> list[Result]:
    """Take a group of pages through each step together, so that the step's code stays in the processor's caches."""
    results: dict[Steps, Result] = {}

    def advance(page: Steps) -> int:
        try:
            return next(page)
        except StopIteration as end:
            results[page] = end.value
            return 0

    group, size = [], 0
    for page in pages:
        group.append(page)
        size += advance(page)
        if size >= _GROUP_BYTES or page is pages[-1]:
            while group := [member for member in group if member not in results]:
                for member in group:
                    advance(member)
            size = 0
    return [results[page] for page in pages]


def _steps(question: Question, options: Options, signature: str, keeps_text: bool) -> Steps:
    try:
        if question.page.is_document:
            return _read_document(question, options, signature, keeps_text)
        return (yield from _analyse_page(question, options, signature, keeps_text))
    except PageError as error:
        return Result(visit_without_content(question.page, error))


def _analyse_page(question: Question, options: Options, signature: str, keeps_text: bool) -> Steps:
    from mainblock.models.page.document import parse
    from mainblock.models.site.template import read_template
    from mainblock.pipelines.analysis import examine, record_of
    from mainblock.pipelines.store.content import content_of

    page, template, may_wait = question
    body = page.content()
    document = parse(body, page.url, page.content_type)
    findings_of = page.survey(document) if page.survey else None
    yield len(body)
    analysis = examine(document, options, read_template(template) if template else ())
    yield len(body)
    # A list's entries are costly, so they are found only where they are emitted, or where a source may follow them.
    record = record_of(analysis, options, page.fetched_at, with_entries=options.keep_all or page.survey is not None)
    yield len(body)
    findings = findings_of(record) if findings_of else None
    if page.robots_headers:
        record["robots"] = read_marks([*record["robots"], *page.robots_headers])
    content = content_of(
        record,
        signature,
        record["is_topic"] or options.keep_all,
        findings,
        body_hash=hash_body(body),
        layout=analysis.layout,
        root=None if page.is_capture else document.root,
        keeps_text=keeps_text,
    )
    visit = replace(_visit_with(page, record, content), wall=analysis.verdict.wall)
    return Result(visit, analysis.observation() if may_wait else None)


def _read_document(question: Question, options: Options, signature: str, keeps_text: bool) -> Result:
    from mainblock.pipelines.documents.reader import read_document
    from mainblock.pipelines.store.content import content_of

    page = question.page
    body = page.content()
    try:
        record = read_document(body, page.url, options.formats, page.fetched_at, page.link_text, page.linked_from)
    except PageError as error:
        return Result(replace(visit_without_content(page, error), file_hash=hash_body(body)))
    content = content_of(record, signature, True, body_hash=hash_body(body), keeps_text=keeps_text)
    return Result(_visit_with(page, record, content))


def _visit_with(page: FetchedPage, record: Record, content: Content) -> Visit:
    outcome = TOPIC if record["is_topic"] else NON_TOPIC
    visit = Visit(page.key or page.url, page.url, outcome, None, record["reason"], page.depth, content)
    return replace(visit, etag=page.etag, last_modified=page.last_modified, linked_from=page.linked_from)


def visit_without_content(page: FetchedPage, error: PageError) -> Visit:
    outcome = SKIPPED if isinstance(error, NoContent) else FAILED
    return Visit(page.key or page.url, page.url, outcome, str(error), depth=page.depth, linked_from=page.linked_from)
