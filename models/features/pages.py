"""What the three stages measure of a whole page."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np

from mainblock.models.features.blocks import Evidence
from mainblock.models.features.grams import Grams, hash_grams
from mainblock.models.metadata import Declared
from mainblock.models.page.characters import Character
from mainblock.models.page.tree import TAG_CODES, Bools, Floats
from mainblock.models.page.walk import IS_HEADING, Page

_ADDRESS = re.compile(r"(?:[^/?#]*//)?[^/?#]*([^?#]*)(?:\?([^#]*))?")
_INDEX = re.compile(r"/(?:index|default|home|main)(?:\.\w+)?$", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_DATED = re.compile(r"(?:19|20)\d\d[/_-]?[01]\d")
_WORD = re.compile(r"[^\W\d_]{2,}")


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


def _split(url: str) -> tuple[str, str]:
    path, query = _ADDRESS.match(url).groups("")  # type: ignore[union-attr]
    return _INDEX.sub("/", unquote(path)), query


def count_page(page: Page) -> Counts:
    own = 1 - page.stock[:, 0]
    plain, is_link = page.plain * own, page.link_share > 0.5
    path, query = _split(page.document.url or "")
    has_url = bool(page.document.url)
    return Counts(
        punctuation=float(page.punctuation @ own),
        plain_length=float(plain.sum()),
        link_share=float(page.length @ page.link_share / max(page.length.sum(), 1)),
        longest_run=float(np.bincount(is_link.cumsum(), plain).max(initial=0)),
        headline_links=float((is_link & (page.length > 25 * page.links)).sum()),
        table_cells=float(((page.tree.tags[page.box] == TAG_CODES["td"]) & ~is_link).sum()),
        url_levels=1 + len(list(filter(None, path.split("/")))) + bool(query) if has_url else np.inf,
        url_is_directory=has_url and not query and path[-1:] in ("", "/"),
    )


def url_features(url: str | None) -> dict[str, float]:
    path, query = _split(url or "")
    segments = list(filter(None, path.split("/")))
    last = segments[-1] if segments else ""
    features = {
        "has_url": 1.0,
        "url_depth": min(len(segments), 5),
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
    path, query = _split(page.document.url or "")
    return hash_grams([f"{path}?{query}"[:200].lower(), (declared.titles or [""])[-1][:100].lower()])


def page_features(page: Page, declared: Declared, evidence: Evidence, counts: Counts) -> dict[str, float]:
    """Stage 2's view of the page itself."""
    tree, layout, prose, length = page.tree, evidence.layout, evidence.prose, page.length
    direct = np.bincount(layout.containers[0], prose)
    best = direct.argmax()
    in_best = slice(layout.first_block[best], layout.stop_block[best])
    headline = evidence.headline
    lead = slice(0, 0) if headline is None else slice(headline + 1, headline + 16)
    is_link, is_heading = page.link_share > 0.5, IS_HEADING[tree.tags[page.box]]
    digits = page.characters[:, Character.DIGIT]
    is_figure = (digits > 0.4 * length) & ~is_link & evidence.in_table
    inputs = [tree.elements[i].get(b"type", "") for i in np.flatnonzero(tree.tags == TAG_CODES["input"]).tolist()]
    title = "" if headline is None else page.texts[headline]
    alike = layout.path[layout.box]
    after_link = np.append(False, (is_link & (length > 20))[:-1])
    sizes = {
        "punctuation": counts.punctuation,
        "plain_length": counts.plain_length,
        "longest_run": counts.longest_run,
        "headline_links": counts.headline_links,
        "alike_headline_links": np.bincount(alike, is_link & (length > 25)).max(),
        "links": page.links.sum(),
        "blocks": len(length),
        "prose": prose.sum(),
        "longest_block": prose.max(),
        "best_container": direct[best],
        "best_twins": (layout.path == layout.path[best]).sum(),
        "linked_headings": (is_link & is_heading).sum(),
        "cut_blocks": sum(text.endswith(("…", "...", "]")) for text in page.texts),
        "dated_blocks": ((digits >= 4) & (length < 40)).sum(),
        "table_text": page.plain @ evidence.in_table,
        "table_figures": is_figure.sum(),
        "lead_table": evidence.in_table[lead].sum(),
        "title_echoes": sum(len(text) < len(title) + 12 and text.endswith(title) for text in page.texts)
        if title
        else 0,
        "lead_prose": prose[lead].sum(),
        "headline_length": 0 if headline is None else length[headline],
        "inputs": len(inputs) - inputs.count("hidden"),
    }
    shares = {
        "link_share": counts.link_share,
        "best_share": direct[best] / (prose.sum() + 1),
        "best_link_share": length[in_best] @ page.link_share[in_best] / (length[in_best].sum() + 1),
        "lead_link_share": length[lead] @ page.link_share[lead] / (length[lead].sum() + 1),
        "table_link_share": (length * page.link_share) @ evidence.in_table / (length @ evidence.in_table + 1),
        "prose_after_links": prose @ after_link / (prose.sum() + 1),
        "table_figure_share": is_figure.sum() / (evidence.in_table.sum() + 5),
        "has_headline": headline is not None,
        "headline_is_heading": headline is not None and is_heading[headline],
        "has_password": "password" in inputs,
        "says_article": declared.og_type.lower() == "article",
        "says_website": declared.og_type.lower() == "website",
        "has_article_schema": any("article" in t.lower() or "posting" in t.lower() for t in declared.schema_types),
        "has_product_schema": any(t.lower() == "product" for t in declared.schema_types),
    }
    logs = np.log1p(np.array(list(sizes.values()), float)).tolist()
    return dict(zip(sizes, logs, strict=True)) | {name: float(share) for name, share in shares.items()}


def yield_features(evidence: Evidence, chance: Floats, kept: Bools, is_thread: bool) -> dict[str, float]:
    """Stage 3's view of what the extraction yielded."""
    length = evidence.length * kept
    total = length.sum() + 1
    blocks = np.flatnonzero(kept)
    span = slice(blocks[0], blocks[-1] + 1) if len(blocks) else slice(0, 0)
    linked = evidence.length * evidence.link_share
    teasers = np.append(False, (linked > 20)[:-1] & (evidence.link_share > 0.5)[:-1])
    near = len(blocks) > 0 and evidence.headline is not None and -1 <= blocks[0] - evidence.headline <= 8
    features = {
        "kept_length": np.log(total),
        "kept_prose": np.log1p(evidence.prose @ kept),
        "kept_table": np.log1p(length @ evidence.in_table),
        "kept_share": total / (evidence.length.sum() + 1),
        "kept_link_share": linked @ kept / total,
        "kept_after_links": length @ teasers / total,
        "kept_block_length": np.log(total / (len(blocks) + 1)),
        "kept_gaps": np.log1p((np.diff(blocks) > 1).sum()),
        "span_link_share": linked[span].sum() / (evidence.length[span].sum() + 1),
        "certainty": chance @ length / total,
        "highest_chance": chance.max(),
        "doubtful_length": np.log1p((chance * (1 - chance)) @ evidence.length / total),
        "starts_at_headline": near,
        "is_thread": is_thread,
        "is_clean_thread": is_thread and linked @ kept < 0.1 * total and chance @ length > 0.9 * total,
    }
    return {name: float(value) for name, value in features.items()}
