"""The Matthews correlation coefficient, for any number of classes."""

import math

import numpy as np

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.metric import Metric
from pathforge_core.stats.functions import from_labels


def matthews_correlation(y_true: Ints, y_pred: Ints, sample_weight: Floats) -> float:
    """Equal scikit-learn's ``matthews_corrcoef``. An abstention, -1, is a class of its own."""
    size = max(y_true.max(), y_pred.max()) + 2
    true, predicted = (np.bincount(y + 1, sample_weight, size) for y in (y_true, y_pred))
    covariance = sample_weight[y_true == y_pred].sum() * true.sum() - true @ predicted
    # In this form a variance is exactly 0 for a single class, whatever the weights.
    variances = (true @ (true.sum() - true)) * (predicted @ (predicted.sum() - predicted))
    return min(1.0, max(-1.0, covariance / math.sqrt(variances))) if variances else 0.0


MCC = Metric(
    "mcc",
    "MCC",
    "Matthews correlation coefficient of the true and predicted labels: 1 is perfect and 0 is "
    "chance. It is 0 if either has only one class.",
    from_labels(matthews_correlation),
    bounds=(-1, 1),
    usual_average="micro",
    has_both_averages=False,
    prominence="other",
    uses_only_labels=True,
    depends_on_prevalence=True,
)
