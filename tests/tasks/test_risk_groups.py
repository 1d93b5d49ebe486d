"""Hazard ratios are the maximum of the partial likelihood, wherever that is finite."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar

from pathforge_core.tasks.survival.risk_groups import RiskGroups
from tests.pages import answer, serve, visit


def risk_groups(codes, time, event):
    group = pd.Categorical.from_codes(codes, list("abc")).remove_unused_categories()
    patients = pd.DataFrame({"group": group, "time": time, "event": np.array(event, bool)})
    return RiskGroups(patients, 1, len(patients), 0)


def best_ratio(is_high, time, event):
    """Maximise the partial likelihood of times without ties."""

    def loss(log_ratio):
        risks = np.exp(log_ratio * is_high)
        return sum(np.log(risks[time >= time[at]].sum() / risks[at]) for at in event.nonzero()[0])

    return np.exp(minimize_scalar(loss, bounds=(-15, 15), options={"xatol": 1e-8}).x)


@pytest.mark.parametrize("high", [3, 6, 50])
@pytest.mark.parametrize("ratio", [0.1, 1, 10, 30])
def test_unequal_groups_get_the_best_ratio(high, ratio):
    rng, is_high = np.random.default_rng(0), np.arange(100) < high
    time, event = rng.exponential(1 / np.where(is_high, ratio, 1)), np.ones(100, bool)
    ratios = risk_groups(is_high.astype(int), time, event).hazard_ratios()
    assert ratios["hazard_ratio"][1] == pytest.approx(best_ratio(is_high, time, event), 1e-5)


def test_a_large_ratio_is_on_the_page(samples):
    serve(samples / "faults" / "cox-diverges" / "input")
    assert "hazard ratio of 9.94 " in answer(visit("survival"))


def test_groups_whose_events_do_not_overlap_have_no_ratio():
    ratios = risk_groups([1, 1, 0, 0], [1, 2, 3, 4], [1, 1, 1, 1]).hazard_ratios()
    assert ratios["hazard_ratio"].isna().all()


def test_a_group_without_events_leaves_the_others_their_ratio():
    codes, time = np.arange(30) % 3, np.random.default_rng(0).exponential(size=30)
    ratios, kept = risk_groups(codes, time, codes != 1).hazard_ratios(), codes != 1
    expected = [np.nan, np.nan, best_ratio(codes[kept] == 2, time[kept], kept[kept])]
    assert ratios["hazard_ratio"].tolist() == pytest.approx(expected, 1e-5, nan_ok=True)
