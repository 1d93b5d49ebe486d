"""Kaplan-Meier bands and the log-rank test of small groups, against exact answers."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from pathforge_core.stats.survival import kaplan_meier, log_rank_p


def test_without_censoring_the_band_is_clopper_and_pearsons():
    time = np.array([1, 2, 2, 2, 3, 5, 8, 8, 9, 12.0])
    for row in kaplan_meier(time, np.ones(10, bool)).itertuples():
        exact = stats.binomtest(int((time > row.time).sum()), 10).proportion_ci()
        assert (row.low, row.high) == pytest.approx(exact)


def test_on_many_patients_the_band_is_greenwoods():
    to_event, to_censoring = np.random.default_rng(0).exponential(size=(2, 5000))
    time, event = np.minimum(to_event, to_censoring), to_event < to_censoring
    curve = stats.ecdf(stats.CensoredData.right_censored(time, ~event)).sf
    row = kaplan_meier(time, event).iloc[2500]
    ends = [float(end.evaluate(row["time"])) for end in curve.confidence_interval()]
    assert [row["low"], row["high"]] == pytest.approx(ends, abs=5e-4)


def test_censoring_before_any_event_widens_the_band():
    curve = kaplan_meier(np.arange(1.0, 11), np.zeros(10, bool))
    assert curve["high"].tolist() == [1] * 11
    assert curve["low"].tolist() == pytest.approx([*0.025 ** (1 / np.arange(10, 0, -1)), 0])


def test_the_log_rank_p_of_a_small_group_is_that_of_all_permutations():
    time, event = np.arange(1.0, 17), np.arange(16) % 5 < 4
    scores = event - np.cumsum(event / np.arange(16, 0, -1))
    sums = np.array([abs(scores[list(group)].sum()) for group in combinations(range(16), 3)])
    groups = np.isin(range(16), [0, 1, 5]).astype(int)
    exact = np.mean(sums >= abs(scores[groups == 1].sum()) - 1e-12)
    assert log_rank_p(time, event, groups) == pytest.approx(exact)
