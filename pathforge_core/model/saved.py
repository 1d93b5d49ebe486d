"""A metric's value as another tool saved it."""

import math
from typing import NamedTuple


class SavedValue(NamedTuple):
    value: float
    #: The column or key that holds it.
    column: str = ""
    #: ``test``, ``val``, or blank if the file does not say.
    split: str = ""
    #: How far rounding may have moved it. None if its name leaves the definition open, as F1
    #: does, so that a recomputed value need not agree.
    tolerance: float | None = None
    #: The 95% confidence interval that was saved with it.
    low: float = math.nan
    high: float = math.nan
