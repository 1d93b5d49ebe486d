"""The one place that decides what 0/0 means."""

import numpy as np
from numpy.typing import ArrayLike

from pathforge_core.model.arrays import Floats


def ratio(part: ArrayLike, whole: ArrayLike, empty: float = 0.0) -> Floats:
    """Divide, giving ``empty`` where ``whole`` is 0.

    Zero follows PathForge and scikit-learn. Pass NaN where "undefined" is the honest answer.
    """
    result = np.full(np.broadcast(part, whole).shape, empty)
    return np.divide(part, whole, out=result, where=np.not_equal(whole, 0))


def mean_of_defined(values: Floats) -> Floats:
    """Average over the last axis, leaving out NaN."""
    defined = ~np.isnan(values)
    return ratio(values.sum(axis=-1, where=defined), defined.sum(axis=-1), np.nan)
