"""Intervals, tests and ties, against sums worked out here. benchmarks/ simulates their coverage."""

from itertools import product

import numpy as np
import pytest
from sklearn.metrics import f1_score

from pathforge_core.metrics import resampling
from pathforge_core.metrics.outcomes import MeanOutcomes, VerdictOutcomes
from pathforge_core.metrics.resampling import Design, holm, interval, paired_p, resampled

LABELS = ("a", "b", "c")
TRUTH, PATIENTS = np.repeat([0, 1, 2], [90, 60, 30]), np.arange(180) // 3
DESIGN = Design.of(TRUTH, PATIENTS)


def rng(seed=0):
    return np.random.default_rng(seed)


def test_a_patient_with_several_labels_moves_whole_and_strata_keep_their_size():
    truth = np.array([0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 2])
    design = Design.of(truth, np.array([0, 0, 1, 2, 3, 4, 5, 5, 6, 6, 7]))
    assert design.strata.tolist() == [0, 0, 0, 1, 1, 3, 3, 2]
    (weights,) = design.weights(rng(), 50)
    for members in ([0, 1, 2], [3, 4], [5, 6], [7]):
        assert weights[:, members].sum(axis=1) == pytest.approx(np.full(50, len(members)))
    assert set(weights[:, 0]) == {0, 1.5, 3}


def test_each_draw_is_the_metric_under_its_weights():
    predicted = np.where(rng(1).random(180) < 0.6, TRUTH, rng(2).integers(-1, 3, 180))
    right = (predicted == TRUTH).astype(float)
    weights = next(DESIGN.weights(rng(), resampling.DRAWS))[:5, PATIENTS]
    cases = [
        (MeanOutcomes(LABELS, TRUTH, right), "micro", lambda w: np.average(right, weights=w)),
        (
            MeanOutcomes(LABELS, TRUTH, right),
            "macro",
            lambda w: np.mean(
                [np.average(right, weights=w * (label == TRUTH)) for label in range(3)]
            ),
        ),
        (
            VerdictOutcomes(LABELS, TRUTH, predicted, over="queried"),
            "macro",
            lambda w: f1_score(TRUTH, predicted, labels=range(3), average="macro", sample_weight=w),
        ),
    ]
    for outcomes, average, by_hand in cases:
        draws = resampled([outcomes], DESIGN, average, rng())[:5, 0]
        assert draws == pytest.approx([by_hand(row) for row in weights])


def test_the_interval_has_the_width_of_patients_not_of_slides():
    by_patient = (rng().random(60) < 0.5).astype(float)
    low, high = interval(
        resampled([MeanOutcomes(LABELS, TRUTH, by_patient[PATIENTS])], DESIGN, "micro", rng())
    )
    assert high - low == pytest.approx(2 * 1.96 * by_patient.std(ddof=1) / np.sqrt(60), rel=0.1)


def test_a_one_patient_label_widens_the_macro_interval():
    truth, results = np.repeat([0, 1], [400, 1]), np.append(np.arange(400) % 2, 1.0)
    outcomes, design = MeanOutcomes(LABELS[:2], truth, results), Design.of(truth, np.arange(401))
    # The lone patient could as well have been 0.5 better or worse, and is half of the mean.
    low, high = interval(resampled([outcomes], design, "macro", rng()))
    assert (low[0], high[0]) == (pytest.approx(0.75 - 1.96 * 0.25, abs=0.06), 1)


@pytest.mark.parametrize("is_f1", [False, True])
def test_the_paired_p_agrees_with_trying_every_swap(is_f1):
    truth, patients = np.repeat([0, 1], 8), np.arange(16) // 2
    first = np.where(rng(3).random(16) < 0.45, truth, 1 - truth)
    second = np.where(rng(4).random(16) < 0.85, truth, 1 - truth)

    def score(predicted):
        return f1_score(truth, predicted, average="macro") if is_f1 else np.mean(predicted == truth)

    def outcomes(predicted):
        if is_f1:
            return VerdictOutcomes(LABELS[:2], truth, predicted)
        return MeanOutcomes(LABELS[:2], truth, (predicted == truth).astype(float))

    swaps = (np.array(swap)[patients] for swap in product([False, True], repeat=8))
    gaps = [
        abs(score(np.where(s, first, second)) - score(np.where(s, second, first))) for s in swaps
    ]
    exact = np.mean(np.array(gaps) >= gaps[0] - 1e-12)
    ours = paired_p(outcomes(first), outcomes(second), Design.of(truth, patients), "macro", rng())
    assert 0.01 < exact < 0.9
    assert ours == pytest.approx(exact, abs=0.03)


def test_holm_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.7])) == pytest.approx([0.09, 0.04, 0.09, 0.7])


def test_ties_are_judged_again_once_a_noisy_run_is_out():
    estimates = np.array([0.9, 0.89, 0.8, 0.1])
    draws = estimates + rng().normal(size=(1000, 4)) * [0.01, 0.01, 0.01, 0.15]
    assert resampling.tied_with_best(estimates, draws).tolist() == [True, True, False, False]
