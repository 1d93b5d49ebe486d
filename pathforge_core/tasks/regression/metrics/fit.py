"""How closely the predictions follow the true values."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import refuse
from pathforge_core.model.ratio import ratio
from pathforge_core.stats.functions import from_means, from_values

#: A resample whose variance is under this share of the sample's has only one value.
_NO_VARIANCE = 1e-12


def r2_score(y_true: Floats, y_pred: Floats) -> Outcomes:
    true = _standardised(y_true, "R² has no value, because all true values are equal")

    def from_moments(mean: Floats, square: Floats, squared_error: Floats) -> Floats:
        return 1 - ratio(squared_error, _variance(mean, square), np.nan)

    losses = ((y_true - y_pred) / y_true.std()) ** 2
    outcomes = from_means(from_moments, true, true**2, losses, losses=losses, sign=-1)
    # The variance that both runs divide by is resampled too, which makes the test cautious enough.
    return replace(outcomes, has_plain_test=True)


def pearson_r(y_true: Floats, y_pred: Floats) -> Outcomes:
    true, predicted = _both_standardised(y_true, y_pred)
    terms = true, predicted, true**2, predicted**2, true * predicted
    r = float(np.mean(true * predicted))
    losses = abs(r) * (true - np.sign(r) * predicted) ** 2 / 2
    return from_means(_correlation, *terms, losses=losses, sign=-1 if r > 0 else 1)


def spearman_r(y_true: Floats, y_pred: Floats) -> Outcomes:
    _both_standardised(y_true, y_pred)
    return from_values(_rank_correlation)(y_true, y_pred)


def _rank_correlation(y_true: Floats, y_pred: Floats, sample_weight: Floats) -> float:
    shares = sample_weight / sample_weight.sum()
    x, y = (_ranks(values, shares) - 0.5 for values in (y_true, y_pred))
    return float(_correlation(*(np.array([x, y, x**2, y**2, x * y]) @ shares)))


def _correlation(x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
    """Compute Pearson's r from the means of two variables, their squares and their product."""
    return ratio(xy - x * y, np.sqrt(_variance(x, xx) * _variance(y, yy)), np.nan).clip(-1, 1)


def _variance(mean: Floats, square: Floats) -> Floats:
    return np.where(square - mean**2 > _NO_VARIANCE, square - mean**2, 0)


def _both_standardised(y_true: Floats, y_pred: Floats) -> tuple[Floats, Floats]:
    return (
        _standardised(y_true, "There is no correlation, because all true values are equal"),
        _standardised(y_pred, "There is no correlation, because the prediction is constant"),
    )


def _standardised(values: Floats, cause_if_constant: str) -> Floats:
    if not np.ptp(values):
        raise refuse("constant-values", cause_if_constant, "MAE and RMSE still apply.")
    return (values - values.mean()) / values.std()


def _ranks(values: Floats, weights: Floats) -> Floats:
    codes = np.unique(values, return_inverse=True)[1]
    sizes = np.bincount(codes, weights)
    return (sizes.cumsum() - sizes / 2)[codes]


_fit_metric = partial(Metric, usual_average="micro", has_both_averages=False)

R2 = _fit_metric(
    "r2",
    "R²",
    "coefficient of determination: 1 is perfect, and 0 is as good as predicting the mean.",
    r2_score,
    bounds=(-math.inf, 1),
)
PEARSON_R = _fit_metric(
    "pearson_r",
    "Pearson r",
    "linear correlation of the predicted and true values.",
    pearson_r,
    bounds=(-1, 1),
    prominence="leading",
)
SPEARMAN_R = _fit_metric(
    "spearman_r",
    "Spearman rho",
    "rank correlation of the predicted and true values.",
    spearman_r,
    bounds=(-1, 1),
)
