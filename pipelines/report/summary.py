"""The report on a store, as one HTML page of a bounded size."""

from typing import IO

import orjson
from markupsafe import Markup

from mainblock.pipelines.export.crawls import StoredCrawls
from mainblock.pipelines.report import listing
from mainblock.pipelines.report.causes import NOT_STORED, advice_for, plain_detail
from mainblock.pipelines.report.census import take_census
from mainblock.pipelines.report.figures import ROWS, gather_figures
from mainblock.pipelines.report.markup import render
from mainblock.pipelines.report.sites import MAX_SITES, site_templates
from mainblock.pipelines.store import OUTCOMES

# The rows are most of the file, so they are written one by one in place of this. Escaping keeps it out of any value.
_ROWS_GO_HERE = Markup("<rows>")


def write_report(stored: StoredCrawls, file: IO[bytes]) -> int:
    """Gives the number of URLs in the crawls' latest passes."""
    with take_census(stored) as census:
        figures, cut_at = gather_figures(stored, census), listing.choose_urls(census)
        page = render(
            "summary.html",
            "summary.js",
            crawls=stored.crawls,
            figures=figures,
            templates=list(site_templates(stored, census)),
            cut_at=cut_at,
            rows=_ROWS_GO_HERE,
            advice_for=advice_for,
            plain_detail=plain_detail,
            OUTCOMES=OUTCOMES,
            ROWS=ROWS,
            MAX_URLS=listing.MAX_URLS,
            MAX_SITES=MAX_SITES,
            NOT_STORED=NOT_STORED,
        )
        before, after = page.split(_ROWS_GO_HERE)
        file.write(before.encode())
        for number, row in enumerate(listing.list_urls(stored, census, cut_at)):
            # Without a `<`, no text can end the element that holds it.
            file.write((b",\n" if number else b"") + orjson.dumps(row).replace(b"<", rb"\u003c"))
        file.write(after.encode())
    return figures.outcomes.total()
