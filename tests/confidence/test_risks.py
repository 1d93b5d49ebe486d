"""The calibration and the net benefit of a risk."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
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
    robust = sm.Logit(risks.is_positive, sm.add_constant(logits)).fit(disp=0, cov_type="HC0")
    ends = summary["slope_low"], summary["slope_high"]
    assert ends == pytest.approx(robust.conf_int()[1], abs=2e-3)


def test_copies_of_a_patients_slide_do_not_narrow_the_interval(risks):
    arrays = risks.predicted, risks.is_positive, risks.units
    tripled = Risks(*(np.tile(each, 3) for each in arrays)).summary()
    assert tripled == pytest.approx(risks.summary(), abs=2e-3)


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
