"""Small seeded runs of the simulations in benchmarks/, on cases that a plain bootstrap fails.

With so few trials, the limits lie about two standard errors outside the targets of 92% and 7%.
"""

import numpy as np
import pytest

from benchmarks import bands, calibration, hard_cases, outcomes, ranks
from benchmarks.calibration import Design, Model
from benchmarks.cohorts import TUNING, Cohort
from pathforge_core.stats.ranks import over_patients

LOWEST_COVERAGE, MOST_SEPARATIONS = 0.88, 0.11


@pytest.mark.parametrize("design", [Design(200, slides=3), Design(100, folds=5)])
def test_an_ece_of_zero_is_covered_and_two_calibrated_runs_are_not_separated(design):
    own, difference, apart = calibration.ece(design, (Model(1), Model(4.5)), trials=60)
    assert min(own, difference) >= LOWEST_COVERAGE
    assert apart <= MOST_SEPARATIONS


def test_a_larger_ece_is_found():
    own, _, power = calibration.ece(Design(500), (Model(1.5, 1.5), Model(1.5, 4)), trials=40)
    assert own >= LOWEST_COVERAGE
    assert power >= 0.85


def test_an_overconfident_models_fits_and_the_bars_of_several_slides_cover():
    rates = calibration.risks(Design(30, slides=5), Model(2.5, 4, 1), trials=100)
    assert min(rates) >= LOWEST_COVERAGE


@pytest.mark.parametrize("cohort", [Cohort("", [6] * 3, 0.8, (2,)), Cohort("", [3] * 30, 0.9)])
def test_near_twins_are_covered_though_they_often_agree_on_every_patient(cohort):
    assert hard_cases.twins(cohort, trials=200) >= 0.92


def test_macro_precision_over_many_tiny_classes_is_covered():
    (cohort,) = (each for each in TUNING if each.name.startswith("60 from 50"))
    own, difference, apart, _ = hard_cases.paired(cohort, "macro precision", trials=200)
    assert min(own, difference) >= 0.92
    assert apart <= 0.07


@pytest.mark.parametrize(("metric", "size", "least_power"), [("rmse", 30, 0.65), ("r2", 60, 0.9)])
def test_heavy_tailed_errors_are_covered(metric, size, least_power):
    own, difference, apart, power = outcomes.simulate(outcomes.Case(metric, size, 1), trials=150)
    assert min(own, difference) >= LOWEST_COVERAGE
    assert apart <= MOST_SEPARATIONS
    assert power >= least_power


def test_a_roc_band_covers_where_the_curve_is_at_its_edges():
    assert bands.roc(Cohort("", [20, 20], 0.98), folds=1, trials=30) >= LOWEST_COVERAGE


def test_the_mean_ranks_of_nearly_equal_methods_are_covered_but_not_by_percentiles():
    ours, percentiles = ranks.by_patients(ranks.COHORTS[0], columns=6, step=0.01, trials=30)
    assert ours >= LOWEST_COVERAGE
    assert percentiles < 0.6


def test_a_mean_rank_is_narrowed_only_by_clear_differences():
    merits = np.array([[0.9, 0.899, 0.5], [0.9, 0.5, 0.1]])
    draws = np.random.default_rng(0).normal(merits, 0.01, (1000, 2, 3))
    assert over_patients(merits, draws).T.tolist() == [[1, 1.5], [1.5, 2], [3, 3]]


def test_a_mean_rank_over_three_columns_of_saved_metrics_is_covered():
    assert ranks.by_columns(columns=3, step=1, trials=100) >= LOWEST_COVERAGE
