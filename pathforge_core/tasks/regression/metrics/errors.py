"""The size of the errors."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import SINGLE_STRATUM, Outcomes
from pathforge_core.model.ratio import ratio
from pathforge_core.stats.functions import from_means
from pathforge_core.stats.sums import MeanOutcomes


def mean_absolute_error(y_true: Floats, y_pred: Floats) -> Outcomes:
    """The errors have a long tail, for which pseudo-observations allow as they do for a loss."""
    return MeanOutcomes(SINGLE_STRATUM, np.zeros(len(y_true), np.intp), abs(y_true - y_pred))


def root_mean_squared_error(y_true: Floats, y_pred: Floats) -> Outcomes:
    """A sample may lack large errors by chance, so a pseudo-observation's is at least 3 RMSE."""
    squares = (y_true - y_pred) ** 2
    rmse = np.sqrt(squares.mean())
    outcomes = from_means(np.sqrt, squares, losses=ratio(squares, 2 * rmse))
    return replace(outcomes, max_loss=3**2 * rmse / 2)


_error_metric = partial(
    Metric,
    bounds=(0, math.inf),
    usual_average="micro",
    has_both_averages=False,
    lower_is_better=True,
)

MAE = _error_metric(
    "mae",
    "MAE",
    "mean absolute error, in the target's units; lower is better.",
    mean_absolute_error,
    fewest_units=20,
    prominence="leading",
)
RMSE = _error_metric(
    "rmse",
    "RMSE",
    "root mean squared error, in the target's units; lower is better.",
    root_mean_squared_error,
    fewest_units=30,
)
