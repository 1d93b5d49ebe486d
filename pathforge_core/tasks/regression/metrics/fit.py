"""How closely the predictions follow the true values."""

import math

import numpy as np

from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.stats.functions import from_values


def r2_score(y_true: Floats, y_pred: Floats, sample_weight: Floats) -> float:
    spread = sample_weight @ (y_true - np.average(y_true, weights=sample_weight)) ** 2
    return float(1 - sample_weight @ (y_true - y_pred) ** 2 / spread) if spread else math.nan


def pearson_r(y_true: Floats, y_pred: Floats, sample_weight: Floats) -> float:
    first, second = (y - np.average(y, weights=sample_weight) for y in (y_true, y_pred))
    scale = math.sqrt((sample_weight @ first**2) * (sample_weight @ second**2))
    return float(sample_weight @ (first * second) / scale) if scale else math.nan


def spearman_r(y_true: Floats, y_pred: Floats, sample_weight: Floats) -> float:
    return pearson_r(_ranks(y_true, sample_weight), _ranks(y_pred, sample_weight), sample_weight)


def _ranks(values: Floats, weights: Floats) -> Floats:
    codes = np.unique(values, return_inverse=True)[1]
    sizes = np.bincount(codes, weights)
    return (sizes.cumsum() - sizes / 2)[codes]


R2 = Metric(
    "r2",
    "R²",
    "coefficient of determination: 1 is perfect, and 0 is as good as predicting the mean.",
    from_values(r2_score),
    bounds=(-math.inf, 1),
    usual_average="micro",
    has_both_averages=False,
)
PEARSON_R = Metric(
    "pearson_r",
    "Pearson r",
    "linear correlation of the predicted and true values.",
    from_values(pearson_r),
    bounds=(-1, 1),
    usual_average="micro",
    has_both_averages=False,
    prominence="leading",
)
SPEARMAN_R = Metric(
    "spearman_r",
    "Spearman rho",
    "rank correlation of the predicted and true values.",
    from_values(spearman_r),
    bounds=(-1, 1),
    usual_average="micro",
    has_both_averages=False,
)
