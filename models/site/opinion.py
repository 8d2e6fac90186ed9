"""What a layout says of a page that fits it: a guess in place of the first pass, and features for the later models."""

from dataclasses import replace

import numpy as np

from mainblock.models.features import Features, shifted
from mainblock.models.features.context import Guess, find_main, sure_letters
from mainblock.models.features.sketch import Sketch
from mainblock.models.metadata import Declared, Landmarks, find_headline
from mainblock.models.page.tree import Bools, tag_set
from mainblock.models.page.walk import Page
from mainblock.models.site.fit import MAIN_HOLDS, Fit
from mainblock.models.site.keys import NO_NAME, are_shared
from mainblock.models.site.template import PATH_FIGURES

_OF_CONTAINERS = ("topic_pages", "chance", "own", "covers", "holds", "covers_own", "nodes")
_CONTAINER_ROWS = [PATH_FIGURES.index(name) for name in _OF_CONTAINERS]
_OF_STEPS = ("topic_pages", "direct_chance", "direct_own", "covers")
_STEP_ROWS = [PATH_FIGURES.index(name) for name in _OF_STEPS]
_PAGES, _DIRECT_CHANCE = map(PATH_FIGURES.index, ("pages", "direct_chance"))
_REPEATS = ("line", "opening")
_IS_BOX, _IS_PLAIN = tag_set("div p aside footer header nav section form figure"), tag_set("p div section")
_MOST_DOUBT = 0.12
_OWN_CHANCE = 0.5  # the main block must hold this share of what the page's own text is worth


def find_landmarks(fit: Fit, declared: Declared, page: Page) -> Landmarks:
    """The headline and the byline stand where the site's other pages have them."""
    usual = fit.usual_blocks("headline")
    # Where some authors open their text with an <h1>, that is a usual place too. The title tells the two apart.
    as_title = [block for block in usual if page.texts[block] in declared.bare_titles]
    headline = [*as_title, *usual][0] if usual else find_headline(declared, page, fit.is_own)
    return Landmarks(headline, next(iter(fit.usual_blocks("byline")), None), fit.is_own)


def guess_by_layout(fit: Fit) -> Guess:
    """Each block gets the chance that blocks with its path had on the sample's pages."""
    structure = fit.shape.structure
    is_known = fit.columns >= 0
    # A path that is new may end in known steps, as a note does in a section of any depth.
    of_steps = fit.layout.steps.read(fit.steps)
    inherited = fit.figure("chance")
    by_steps = np.where(of_steps[_PAGES] > 0, (of_steps[_DIRECT_CHANCE] + inherited) / 2, inherited)
    of_nodes = np.where(is_known, fit.figure("direct_chance"), by_steps)
    chance = (of_nodes[structure.leaf] + of_nodes[structure.box]) / 2
    sure = sure_letters(fit.shape.length, chance) * (1.01 - fit.repeated)

    inside = structure.sum_inside(sure)
    usual = np.flatnonzero(is_known & (fit.figure("holds") > MAIN_HOLDS) & (inside > _OWN_CHANCE * inside[0]))
    main = int(usual[-1]) if len(usual) else find_main(structure, sure)
    return Guess(chance, main, fit.neighbours["forum"], fit.neighbours["commercial"], is_own=False)


def is_contested(fit: Fit, guess: Guess) -> bool:
    """Whether much of the page's own text lies at paths that had both content and furniture on the sample's pages.

    The paths then cannot speak for this page, so it needs a first pass of its own. So it does if its main block has a
    box that the sample did not show, such as an advert.
    """
    shape = fit.shape
    own = shape.length * (1 - shape.link_share) * fit.is_own
    doubt = fit.figure("doubt")[shape.structure.leaf]
    return bool(own @ doubt > _MOST_DOUBT * own.sum()) or _has_new_box(fit, guess.main)


def _has_new_box(fit: Fit, main: int) -> bool:
    structure, names = fit.shape.structure, fit.shape.names
    inside = slice(main + 1, structure.end[main])
    tags = np.array([tag for tag, *_ in structure.names])
    has_rare_class = ~are_shared(names, fit.layout.shared_names)[:, 0] & (names[:, 0] != NO_NAME)
    is_new_step = fit.layout.steps.find(fit.steps[inside]) < 0
    name = structure.name[inside]
    return bool((_IS_BOX[tags[name]] & (has_rare_class[name] | (is_new_step & ~_IS_PLAIN[tags[name]]))).any())


def own_guess(pooled: Guess, alone: Guess) -> Guess:
    """The page's own first pass, with what the layout says of the page as a whole."""
    return replace(pooled, chance=alone.chance, is_own=True)


def site_features(fit: Fit) -> Features:
    structure, layout = fit.shape.structure, fit.layout
    features = Features(len(fit.repeated))
    features.add_group("site.box.", PATH_FIGURES, fit.figures.take(structure.box, axis=1))
    features.add_group("site.leaf.", PATH_FIGURES, fit.figures.take(structure.leaf, axis=1))
    of_containers = fit.figures[_CONTAINER_ROWS]
    features.add_group("site.container.", _OF_CONTAINERS, of_containers.take(structure.containers[0], axis=1))
    of_steps = layout.steps.read(fit.steps[structure.leaf])[_STEP_ROWS]
    features.add_group("site.steps.", _OF_STEPS, of_steps)

    repeats = np.sqrt([fit.repeated, layout.openings.read(fit.shape.openings)])
    features.add_group("site.repeated.", _REPEATS, repeats)
    features.add_group("site.repeated.previous.", _REPEATS, shifted(repeats, -1))
    features.add_group("site.repeated.next.", _REPEATS, shifted(repeats, 1))
    unknown = structure.depth - structure.depth[fit.known]
    features.add_group("site.", ("unknown_steps",), np.log1p(unknown[structure.box])[None])
    return features


def site_signs(fit: Fit, sketch: Sketch, kept: Bools) -> dict[str, float]:
    """Stage 3's view of how the page compares with the sample."""
    structure, length = sketch.structure, sketch.length * kept
    total = float(length.sum()) + 1
    (pages, topics), prior = fit.layout.addresses.read(fit.shape.addresses), fit.neighbours["topic"]
    by_form, by_folder = ((topics + prior) / (pages + 1)).tolist()
    has_headline = bool(fit.usual_blocks("headline"))
    site_has_headline = fit.layout.paths.values[PATH_FIGURES.index("headline")].max() >= 0.5
    return {
        "site.neighbours": prior,
        "site.address_form": by_form,
        "site.address_folder": by_folder,
        "site.has_headline": float(has_headline),
        "site.lacks_headline": float(site_has_headline and not has_headline),
        "site.has_byline": float(bool(fit.usual_blocks("byline"))),
        "site.kept_own": float(length @ fit.is_own) / total,
        "site.kept_on_topic_paths": float(length @ fit.figure("topic_pages")[structure.containers[0]]) / total,
        "site.kept_length": float(np.clip(np.log(total) - fit.neighbours["body_length"], -4, 2)),
    }
