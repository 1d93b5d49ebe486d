"""The calibration and the net benefit of a risk."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import t
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

from pathforge_core.confidence.risks import Risks
from tests.pages import answer, serve, visit


@pytest.fixture(scope="module")
def risks():
    rng = np.random.default_rng(0)
    logits = rng.normal(-0.5, 2, 400)
    return Risks(expit(logits), rng.random(400) < expit(0.6 * logits - 0.4), np.arange(400))


def test_the_slope_and_the_intercept_are_those_of_logistic_regressions(risks):
    summary, logits = risks.summary(), logit(risks.predicted)
    free = LogisticRegression(C=np.inf, tol=1e-10).fit(logits[:, None], risks.is_positive)
    assert summary["slope"] == pytest.approx(free.coef_[0, 0], abs=1e-5)
    # The likelihood is highest where the shifted risks add up to the number of events.
    assert expit(logits + summary["intercept"]).sum() == pytest.approx(risks.is_positive.sum())
    design = sm.add_constant(logits)
    left_out = [
        sm.Logit(np.delete(risks.is_positive, at), np.delete(design, at, 0)).fit(disp=0).params[1]
        for at in range(400)
    ]
    margin = t.ppf(0.975, risks.is_positive.sum() - 1) * np.std(left_out) * np.sqrt(399)
    ends = summary["slope_low"], summary["slope_high"]
    assert ends == pytest.approx(summary["slope"] + np.array([-margin, margin]), abs=2e-3)
    for end, z in (("intercept_low", 1.96), ("intercept_high", -1.96)):
        residuals = risks.is_positive - expit(logits + summary[end])
        assert residuals.sum() / np.sqrt((residuals**2).sum()) == pytest.approx(z, abs=1e-3)


@pytest.mark.parametrize("scale", [1e-7, 1, 8, 40])
@pytest.mark.parametrize("seed", range(5))
def test_both_fits_solve_their_score_equations_at_any_confidence(scale, seed):
    rng = np.random.default_rng(seed)
    is_positive = np.arange(60) % 3 == 0
    predicted = expit(scale * (rng.normal(size=60) + is_positive))
    summary = Risks(predicted, is_positive, np.arange(60)).summary()
    logits = logit(predicted.clip(1e-6, 1 - 1e-6))
    assert expit(logits + summary["intercept"]).sum() == pytest.approx(20)
    free = LogisticRegression(C=np.inf, tol=1e-12).fit(logits[:, None] / logits.std(), is_positive)
    assert summary["slope"] * logits.std() == pytest.approx(free.coef_[0, 0], abs=1e-5)


def test_an_overconfident_models_intercept_is_on_the_page(samples):
    serve(samples / "faults" / "intercept-diverges" / "input")
    assert "intercept is -4.71 (" in answer(visit("calibration"))


def test_three_positive_patients_cannot_bound_the_intercept():
    summary = Risks(np.linspace(0.1, 0.9, 30), np.arange(30) % 10 == 0, np.arange(30)).summary()
    assert np.isfinite(summary["intercept"])
    assert np.isnan([summary["intercept_low"], summary["intercept_high"]]).all()


def test_copies_of_a_patients_slide_do_not_narrow_the_interval(risks):
    arrays = risks.predicted, risks.is_positive, risks.units
    tripled = Risks(*(np.tile(each, 3) for each in arrays))
    assert tripled.summary() == pytest.approx(risks.summary())
    bars = ["observed", "low", "high"]
    assert tripled.groups()[bars].to_numpy() == pytest.approx(risks.groups()[bars].to_numpy())


def test_the_groups_are_scikit_learns_deciles(risks):
    observed, predicted = calibration_curve(
        risks.is_positive, risks.predicted, n_bins=10, strategy="quantile"
    )
    assert list(risks.groups()["observed"]) == pytest.approx(observed)
    assert list(risks.groups()["predicted"]) == pytest.approx(predicted)


def test_the_net_benefit_by_hand():
    risks = Risks(np.array([0.9, 0.2, 0.2, 0.1]), np.array([1, 1, 0, 0], bool), np.arange(4))
    at = risks.net_benefit().set_index("threshold").loc[0.2]
    assert at["net_benefit"] == pytest.approx(2 / 4 - 1 / 4 * 0.2 / 0.8)
    assert at["treat_all"] == pytest.approx(2 / 4 - 2 / 4 * 0.2 / 0.8)


@pytest.mark.parametrize("predicted", [[0.1, 0.2, 0.8, 0.9], [0.5] * 4, [0, 0, 1, 1]])
def test_a_slope_that_has_no_finite_estimate_is_not_shown(predicted):
    risks = Risks(np.array(predicted, float), np.array([0, 0, 1, 1], bool), np.arange(4))
    assert np.isnan(risks.summary()["slope"])


def test_the_page_leads_with_the_risk_where_the_top_label_looks_calibrated(samples):
    serve(samples / "layouts" / "risk-calibration" / "input")
    assert "is 50.0%, and its prevalence is 20.0%" in answer(visit("calibration"))
    assert "Mean confidence" in answer(visit("calibration", mode="classes"))
