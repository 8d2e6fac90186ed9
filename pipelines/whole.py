"""The record of a page with all of it as content, menus and footers too."""

import numpy as np

from mainblock.models.page.document import Document
from mainblock.models.page.tables import find_data_tables
from mainblock.pipelines.analysis import examine
from mainblock.pipelines.options import Options
from mainblock.pipelines.record import Record
from mainblock.pipelines.render.record import add_content, build_record


def analyse_whole(document: Document, options: Options, fetched_at: str | None = None) -> Record:
    """Only `text`, `markdown` and `xhtml` differ from the usual record, and `main_block` indexes this `text`."""
    analysis = examine(document, options)
    page, formats = analysis.page, options.formats
    record = build_record(page, analysis.declared, analysis.verdict, analysis.extraction, (), fetched_at)
    whole, tables = record.copy(), find_data_tables(page).tolist() if page.texts else []
    add_content(whole, page, np.ones(len(page.texts), bool), tables, 0, formats)
    record["text"] = page.whole_text if "text" in formats else None
    record["markdown"], record["xhtml"] = whole["markdown"], whole["xhtml"]
    return record
