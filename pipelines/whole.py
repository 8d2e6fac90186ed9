"""The record of a page with all of it as content, menus and footers too."""

import numpy as np

from mainblock.models.content.media import find_images
from mainblock.models.page.document import Document
from mainblock.models.page.tables import find_data_tables, read_grids
from mainblock.pipelines.analysis import examine
from mainblock.pipelines.options import Options
from mainblock.pipelines.record import Record
from mainblock.pipelines.render.markdown import render_markdown
from mainblock.pipelines.render.outline import build_outline
from mainblock.pipelines.render.record import build_record
from mainblock.pipelines.render.xhtml import render_xhtml


def analyse_whole(document: Document, options: Options, fetched_at: str | None = None) -> Record:
    """Only `text`, `markdown` and `xhtml` differ from the usual record, and `main_block` indexes this `text`."""
    analysis = examine(document, options)
    page, formats = analysis.page, options.formats
    record = build_record(page, analysis.declared, analysis.verdict, analysis.extraction, (), fetched_at)
    everything = np.ones(len(page.texts), bool)
    grids = read_grids(page, find_data_tables(page).tolist()) if page.texts else []
    outline = build_outline(page, everything, grids, find_images(page, everything, 0), 0, marks=True)
    record["text"] = page.whole_text if "text" in formats else None
    record["markdown"] = render_markdown(outline) if "markdown" in formats else None
    record["xhtml"] = render_xhtml(outline, record["title"], record["language"]) if "xhtml" in formats else None
    return record
