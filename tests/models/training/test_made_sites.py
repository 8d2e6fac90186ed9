"""The sites that training makes up."""

from dataclasses import replace

import numpy as np

from mainblock.models.training.labels import LabelledPage
from mainblock.models.training.made import EITHER, OWN
from mainblock.models.training.made.kinds import KINDS
from mainblock.models.training.made.sites import make_sites
from mainblock.models.training.samples import make_samples
from tests.support.pages import CHINESE, ENGLISH, URL, modern, paragraphs


def donors(sites):
    pages = []
    for story in (ENGLISH, CHINESE):
        html, label = modern(story, paragraphs(story.body * 3)), {"url": URL, "text": "\n".join(story.body * 3)}
        pages.append(make_samples(LabelledPage("own", URL, None, html.encode(), label))[0])
    return [replace(pages[number % 2], site=f"site{number}.test", fold=3) for number in range(sites)]


def test_they_are_of_every_kind_with_true_labels_and_stay_in_their_donors_fold():
    made = list(make_sites(donors(20)))
    assert {page.label["kind"] for page in made} == {*KINDS, "list"}
    assert {page.fold for page in made} == {3}
    for page in made:
        assert not {OWN, EITHER} & set("".join(page.texts))
        content = [page.texts[block] for block in np.flatnonzero(page.targets)]
        assert bool(content) == page.label["topic"]
        assert all(text in page.label["text"] for text in content)


def test_a_model_for_a_few_sites_gets_none():
    assert not list(make_sites(donors(5)))
