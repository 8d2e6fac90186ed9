"""Stored models, and NumPy's answers against those of scikit-learn, which trained them."""

from dataclasses import asdict

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from mainblock.models.errors import ModelError
from mainblock.models.features import Features
from mainblock.models.features.grams import hash_grams
from mainblock.models.network import Network, sigmoid
from mainblock.models.stages.classifier import NEIGHBOURS, Classifier
from mainblock.models.training.linear import gram_matrix
from mainblock.models.training.networks import fit_network, layers_of
from mainblock.models.training.trainer import FIRST_PASS
from mainblock.models.weights import FORMAT, NAMES, load_models, save_model

ROWS = np.random.default_rng(0).normal(size=(300, 6)).astype(np.float32)
LETTERS = list("abcdef")
CLASSES = ROWS[:, 0] * ROWS[:, 1] > 0
NEW = np.random.default_rng(1).uniform(-1.5, 1.5, (40, 6)).astype(np.float32)


def named(rows, names=LETTERS):
    features = Features(len(rows))
    features.add_group("", names, rows.T)
    return features


def classify(rows, vectors, votes, kernel):
    classifier = Classifier(np.empty(0), LETTERS, np.zeros(6), np.ones(6), vectors, votes, np.array(kernel))
    return [classifier.predict(dict(zip(LETTERS, row, strict=True))) for row in rows]


def test_the_network_answers_as_scikit_learn_does():
    mlp = MLPClassifier((8, 4), random_state=0, learning_rate_init=0.05).fit(ROWS, CLASSES)
    assert Network(layers_of(mlp), LETTERS, ROWS.mean(axis=0), NEW.max(axis=0)).predict(named(NEW)) == pytest.approx(
        mlp.predict_proba(NEW)[:, 1], abs=1e-5
    )


def test_the_joined_networks_take_features_unscaled():
    network = fit_network(LETTERS, ROWS * 50 + 7, (ROWS[:, 0] > 0) * 1.0, np.ones(len(ROWS)), FIRST_PASS)
    clear = NEW[np.abs(NEW[:, 0]) > 0.3]
    assert ((network.predict(named(clear * 50 + 7)) > 0.5) == (clear[:, 0] > 0)).all()


def test_a_network_finds_its_features_by_name():
    layers = [np.random.default_rng(2).normal(size=(1, 7))]

    def predict(rows, names):
        return Network(layers, LETTERS, np.full(6, 0.5), np.full(6, 9.0)).predict(named(rows, names))

    assert predict(NEW[:, ::-1], LETTERS[::-1]) == pytest.approx(predict(NEW, LETTERS), abs=1e-6)
    typical_last = np.column_stack((NEW[:, :5], np.full(len(NEW), 0.5)))
    assert predict(NEW, [*"abcde", "new"]) == pytest.approx(predict(typical_last, LETTERS), abs=1e-6)


def test_a_huge_page_is_scored_in_slices_as_it_would_be_at_once():
    network = Network([np.ones((1, 8))], [*LETTERS, "one"], np.zeros(7), np.full(7, 9.0))
    features = named(rows := np.tile(NEW, (250, 1)))
    features.add(one=1.0)
    assert network.predict(features) == pytest.approx(sigmoid(rows.sum(axis=1) + 2), abs=1e-5)


def test_the_svm_answers_as_scikit_learn_does():
    svm = SVC(gamma=0.3).fit(ROWS, CLASSES)
    ours = classify(NEW, svm.support_vectors_, svm.dual_coef_[0], [0.3, 1, svm.intercept_[0]])
    assert ours == pytest.approx(sigmoid(svm.decision_function(NEW)), abs=1e-5)


def test_the_neighbours_answer_as_scikit_learn_does():
    theirs = KNeighborsClassifier(NEIGHBOURS).fit(ROWS, CLASSES).predict_proba(NEW)[:, 1]
    assert classify(NEW, ROWS, CLASSES * 1.0, []) == pytest.approx(theirs)


def test_word_scores_answer_as_scikit_learn_does():
    grams = hash_grams(["div article-body", "ul menu", "", "版权所有", "p text"])
    ridge = Ridge(solver="lsqr").fit(gram_matrix(grams), [1, 0, 0, 0, 1])
    weights = np.append(ridge.coef_, ridge.intercept_)[None]
    assert grams.score(weights)[0] == pytest.approx(ridge.predict(gram_matrix(grams)), abs=1e-5)


def test_saved_models_come_back_the_same(tmp_path):
    shipped = load_models()
    for name in NAMES:
        save_model(tmp_path, name, getattr(shipped, name))
    again = load_models(str(tmp_path))
    assert again.thresholds == shipped.thresholds
    np.testing.assert_equal(asdict(again.classifier), asdict(shipped.classifier))
    np.testing.assert_equal(vars(again.blocks.words), vars(shipped.blocks.words))
    np.testing.assert_equal(
        again.blocks.network.layers + again.feedback.layers, shipped.blocks.network.layers + shipped.feedback.layers
    )


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: np.savez(path, format=FORMAT + 1), f"it has format {FORMAT + 1}"),
        (lambda path: np.savez(path, format=FORMAT, values=np.array([print], object)), "Object arrays"),
        (lambda path: path.write_bytes(b"PK\3\4 cut short"), "not a zip file"),
    ],
)
def test_a_model_that_cannot_be_used_is_named(tmp_path, write, cause):
    write(tmp_path / "thresholds.npz")
    with pytest.raises(ModelError, match=f"thresholds.npz: .*{cause}"):
        load_models(str(tmp_path))
