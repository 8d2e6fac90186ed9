"""Which models a set of samples can train, and training them in order."""

from dataclasses import replace

from mainblock.models.errors import ModelError
from mainblock.models.training.blocks import BlockTrainer
from mainblock.models.training.samples import Sample
from mainblock.models.training.stages import FEWEST_PAGES, fit_feedback, fit_neighbours, fit_svm, fit_thresholds
from mainblock.models.weights import Model, Models, load_models

_FEWEST_FOR_THRESHOLDS = 100  # pages of each class: fewer cannot show that a rule errs once in a hundred


class Trainer:
    def __init__(self, samples: list[Sample], classifier: str = "svm") -> None:
        self._samples, self._classifier = samples, classifier
        self._blocks = BlockTrainer(samples)

    def fit(self, left_out: frozenset[int] = frozenset()) -> dict[str, Model]:
        """The models, by name, for which the samples outside these folds have labels."""
        samples = [sample for sample in self._samples if sample.fold not in left_out]
        pages = [sample for sample in samples if not sample.is_variant]
        topics = [page.label["topic"] for page in pages if "topic" in page.label]
        fewest = min(topics.count(True), topics.count(False))
        fitted: dict[str, Model] = {}
        blocks = thresholds = None
        if sum(bool(page.weights.any()) for page in pages) >= FEWEST_PAGES:
            blocks = fitted["blocks"] = self._blocks.fit(left_out)
        if fewest >= _FEWEST_FOR_THRESHOLDS:
            thresholds = fitted["thresholds"] = fit_thresholds(samples)
        if self._classifier == "knn":
            fitted["classifier"] = fit_neighbours(pages, thresholds or load_models().thresholds)
        elif fewest >= FEWEST_PAGES:
            fitted["classifier"], scores = fit_svm(samples)
            earlier = thresholds or load_models().thresholds, blocks or load_models().blocks
            if feedback := fit_feedback(samples, scores, *earlier):
                fitted["feedback"] = feedback
        if not fitted:
            raise ModelError(
                f"too few labels to train: give `text` for {FEWEST_PAGES} pages, or `topic` for {FEWEST_PAGES} of each "
                "class, or use --classifier knn"
            )
        return fitted

    def fit_all(self, left_out: frozenset[int]) -> Models:
        return replace(load_models(), **self.fit(left_out))  # type: ignore[arg-type]
