"""Filling in the record from a verdict and an extraction."""

from typing import cast

from mainblock.models.content.breadcrumbs import find_breadcrumbs
from mainblock.models.content.entries import find_entries
from mainblock.models.content.extraction import Extraction
from mainblock.models.content.fingerprint import fingerprint
from mainblock.models.content.media import find_attachments, find_images
from mainblock.models.metadata import Declared, read_bylines, read_metadata
from mainblock.models.page.tables import read_grids
from mainblock.models.page.tree import Bools
from mainblock.models.page.walk import Page
from mainblock.models.stages import Verdict
from mainblock.pipelines.record import ListEntry, MainBlock, Post, Record, Table, blank_record
from mainblock.pipelines.render.markdown import render_markdown
from mainblock.pipelines.render.outline import build_outline, list_headings, render_text
from mainblock.pipelines.render.xhtml import render_xhtml


def build_record(
    page: Page,
    declared: Declared,
    verdict: Verdict,
    extraction: Extraction | None,
    formats: tuple[str, ...],
    fetched_at: str | None,
    with_entries: bool = True,
) -> Record:
    """Without an extraction, the record holds no content."""
    record = blank_record(page.document.url, fetched_at)
    record["is_topic"] = bool(verdict.is_topic)
    record["topic_score"] = round(verdict.score, 3)
    record["stage"] = verdict.stage
    record["reason"] = verdict.reason
    record["title"] = next(iter(declared.bare_titles or declared.titles), None)
    record["robots"] = declared.robots
    if extraction:
        record["breadcrumbs"] = find_breadcrumbs(page) or declared.breadcrumbs
        _add_metadata(record, page, declared, extraction)
        record["kind"], main = extraction.kind, extraction.main or 0
        record["main_block"] = _locate(page, main) if extraction.kept.any() else None
        add_content(record, page, extraction.kept, extraction.tables, main, formats)
    if with_entries and not verdict.is_topic and (entries := find_entries(page)):
        record["kind"], record["entries"] = "list", [cast(ListEntry, vars(entry)) for entry in entries]
    return record


def _add_metadata(record: Record, page: Page, declared: Declared, extraction: Extraction) -> None:
    record.update(vars(read_metadata(declared, page, extraction.kept, extraction.landmarks)))  # type: ignore[typeddict-item]
    bylines = read_bylines(page, [(post.span, post.body) for post, _ in extraction.posts])
    for (_, text), (author, published) in zip(extraction.posts, bylines, strict=True):
        record["posts"].append(Post(text=text, author=author, published=published))
    if extraction.kind == "forum" and record["posts"]:
        # What looks like a byline above a thread is often a rank or a link to the list of members.
        authors = [record["author"], record["posts"][0]["author"]]
        record["author"] = next(filter(None, authors if declared.authors else reversed(authors)), None)
        record["published"] = record["published"] or record["posts"][0]["published"]
    # Text that nobody signed, in a box for comments, is the box's own: its rules, or an invitation to write.
    if extraction.kind != "forum" and not any(post["author"] or post["published"] for post in record["posts"]):
        record["posts"] = record["posts"] if len(record["posts"]) > 1 else []


def add_content(
    record: Record, page: Page, kept: Bools, tables: list[int], main: int, formats: tuple[str, ...]
) -> None:
    """The fields that follow from the kept blocks, which lie in the element `main`."""
    grids, images = read_grids(page, tables), find_images(page, kept, main)
    outline = build_outline(page, kept, grids, images, main, marks=formats != ("text",))
    text = render_text(outline)
    record["text"] = text if "text" in formats else None
    record["markdown"] = render_markdown(outline) if "markdown" in formats else None
    record["xhtml"] = render_xhtml(outline, record["title"], record["language"]) if "xhtml" in formats else None
    record["headings"] = list_headings(page, outline)
    record["tables"] = [Table(caption=grid.caption, rows=grid.lay_out(grid.texts)) for grid in grids]
    record["images"] = [image.url for image in images]
    attachments = find_attachments(page, kept)
    record["attachments"] = [attachment.url for attachment in attachments]
    record["attachment_names"] = [attachment.name for attachment in attachments]
    record["fingerprint"] = fingerprint(text)


def _locate(page: Page, main: int) -> MainBlock:
    steps = []
    element = page.tree.elements[main]
    for node in [element, *element.iterancestors()]:
        tag = str(node.tag)
        earlier = [sibling.tag for sibling in node.itersiblings(preceding=True)].count(tag)
        # Word's `o:p` and its like are no names in XPath, so those are matched as strings.
        if not tag.replace("-", "").isalnum() or not tag.isascii():
            steps.append(f"*[name()='{tag}'][{earlier + 1}]" if "'" not in tag else "*")
        else:
            steps.append(tag if tag in ("html", "body") else f"{tag}[{earlier + 1}]")
    # Offsets count in the page's whole text, where a line end follows each block.
    blocks = page.blocks_of(main)
    start = sum(map(len, page.texts[: blocks.start])) + blocks.start
    length = sum(map(len, page.texts[blocks.start : blocks.stop])) + len(blocks) - 1
    return MainBlock(xpath="/" + "/".join(reversed(steps)), start=start, length=length)
