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
