"""Making whole sites, and measuring their pages like any labelled ones."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random

import numpy as np

from mainblock.models.page.document import parse
from mainblock.models.page.tree import tag_set
from mainblock.models.page.walk import walk
from mainblock.models.training.labels import Label, LabelledPage
from mainblock.models.training.made import EITHER, OWN
from mainblock.models.training.made.kinds import KINDS
from mainblock.models.training.made.texts import Texts, is_chinese
from mainblock.models.training.made.theme import Theme
from mainblock.models.training.samples import MADE, Sample, measure_page

_DONORS = 6  # labelled pages that lend their text to one site
_SITES_FOR_A_DONOR = 0.2
_MOST_SITES = 220
_TOPIC_PAGES, _LIST_PAGES = 14, 4
_CHINESE = {"article": 0.3, "notice": 0.7, "manual": 0.1, "forum": 0.25}  # the share of each kind's sites
_GENERATED, _WITH_CONTENTS = 0.6, 0.45  # of the manuals
_LEAST_PROSE = 500
_FEWEST_SITES = 20
_IS_PART = tag_set("h2 h3 h4 dt pre")


def make_sites(samples: list[Sample]) -> Iterator[Sample]:
    """A made site stays in the fold of the pages that lend it their text. A model for a few sites needs none."""
    donors = [one for one in samples if one.texts and one.is_whole and one.sketch.prose @ one.targets > _LEAST_PROSE]
    donors = list({donor.site: donor for donor in donors}.values())  # one page of each site
    if len(donors) < _FEWEST_SITES:
        return
    groups = defaultdict(list)
    for donor in donors:
        groups[donor.fold, is_chinese(donor)].append(donor)
    random = Random(0)
    for number in range(min(_MOST_SITES, round(_SITES_FOR_A_DONOR * len(donors)))):
        kind, first = list(KINDS)[number % len(KINDS)], random.choice(donors)
        group = groups[first.fold, random.random() < _CHINESE[kind]] or [first]
        theme = Theme(
            Texts(random.choices(group, k=_DONORS), random), random, kind == "manual" and random.random() < _GENERATED
        )
        for page in range(_TOPIC_PAGES + _LIST_PAGES):
            if sample := _make_page(theme, kind, f"made{number}.example", page < _TOPIC_PAGES):
                sample.fold = first.fold
                yield sample


def _make_page(theme: Theme, kind: str, host: str, is_topic: bool) -> Sample | None:
    make_topic, make_list, topic_forms, list_forms = KINDS[kind]
    form = theme.habit("url", *topic_forms.split()) if is_topic else theme.random.choice(list_forms.split())
    texts = theme.texts
    slug = "-".join(texts.user() for _ in theme.times(1, 3, 5))
    url = f"https://{host}/" + form.format(year=2019, slug=slug, word=texts.user(), n=texts.number())
    has_contents = kind == "manual" and theme.has("contents beside the text", _WITH_CONTENTS)
    html = theme.page(*(make_topic if is_topic else make_list)(theme), has_contents)

    marked = walk(parse(html, url))
    targets = np.array([np.nan if EITHER in text else float(OWN in text) for text in marked.texts])
    label: Label = {"url": url, "topic": is_topic, "kind": kind if is_topic else "list"}
    if is_topic:
        lines = [
            (text.replace(OWN, ""), _IS_PART[tag])
            for text, tag in zip(marked.texts, marked.tree.tags[marked.box], strict=True)
            if OWN in text
        ]
        label["text"] = "\n".join(text for text, _ in lines)
        label["parts"] = [text.partition("\n")[0] for text, is_part in lines if is_part]
    body = html.replace(OWN, "").replace(EITHER, "").encode()
    page = LabelledPage(MADE, url, "text/html; charset=utf-8", body, label)
    return measure_page(page, targets if is_topic else np.full(len(targets), np.nan))
