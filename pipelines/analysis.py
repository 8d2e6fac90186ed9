"""From a parsed page to its record. `examine` is the method's flowchart."""

from dataclasses import dataclass, replace

from mainblock.models.content.choice import Choice, choose
from mainblock.models.content.extraction import Extraction, extract_chosen
from mainblock.models.content.passes import first_pass, second_pass
from mainblock.models.features.context import Guess
from mainblock.models.features.evidence import find_climbed, gather_evidence
from mainblock.models.features.lists import list_signs
from mainblock.models.features.pages import Counts, count_page, page_features, telling_words, url_to_judge_by
from mainblock.models.features.sketch import Sketch, sketch_page
from mainblock.models.features.structure import Structure, read_structure
from mainblock.models.features.yields import yield_features
from mainblock.models.metadata import Declared, Landmarks, find_headline, read_declared
from mainblock.models.metadata.title import without_names
from mainblock.models.page.document import Document
from mainblock.models.page.tree import Bools, Floats
from mainblock.models.page.walk import Page, walk
from mainblock.models.site.fit import Fit, find_fit, read_shape
from mainblock.models.site.observation import Observation
from mainblock.models.site.opinion import (
    find_landmarks,
    guess_by_layout,
    is_contested,
    own_guess,
    site_features,
    site_signs,
)
from mainblock.models.site.template import Template
from mainblock.models.stages import Verdict
from mainblock.models.stages.classifier import classifier_features, decide_by_classifier
from mainblock.models.stages.empty import decide_empty, has_scripts
from mainblock.models.stages.feedback import HOPELESS, decide_by_yield
from mainblock.models.stages.thresholds import decide_by_thresholds
from mainblock.models.stages.walls import decide_wall
from mainblock.models.weights import Models, load_models
from mainblock.pipelines.options import Options
from mainblock.pipelines.record import Record
from mainblock.pipelines.render.record import build_record
from mainblock.pipelines.selectors import drop_selected, keep_selected, selectors_for


@dataclass(frozen=True)
class Analysis:
    page: Page
    declared: Declared
    verdicts: list[Verdict]  # of each stage that saw the page
    extraction: Extraction | None = None  # None for a page without text, or a non-topic page that nobody wants
    structure: Structure | None = None
    fit: Fit | None = None
    guess: Guess | None = None  # None unless stage 3 saw the page

    @property
    def verdict(self) -> Verdict:
        """A later stage that only agrees refines the score; the stage that first said so has settled the page."""
        last = self.verdicts[-1]
        settled = next(verdict for verdict in self.verdicts if verdict.is_topic == last.is_topic)
        return replace(settled, score=last.score)

    @property
    def layout(self) -> str | None:
        """The id of the layout that the page fitted."""
        return self.fit.layout.id if self.fit else None

    def observation(self) -> bytes | None:
        """What the page tells about its site. None if it has fitted a layout, or if no layout could change it."""
        if self.fit or not self.structure:
            return None
        page, headline = self.page, self.extraction.landmarks.headline if self.extraction and self.guess else None
        said = page.document.url, self.declared.titles, self.structure, headline, self.verdict.score, self.guess
        return Observation(*said, page.texts, page.length, page.link_share).to_bytes()


def analyse(document: Document, options: Options, fetched_at: str | None = None) -> Record:
    """The record of a page that is judged alone."""
    return record_of(examine(document, options), options, fetched_at)


def record_of(analysis: Analysis, options: Options, fetched_at: str | None = None, with_entries: bool = True) -> Record:
    wanted = options.keep_all or analysis.verdict.is_topic
    extraction = analysis.extraction if wanted else None
    page, declared, verdict = analysis.page, analysis.declared, analysis.verdict
    return build_record(page, declared, verdict, extraction, options.formats, fetched_at, with_entries)


