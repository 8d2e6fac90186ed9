"""From a parsed page to its record. `examine` is the method's flowchart."""

from dataclasses import dataclass, replace

from mainblock.models.content.extraction import Extraction, extract_by_climb, extract_given, extract_learned
from mainblock.models.features.blocks import Evidence, gather_evidence
from mainblock.models.features.pages import Counts, count_page, page_features, telling_words, yield_features
from mainblock.models.metadata import Declared, read_declared
from mainblock.models.page.document import Document
from mainblock.models.page.walk import Page, walk
from mainblock.models.stages import Verdict
from mainblock.models.stages.classifier import classifier_features, decide_by_classifier
from mainblock.models.stages.empty import decide_empty, has_scripts
from mainblock.models.stages.feedback import HOPELESS, decide_by_yield
from mainblock.models.stages.thresholds import decide_by_thresholds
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
    extraction: Extraction | None  # None for a page without text, or a non-topic page that nobody wants

    @property
    def verdict(self) -> Verdict:
        """A later stage that only agrees refines the score; the stage that first said so has settled the page."""
        last = self.verdicts[-1]
        settled = next(verdict for verdict in self.verdicts if verdict.is_topic == last.is_topic)
        return replace(settled, score=last.score)


def analyse(
    document: Document, options: Options, fetched_at: str | None = None, models: Models | None = None
) -> Record:
    """This consumes the document's tree: scripts, styles and the head's tags are cut out of it."""
    analysis = examine(document, options, models)
    wanted = options.keep_all or analysis.verdict.is_topic
    extraction = analysis.extraction if wanted else None
    return build_record(analysis.page, analysis.declared, analysis.verdict, extraction, options.formats, fetched_at)


def examine(document: Document, options: Options, models: Models | None = None) -> Analysis:
    models = models or load_models(options.model_dir)
    declared, scripted = read_declared(document), has_scripts(document)
    drop_selected(document, selectors_for(document.url, options.selectors))
    page = walk(document)
    counts = count_page(page)

    first = decide_empty(page, scripted) or decide_by_thresholds(
        counts, replace(models.thresholds, **options.thresholds)
    )
    verdicts = [first]
    if not page.texts or (first.is_topic is False and not options.keep_all):
        return Analysis(page, declared, verdicts, None)

    evidence = gather_evidence(page, declared)
    if first.is_topic is None:
        verdicts.append(_classify(page, declared, evidence, counts, models))
    hopeless = verdicts[-1].score < HOPELESS
    if hopeless and not options.keep_all:
        return Analysis(page, declared, verdicts, None)

    extraction, is_learned = _extract(page, evidence, options, models)
    if not hopeless:
        yielded = yield_features(evidence, extraction.chance, extraction.kept, extraction.kind == "forum")
        verdicts.append(decide_by_yield(verdicts[-1], yielded, models.feedback if is_learned else None))
    return Analysis(page, declared, verdicts, extraction)


def _classify(page: Page, declared: Declared, evidence: Evidence, counts: Counts, models: Models) -> Verdict:
    of_page, telling = page_features(page, declared, evidence, counts), telling_words(page, declared)
    features = classifier_features(of_page, page.document.url, telling, evidence.vocabulary, models.classifier.words)
    return decide_by_classifier(features, models.classifier)


def _extract(page: Page, evidence: Evidence, options: Options, models: Models) -> tuple[Extraction, bool]:
    """The extraction, and whether the block model chose it."""
    if (selected := keep_selected(page, selectors_for(page.document.url, options.selectors))) is not None:
        return extract_given(page, evidence, selected), False
    if options.extraction == "climb":
        return extract_by_climb(page, evidence), False
    return extract_learned(page, evidence, models.blocks), True
