"""What the first two stages measure of a whole page."""

import re
from dataclasses import dataclass
from itertools import repeat
from urllib.parse import unquote

import numpy as np

from mainblock.models.features import shifted
from mainblock.models.features.grams import Grams, hash_grams
from mainblock.models.features.sketch import Sketch
from mainblock.models.metadata import Declared
from mainblock.models.page.tree import TAG_CODES
from mainblock.models.page.walk import Page
from mainblock.models.words.stock import LEGAL

_ADDRESS = re.compile(r"(?:[^/?#]*//)?[^/?#]*([^?#]*)(?:\?([^#]*))?")
_ROUTE_MARK = re.compile(r"/?(?:\?[^#]*)?#(?:!/?|/)")
_INDEX = re.compile(r"/(?:index|default|home|main)(?:\.\w+)?$", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_DATED = re.compile(r"(?:19|20)\d\d[/_-]?[01]\d")
_WORD = re.compile(r"[^\W\d_]{2,}")
MOSTLY = 0.5  # a block with more than this share in links is a link
TEASER_LETTERS, _HEADLINE_LETTERS = 20, 25  # a longer link reads like a headline
_LEAD_BLOCKS = 15
_FIGURE_DIGITS = 0.4  # the share of digits from which a cell is a figure
_YEAR_DIGITS, _DATE_LETTERS = 4, 40
_FEW_CELLS = 5
_LONG_RUN, _FEW_LINKS, _FEW_HEADLINES = 700, 0.25, 10
_DEEPEST_URL, _URL_LETTERS, _TITLE_LETTERS = 5, 200, 100


@dataclass(frozen=True)
class Counts:
    """Stage 1's cheap counts, taken after denoising."""

    punctuation: float
    plain_length: float
    link_share: float
    longest_run: float  # of plain text, with no block of links inside it
    headline_links: float
    table_cells: float
    url_levels: float  # the host is the first level, and a query is one more; infinite without a URL
    url_is_directory: bool


def split_url(url: str) -> tuple[str, str]:
    """A route such as `#/guide` counts as more of the path."""
    url = _ROUTE_MARK.sub("/", url) if "#/" in url or "#!" in url else url
    path, query = _ADDRESS.match(url).groups("")  # type: ignore[union-attr]
    return _INDEX.sub("/", unquote(path)), query


def count_page(page: Page) -> Counts:
    own = 1 - page.stock[:, LEGAL]
    plain, is_link = page.plain * own, page.link_share > MOSTLY
    path, query = split_url(page.document.url or "")
    has_url = bool(page.document.url)
    return Counts(
        punctuation=float(page.punctuation @ own),
        plain_length=float(plain.sum()),
        link_share=float(page.length @ page.link_share / max(page.length.sum(), 1)),
        longest_run=float(np.bincount(is_link.cumsum(), plain).max(initial=0)),
        headline_links=float((is_link & (page.length > _HEADLINE_LETTERS * page.links)).sum()),
        table_cells=float(((page.tree.tags[page.box] == TAG_CODES["td"]) & ~is_link).sum()),
        url_levels=1 + len(list(filter(None, path.split("/")))) + bool(query) if has_url else np.inf,
        url_is_directory=has_url and not query and path[-1:] in ("", "/"),
    )


def url_to_judge_by(url: str | None, counts: Counts) -> str | None:
    """None for a home page that is one long text, as a manual's often is. Its URL would outweigh all else."""
    is_text = counts.longest_run > _LONG_RUN and counts.link_share < _FEW_LINKS
    return None if counts.url_levels == 1 and is_text and counts.headline_links <= _FEW_HEADLINES else url


def url_features(url: str | None) -> dict[str, float]:
    path, query = split_url(url or "")
    segments = list(filter(None, path.split("/")))
    last = segments[-1] if segments else ""
    features = {
        "has_url": 1.0,
        "url_depth": min(len(segments), _DEEPEST_URL),
        "url_is_root": not segments and not query,
        "url_is_directory": path[-1:] in ("", "/"),
        "url_has_query": bool(query),
        "url_is_html": last.endswith(("htm", "html")),
        "url_length": np.log1p(len(path) + len(query)),
        "url_longest_number": np.log1p(max(map(len, _NUMBER.findall(f"{path} {query}")), default=0)),
        "url_has_date": bool(_DATED.search(path)),
        "url_most_words": np.log1p(max((len(_WORD.findall(segment)) for segment in segments), default=0)),
    }
    return {name: float(value) if url else 0.0 for name, value in features.items()}


def telling_words(page: Page, declared: Declared) -> Grams:
    """The URL and the title, for a linear model that knows words such as "login" and 列表."""
    path, query = split_url(page.document.url or "")
    return hash_grams(
        [f"{path}?{query}"[:_URL_LETTERS].lower(), (declared.titles or [""])[-1][:_TITLE_LETTERS].lower()]
    )


def page_features(page: Page, declared: Declared, sketch: Sketch, counts: Counts) -> dict[str, float]:
    """Stage 2's view of the page itself."""
    structure, prose, length, headline = sketch.structure, sketch.prose, page.length, sketch.headline
    direct = np.bincount(structure.containers[0], prose)
    best = direct.argmax()
    in_best = slice(structure.first_block[best], structure.stop_block[best])
    lead = slice(0, 0) if headline is None else slice(headline + 1, headline + 1 + _LEAD_BLOCKS)
    is_link, linked = page.link_share > MOSTLY, length * page.link_share
    is_figure = (sketch.digits > _FIGURE_DIGITS * length) & ~is_link & sketch.in_table
    tree = page.tree
    inputs = [tree.elements[i].get(b"type", "") for i in np.flatnonzero(tree.tags == TAG_CODES["input"]).tolist()]
    after_link = shifted(is_link & (length > TEASER_LETTERS), -1)
    sizes = {
        "punctuation": counts.punctuation,
        "plain_length": counts.plain_length,
        "longest_run": counts.longest_run,
        "headline_links": counts.headline_links,
        "alike_headline_links": np.bincount(structure.alike, is_link & (length > _HEADLINE_LETTERS)).max(),
        "links": page.links.sum(),
        "blocks": len(length),
        "prose": prose.sum(),
        "longest_block": prose.max(),
        "best_container": direct[best],
        "best_twins": (structure.path == structure.path[best]).sum(),
        "linked_headings": (is_link & sketch.is_heading).sum(),
        "cut_blocks": sum(map(str.endswith, page.texts, repeat(("…", "...", "]")))),
        "dated_blocks": ((sketch.digits >= _YEAR_DIGITS) & (length < _DATE_LETTERS)).sum(),
        "table_text": page.plain @ sketch.in_table,
        "table_figures": is_figure.sum(),
        "lead_table": sketch.in_table[lead].sum(),
        "title_echoes": sketch.echoes.sum(),
        "lead_prose": prose[lead].sum(),
        "headline_length": 0 if headline is None else length[headline],
        "inputs": len(inputs) - inputs.count("hidden"),
    }
    shares = {
        "link_share": counts.link_share,
        "best_share": direct[best] / (prose.sum() + 1),
        "best_link_share": linked[in_best].sum() / (length[in_best].sum() + 1),
        "lead_link_share": linked[lead].sum() / (length[lead].sum() + 1),
        "table_link_share": linked @ sketch.in_table / (length @ sketch.in_table + 1),
        "prose_after_links": prose @ after_link / (prose.sum() + 1),
        "table_figure_share": is_figure.sum() / (sketch.in_table.sum() + _FEW_CELLS),
        "has_headline": headline is not None,
        "headline_is_heading": headline is not None and sketch.is_heading[headline],
        "has_password": "password" in inputs,
        "says_article": declared.og_type == "article",
        "says_website": declared.og_type == "website",
        "has_article_schema": any("article" in kind or "posting" in kind for kind in declared.schema_types),
        "has_product_schema": "product" in declared.schema_types,
    }
    logs = np.log1p(np.array(list(sizes.values()), float)).tolist()
    return dict(zip(sizes, logs, strict=True)) | {name: float(share) for name, share in shares.items()}