def examine(document: Document, options: Options, template: Template = (), models: Models | None = None) -> Analysis:
    """This consumes the document's tree: scripts, styles and the head's tags are cut out of it."""
    models = models or load_models(options.model_dir)
    declared, scripted = read_declared(document), has_scripts(document)
    drop_selected(document, selectors_for(document.url, options.selectors))
    page = walk(document)
    stand_in = decide_empty(page, scripted) or decide_wall(page, declared)
    if stand_in and not (page.texts and options.keep_all):
        return Analysis(page, declared, [stand_in])

    structure, fit = read_structure(page), None
    if template and not stand_in:
        fit = find_fit(template, read_shape(document.url, structure, page.texts, page.length, page.link_share))
    declared = without_names(declared, fit.layout.site_names) if fit else declared
    counts = count_page(page)
    verdicts = [stand_in or decide_by_thresholds(counts, replace(models.thresholds, **options.thresholds))]
    analysis = Analysis(page, declared, verdicts, None, None if stand_in else structure, fit)
    if verdicts[0].is_topic is False and not options.keep_all:
        return analysis

    landmarks = find_landmarks(fit, declared, page) if fit else Landmarks(find_headline(declared, page))
    sketch = sketch_page(page, structure, landmarks.headline)
    signs = list_signs(page, declared, sketch)
    if verdicts[0].is_topic is None:
        verdicts = [*verdicts, _classify(page, declared, sketch, counts, signs, models)]
    # Where the site is known, its other pages may know better than stage 2.
    hopeless = verdicts[0].is_topic is False or (verdicts[-1].score < HOPELESS and not fit)
    if hopeless and not options.keep_all:
        return replace(analysis, verdicts=verdicts)

    guess, chance = _score_blocks(page, declared, sketch, fit, models)
    given = _given_blocks(page, sketch, options)
    choice = choose(sketch, chance, guess.forum) if given is None else Choice(given * 1.0, given, False, [], given)
    extraction = extract_chosen(page, sketch, choice, landmarks)
    if hopeless:
        return replace(analysis, verdicts=verdicts, extraction=extraction)

    signs |= yield_features(sketch, choice.chance, choice.kept, choice.is_thread)
    signs |= site_signs(fit, sketch, choice.kept) if fit else {}
    feedback = (fit and models.site_feedback) or models.feedback
    verdicts = [*verdicts, decide_by_yield(verdicts[-1], signs, feedback if given is None else None)]
    return replace(analysis, verdicts=verdicts, extraction=extraction, guess=guess)


def _classify(
    page: Page, declared: Declared, sketch: Sketch, counts: Counts, signs: dict[str, float], models: Models
) -> Verdict:
    of_page, telling = page_features(page, declared, sketch, counts) | signs, telling_words(page, declared)
    vocabulary = sketch.structure.vocabulary
    features = classifier_features(
        of_page, url_to_judge_by(page.document.url, counts), telling, vocabulary, models.classifier.words
    )
    return decide_by_classifier(features, models.classifier)


def _score_blocks(
    page: Page, declared: Declared, sketch: Sketch, fit: Fit | None, models: Models
) -> tuple[Guess, Floats]:
    """A first guess at each block's chance of being content, and that chance after the second pass."""

    def guess_alone() -> Guess:
        return first_pass(gather_evidence(page, declared, sketch), models.blocks)

    if not (fit and models.site_context):
        guess = guess_alone()
        return guess, second_pass(sketch, guess, models.context)
    # The first pass costs most, so it is skipped where the site's other pages agree on where the content is.
    guess = guess_by_layout(fit)
    if is_contested(fit, guess):
        guess = own_guess(guess, guess_alone())
    return guess, second_pass(sketch, guess, models.site_context, site_features(fit))


def _given_blocks(page: Page, sketch: Sketch, options: Options) -> Bools | None:
    """The blocks that the user's selectors, or the paper's climb and tables, keep in place of the block model."""
    selected = keep_selected(page, selectors_for(page.document.url, options.selectors))
    if selected is None and options.extraction == "climb":
        return find_climbed(page) | sketch.in_table
    return selected
