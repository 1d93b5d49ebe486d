"""Intervals, tests and ties, against sums worked out here. benchmarks/ simulates their coverage."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest, ttest_rel
from sklearn.metrics import f1_score

from benchmarks import power
from pathforge_core.stats import resampling
from pathforge_core.stats.resampling import (
    Bootstrap,
    holm,
    interval,
    label_difference_intervals,
)
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.stats.sums import MeanOutcomes, PrecisionRecallOutcomes

LABELS, BOUNDS = ("a", "b", "c"), (0, 1)
TRUTH, PATIENTS = np.repeat([0, 1, 2], [90, 60, 30]), np.arange(180) // 3
DESIGN = BootstrapStrata.of(TRUTH, PATIENTS)


def rng(seed=0):
    return np.random.default_rng(seed)


def means(truth, *results, **options):
    labels = tuple(map(str, range(truth.max() + 1)))
    return [MeanOutcomes(labels, truth, np.array(each, float), **options) for each in results]


def singly(runs, average="macro"):
    """Resample runs in which every sample is a patient of its own."""
    truth = runs[0].truth
    return Bootstrap.of(
        runs, BootstrapStrata.of(truth, np.arange(len(truth))), average, BOUNDS, rng()
    )


def test_a_patient_with_several_labels_moves_whole_and_strata_keep_their_size():
    truth = np.array([0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 2])
    strata = BootstrapStrata.of(truth, np.array([0, 0, 1, 2, 3, 4, 5, 5, 6, 6, 7]))
    assert strata.stratum_of_unit.tolist() == [0, 0, 0, 1, 1, 3, 3, 2]
    (weights,) = strata.weights(rng(), 50)
    for members in ([0, 1, 2], [3, 4], [5, 6], [7]):
        assert weights[:, members].sum(axis=1) == pytest.approx(np.full(50, len(members)))
    assert set(weights[:, 0]) == {0, 1.5, 3}


def test_each_draw_is_the_metric_under_its_weights():
    predicted = np.where(rng(1).random(180) < 0.6, TRUTH, rng(2).integers(-1, 3, 180))
    right = (predicted == TRUTH).astype(float)
    weights = next(DESIGN.weights(rng(), 5))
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
            PrecisionRecallOutcomes(LABELS, TRUTH, predicted, over="queried"),
            "macro",
            lambda w: f1_score(TRUTH, predicted, labels=range(3), average="macro", sample_weight=w),
        ),
    ]
    for outcomes, average, by_hand in cases:
        draws = resampling.weigher([outcomes], DESIGN, average)(weights)[:, 0]
        assert draws == pytest.approx([by_hand(row) for row in weights[:, PATIENTS]])


def test_the_interval_has_the_width_of_patients_not_of_slides():
    by_patient = (rng().random(60) < 0.5).astype(float)
    low, high = Bootstrap.of(
        means(TRUTH, by_patient[PATIENTS]), DESIGN, "micro", BOUNDS, rng()
    ).intervals()
    assert high - low == pytest.approx(2 * 1.96 * by_patient.std(ddof=1) / np.sqrt(60), rel=0.1)


def test_a_one_patient_label_widens_the_macro_interval():
    truth, results = np.repeat([0, 1], [400, 1]), np.append(np.arange(400) % 2, 1.0)
    # A label that is right half the time would have given that patient; it is half of the mean.
    (low,), (high,) = singly(means(truth, results)).intervals()
    assert low < 0.5 < 0.75 < high


def test_a_cohort_of_one_patient_labels_has_the_width_of_a_proportion():
    low, high = singly(means(np.arange(1000), np.arange(1000) % 5 > 0)).intervals()
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.8 * 0.2 / 1000), rel=0.1)


@pytest.mark.parametrize("average", ["micro", "macro"])
@pytest.mark.parametrize("labels", [2, 5, 100])
def test_a_perfect_score_has_about_the_exact_binomial_interval(labels, average):
    truth = np.arange(1000) % labels
    low, high = singly(means(truth, np.ones(1000), np.zeros(1000)), average).intervals()
    exact = binomtest(0, 1000).proportion_ci().high
    assert (high[0], low[1]) == (1, 0)
    assert [1 - low[0], high[1]] == pytest.approx([exact, exact], rel=0.3)


@pytest.mark.parametrize("recall", [0.99, 0.98, 0.95, 0.9, 0.7])
def test_an_accurate_model_is_covered_over_every_number_of_mistakes(recall):
    truth, mistakes = np.arange(100) % 5, np.arange(60)
    runs = means(truth, *(rng(wrong).permutation(100) >= wrong for wrong in mistakes))
    low, high = singly(runs).intervals()
    assert binom.pmf(mistakes, 100, 1 - recall) @ ((low <= recall) & (recall <= high)) >= 0.92


def test_rare_labels_are_covered_alone_and_in_a_difference():
    truth = np.repeat(range(6), [100, 60, 4, 4, 3, 2])
    recalls, luck = np.array([0.97, 0.97, 0.9, 0.9, 0.9, 0.9]), rng().random((300, len(truth)))
    drawn = singly(means(truth, *(luck < recalls[truth]), *(luck < 0.9 * recalls[truth])))
    low, high = drawn.intervals()[:, :300]
    assert np.mean((low <= recalls.mean()) & (recalls.mean() <= high)) >= 0.92
    low, high = np.transpose([drawn.difference(at, at + 300)[:2] for at in range(300)])
    assert np.mean((low <= recalls.mean() / 10) & (recalls.mean() / 10 <= high)) >= 0.92


def test_the_bias_of_many_small_labels_does_not_move_the_interval_off_the_truth():
    truth, labels = np.arange(6000) % 400, tuple(map(str, range(400)))
    wrong = (truth + rng(1).integers(1, 400, (40, 6000))) % 400
    predictions = np.where(rng(2).random((40, 6000)) < 0.8, truth, wrong)
    drawn = singly(
        [PrecisionRecallOutcomes(labels, truth, each, "precision") for each in predictions]
    )
    # Mistakes fall evenly, so an endless cohort's precision is its recall. The estimates are not.
    assert drawn.values.mean() > 0.807
    assert drawn.intervals().mean() == pytest.approx(0.8, abs=0.003)


def test_many_labels_do_not_swell_an_accurate_models_interval():
    right = rng(1).random(3000) < 0.97
    low, high = singly(means(np.arange(3000) % 200, right)).intervals()
    assert high - low == pytest.approx(2 * 1.96 * right.std() / np.sqrt(3000), rel=0.1)


@pytest.mark.parametrize("scale", [0.02, 1.3, 30])
def test_intervals_keep_to_the_scale_of_small_and_of_unbounded_metrics(scale):
    results = 0.7 + 0.3 * rng().random(180)
    drawn = singly(means(TRUTH, results, scale * results))
    plain, scaled = drawn.intervals().T
    assert scaled == pytest.approx(scale * plain)


def test_a_loss_without_a_mistake_still_allows_for_one():
    (_,), (high,) = singly(means(TRUTH, np.full(180, 0.001), max_loss=1), "micro").intervals()
    assert high == pytest.approx(3.7 / 180, rel=0.3)


def test_runs_that_agree_on_every_patient_may_differ_by_the_rule_of_three():
    truth, results = np.zeros(100, int), np.arange(100) % 4 > 0
    runs = means(truth, results, results)
    low, high, p = singly(runs).difference(1, 0)
    assert [low, high, p] == pytest.approx([-0.036, 0.036, 1], abs=0.007)
    strata = BootstrapStrata.of(truth, np.arange(100))
    ends = label_difference_intervals(*runs, strata, BOUNDS, rng())
    assert ends[0] < -0.015 < 0.015 < ends[1]
    assert singly(runs).difference(0, 0) == (0, 0, 1)


@pytest.mark.parametrize("size", [2, 3, 5, 20])
def test_a_perfect_class_has_the_binomial_limit_at_five_percent(size):
    truth = np.repeat([0, 1], [50, size])
    (run,), strata = (
        means(truth, np.ones(len(truth))),
        BootstrapStrata.of(truth, np.arange(len(truth))),
    )
    (low,), _ = resampling.label_intervals(run, strata, np.array([1]), BOUNDS, rng())
    assert low == pytest.approx(0.05 ** (1 / size), abs=0.05)


def test_close_runs_differ_by_little():
    results = rng().random(33)
    runs = means(np.repeat([0, 1, 2], [30, 2, 1]), results, results + 1e-4 * rng(1).random(33))
    assert 0 < np.ptp(singly(runs).difference(1, 0)[:2]) < 1e-4


@pytest.mark.parametrize("seed", range(20))
def test_neither_a_copy_nor_the_order_of_the_runs_changes_a_tie(seed):
    runs = accurate_runs(seed, 0.85, 0.8, 0.76, 0.73)
    ties = singly(runs).ties([0, 1, 2, 3]).tolist()
    assert singly([*runs, *runs]).ties([3, 2, 1, 0, 4, 5, 6]).tolist() == ties[::-1] + ties[:3]


def test_agreeing_on_a_labels_two_patients_does_not_show_that_runs_are_equal_on_it():
    truth, first = np.repeat([0, 1], [200, 2]), np.ones(202)
    runs = means(truth, first, np.arange(202) >= 40)
    low, high = label_difference_intervals(
        *runs, BootstrapStrata.of(truth, np.arange(202)), BOUNDS, rng()
    )
    assert [low[0], high[0]] == pytest.approx(binomtest(40, 200).proportion_ci(), abs=0.015)
    assert low[1] < -0.3 < 0.3 < high[1]


def test_a_runs_interval_does_not_depend_on_the_runs_beside_it():
    runs = means(TRUTH, *(rng().random((3, 180)) < 0.8))
    assert singly(runs).intervals()[:, 2] == pytest.approx(singly(runs[2:]).intervals()[:, 0])
    assert singly(runs).difference(2, 1) == pytest.approx(singly(runs[1:]).difference(1, 0))


def test_an_interval_leaves_out_undefined_draws_and_holds_its_estimate():
    draws = np.append(np.arange(201.0), [np.nan] * 50)[:, None] * [1, 1]
    assert interval(draws, np.array([100, 300])).T.tolist() == [[5, 195], [5, 300]]


def accurate_runs(seed, *recalls):
    luck = rng(seed).random((len(recalls), 180))
    return means(TRUTH, *(luck < np.array(recalls)[:, None]))


@given(st.integers(0, 10_000), st.floats(0.6, 0.75), st.sampled_from(["macro", "micro"]))
def test_the_interval_the_p_and_a_tie_of_two_runs_agree(seed, recall, average):
    drawn = Bootstrap.of(accurate_runs(seed, 0.8, recall), DESIGN, average, BOUNDS, rng())
    low, high, p = drawn.difference(1, 0)
    assert (p < 0.05) == (low > 0 or high < 0) == (not drawn.ties([0, 1]).all())
    assert drawn.difference(0, 1) == (-high, -low, p)


@given(st.integers(0, 10_000), st.sampled_from([1, -1]))
def test_only_a_run_that_differs_significantly_from_the_best_is_out(seed, sign):
    drawn = Bootstrap.of(accurate_runs(seed, 0.85, 0.8, 0.72, 0.5), DESIGN, "macro", BOUNDS, rng())
    best, ties = int((sign * drawn.values).argmax()), drawn.ties([0, 1, 2, 3], sign)
    assert ties[best]
    assert not ties[(sign * drawn.values).argmin()]
    assert all(drawn.difference(at, best).p < 0.05 for at in np.flatnonzero(~ties))


@pytest.mark.parametrize(("beyond", "p"), [(24, 0.048), (25, 0.05), (700, 1)])
def test_p_is_twice_the_share_of_draws_beyond_zero(beyond, p):
    draws = np.append(np.zeros(beyond), np.ones(1000 - beyond))
    assert resampling.p_value(draws, 0.5) == resampling.p_value(-draws, -0.5) == p
    assert (interval(draws[:, None], np.array([0.5]))[0, 0] > 0) == (p < 0.05)


@pytest.mark.parametrize("gap", [0.005, 0.012, 0.02])
def test_on_many_samples_p_is_near_that_of_a_paired_t_test(gap):
    first, noise = 0.5 + 0.1 * rng(1).normal(size=(2, 400))
    second = first + gap + (noise - noise.mean())
    ours = singly(means(np.zeros(400, int), first, second)).difference(1, 0).p
    assert np.log(ours) == pytest.approx(np.log(ttest_rel(first, second).pvalue), rel=0.2)


def test_ties_find_a_clearly_worse_method_on_160_patients():
    ours, _ = power.simulate(power.CASES[0], trials=40)
    assert ours.excluded >= 0.7
    assert ours.falsely_separated <= 0.1


def test_agreeing_on_a_rare_label_keeps_several_runs_tied():
    truth = np.repeat([0, 1], [200, 2])
    runs = means(truth, *(np.arange(202) >= mistakes for mistakes in (0, 2, 30)))
    assert singly(runs).ties([0, 1, 2]).all()
    assert singly(runs, "micro").ties([0, 1, 2]).tolist() == [True, True, False]


def test_holm_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.7])) == pytest.approx([0.09, 0.04, 0.09, 0.7])


def test_ties_are_judged_again_once_a_noisy_run_is_out():
    estimates = np.array([0.9, 0.89, 0.8, 0.1])
    draws = estimates + rng().normal(size=(1000, 4)) * [0.01, 0.01, 0.01, 0.15]
    assert resampling.tied_with_best(estimates, draws).tolist() == [True, True, False, False]
