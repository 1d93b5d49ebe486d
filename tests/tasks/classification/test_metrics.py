"""Calibration, thresholds and confusion against hand calculations and scikit-learn."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn import metrics as sklearn

from pathforge_core.confidence.sweeps import GRID, Sweep
from pathforge_core.confidence.temperature import fit_temperature
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.ranking import NO_HIT, Ranking
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.stats import calibration
from pathforge_core.stats.confusion import Confusion
from pathforge_core.stats.splits import share_of_each_class, stratified_folds
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.tasks.retrieval.votes import vote_predictions

seeds = st.integers(0, 2**32)


def forecast_of(values, truth, kind="logits"):
    scores = Scores(np.array(values, float), kind, np.arange(len(truth)))
    top = calibration.top_class(scores), calibration.top_probability(scores)
    return ClassPredictions(
        Decisions(tuple(map(str, range(scores.class_count))), np.array(truth), *top), scores
    )


def decisions_of(truth, predicted, confidence=None, classes=3):
    confidence = np.ones(len(truth)) if confidence is None else np.array(confidence)
    return Decisions(tuple("abc"[:classes]), np.array(truth), np.array(predicted), confidence)


def noisy_logits(seed, scale=1.0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 4, 80)
    return scale * (rng.normal(size=(80, 5)) + 1.5 * np.eye(5)[truth]), truth


@given(seeds)
def test_metrics_agree_with_scikit_learn(seed):
    logits, truth = noisy_logits(seed)
    predictions, guess, chances = (
        forecast_of(logits, truth),
        logits.argmax(axis=1),
        softmax(logits, axis=1),
    )
    theirs = {
        "macro_f1": sklearn.f1_score(truth, guess, average="macro"),
        "weighted_f1": sklearn.f1_score(truth, guess, average="weighted"),
        "macro_precision": sklearn.precision_score(truth, guess, average="macro", zero_division=0),
        "macro_recall": sklearn.recall_score(truth, guess, average="macro", zero_division=0),
    }
    for name, value in theirs.items():
        assert CLASSIFICATION.metrics[name].measure(predictions).value("macro") == pytest.approx(
            value
        )
    nll, brier = calibration.losses(predictions)
    assert nll.mean() == pytest.approx(sklearn.log_loss(truth, chances, labels=range(5)))
    assert brier.mean() == pytest.approx(sklearn.brier_score_loss(truth, chances, labels=range(5)))


@given(seeds, st.sampled_from([1e-3, 0.1, 1, 30, 1e4]))
def test_the_temperature_agrees_with_a_bounded_search(seed, scale):
    logits, truth = noisy_logits(seed, scale)
    search = minimize_scalar(
        lambda log_t: -log_softmax(logits / math.exp(log_t), axis=1)[np.arange(80), truth].mean(),
        bounds=(-12, 12),
        options={"xatol": 1e-9},
    )
    fitted = fit_temperature(forecast_of(logits, truth)).temperature
    assert fitted == pytest.approx(math.exp(search.x), rel=1e-5)


def test_the_optimiser_does_not_stop_early():
    predictions = forecast_of([[4, 0]] * 4, [0, 0, 0, 1])
    temperature = fit_temperature(predictions).temperature
    assert temperature == pytest.approx(4 / math.log(3))
    nll = [calibration.losses(predictions, at).nll.mean() for at in (1, temperature)]
    assert nll == pytest.approx([1.01815, 0.56234], abs=1e-5)


@pytest.mark.parametrize("truth", [[1, 1, 1, 0], [0, 0, 0, 0], [0, 0, 1, 1]])
def test_no_finite_optimum_is_said(truth):
    fit = fit_temperature(forecast_of([[4, 0]] * 4, truth))
    assert math.isnan(fit.temperature)
    assert "No finite optimum" in fit.reason


def test_a_confidence_of_one_shares_the_last_bin():
    assert calibration.ece(decisions_of([0, 0, 1], [0, 0, 0], [0.96, 1, 1])) == pytest.approx(0.32)


def test_an_absent_class_is_left_out_of_macro_f1():
    predictions = ClassPredictions(decisions_of([0, 0, 1, 1], [0, 1, 1, 1]), None)
    assert CLASSIFICATION.metrics["macro_f1"].measure(predictions).value("macro") == pytest.approx(
        0.7333, abs=1e-4
    )


def test_an_absent_class_keeps_its_place_and_rows_are_truth():
    cells = Confusion.of(decisions_of([0, 2, 2], [0, 0, 2]), "none").cells("count", "abc")
    assert cells["value"].to_numpy().reshape(3, 3).tolist() == [[1, 0, 0], [0, 0, 0], [1, 0, 1]]


def test_the_f1_matrix_divides_by_both_totals():
    decisions = decisions_of([0] * 10 + [1] * 2, [0] * 8 + [1, 1, 0, 1], classes=2)
    values = Confusion.of(decisions, "none").cells("f1")["value"]
    assert list(values) == pytest.approx([16 / 19, 4 / 13, 2 / 11, 2 / 5])


def test_row_totals_include_the_unclassified():
    confusion = Confusion.of(decisions_of([0, 0], [0, ABSTAIN]), "none", can_abstain=True)
    assert list(confusion.cells("recall")["value"]) == [0.5, 0.5]
    assert confusion.cells("f1")["value"][0] == pytest.approx(2 / 3)


@pytest.mark.parametrize("row", [[0.7, 0.3], [0.7, 0.2, 0.1], [0.56, 0.34, 0.1]])
def test_a_score_equal_to_its_threshold_is_accepted(row):
    decisions = forecast_of([row], [0], "probabilities").decisions
    assert decisions.above(np.full(len(row), row[0])).predicted.tolist() == [0]
    assert Sweep.of(decisions).accepted[0, round(100 * row[0]) :][:2].tolist() == [1, 0]


@given(seeds, st.integers(0, 99))
def test_the_sweep_equals_applying_each_threshold(seed, step):
    decisions = forecast_of(*noisy_logits(seed)).decisions
    kept = decisions.above(np.full(5, GRID[step])).predicted
    theirs = sklearn.f1_score(decisions.truth, kept, labels=range(5), average=None, zero_division=0)
    assert Sweep.of(decisions).f1[:, step] == pytest.approx(theirs)


@given(seeds)
def test_auroc_agrees_with_scikit_learn(seed):
    known, unknown = np.random.default_rng(seed).integers(0, 6, (2, 15)) / 5
    theirs = sklearn.roc_auc_score([1] * 15 + [0] * 15, [*known, *unknown])
    assert calibration.separation(known, unknown) == pytest.approx(theirs)


def test_votes_become_smoothed_scores():
    hits = np.array([[1, 0, 0, 1], [NO_HIT] * 4])
    predictions = vote_predictions(Ranking(("a", "b", "c"), np.array([0, 0]), hits, np.ones(2)), 4)
    assert predictions.scores.probabilities()[0] == pytest.approx([7 / 15, 7 / 15, 1 / 15])
    assert predictions.decisions.predicted.tolist() == [1, ABSTAIN]


def test_splits_are_stratified_and_keep_units_whole():
    truth, units = np.repeat([0, 1, 2], [100, 20, 10]), np.arange(130) // 2
    fitted = share_of_each_class(truth, units, 0.2, np.random.default_rng(0))
    assert np.bincount(truth[fitted]).tolist() == [20, 4, 2]
    assert (fitted[::2] == fitted[1::2]).all()
    folds = stratified_folds(truth, units, 5, np.random.default_rng(0))
    assert (folds[::2] == folds[1::2]).all()
    assert all(np.bincount(truth[folds == fold]).tolist() == [20, 4, 2] for fold in range(5))
