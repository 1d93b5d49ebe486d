"""The size of the errors."""

import math

import numpy as np

from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.stats.functions import from_values


def mean_absolute_error(y_true: Floats, y_pred: Floats, sample_weight: Floats) -> float:
    return np.average(abs(y_true - y_pred), weights=sample_weight)


def root_mean_squared_error(y_true: Floats, y_pred: Floats, sample_weight: Floats) -> float:
    return math.sqrt(np.average((y_true - y_pred) ** 2, weights=sample_weight))


MAE = Metric(
    "mae",
    "MAE",
    "mean absolute error, in the target's units; lower is better.",
    from_values(mean_absolute_error),
    bounds=(0, math.inf),
    usual_average="micro",
    has_both_averages=False,
    lower_is_better=True,
    prominence="leading",
)
RMSE = Metric(
    "rmse",
    "RMSE",
    "root mean squared error, in the target's units; lower is better.",
    from_values(root_mean_squared_error),
    bounds=(0, math.inf),
    usual_average="micro",
    has_both_averages=False,
    lower_is_better=True,
)
