"""The Kaplan-Meier curve and the log-rank test, in forms that hold for small groups too."""

import math
import warnings

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.stats.resampling import SIGNIFICANCE_LEVEL, generator

#: With a smaller group, the chi-squared distribution gives too small a p.
FEWEST_FOR_CHI_SQUARED = 20


def kaplan_meier(time: Floats, event: Flags) -> pd.DataFrame:
    """Return a row for time 0 and for each time. Columns: time, survival, low, high, censored.

    The pointwise 95% band is the beta product procedure of Fay, Brittain and Proschan, by the
    method of moments. Without censoring it is the Clopper-Pearson interval.
    """
    times, codes = np.unique(time, return_inverse=True)
    leaving, events = (np.bincount(codes + 1, each) for each in (None, event))
    remaining = len(time) - leaving.cumsum()
    at_risk = remaining + leaving
    # Each time multiplies the upper limit by a Beta(at_risk - events + 1, events) variable. The
    # lower limit allows for one more event among those who remain.
    mean = np.cumprod(1 - events / (at_risk + 1))
    square = mean * np.cumprod(1 - events / (at_risk + 2))
    lower = mean * remaining / (remaining + 1), square * remaining / (remaining + 2)
    columns = {
        "time": np.append(0, times),
        "survival": np.cumprod(1 - events / at_risk),
        "low": _beta_quantile(SIGNIFICANCE_LEVEL / 2, *lower),
        "high": _beta_quantile(1 - SIGNIFICANCE_LEVEL / 2, mean, square),
        "censored": leaving > events,
    }
    return pd.DataFrame(columns)


def log_rank_p(time: Floats, event: Flags, groups: Ints) -> float:
    """Return NaN if no event occurs while all the groups are followed."""
    from scipy.stats import permutation_test
    from statsmodels.duration.survfunc import survdiff

    try:
        with warnings.catch_warnings(action="ignore"):
            p = float(survdiff(time, event.astype(int), groups)[1])
    except np.linalg.LinAlgError:
        return math.nan
    sizes = np.bincount(groups)
    if sizes.min() >= FEWEST_FOR_CHI_SQUARED:
        return p
    # A patient's score is their observed less their expected events.
    codes = np.unique(time, return_inverse=True)[1]
    at_risk = np.bincount(codes)[::-1].cumsum()[::-1]
    scores = event - np.cumsum(np.bincount(codes, event) / at_risk)[codes]
    test = permutation_test(
        [scores[groups == group] for group in range(len(sizes))],
        lambda *samples, axis: sum(each.sum(axis) ** 2 / each.shape[axis] for each in samples),
        alternative="greater",
        batch=500,
        rng=generator(),
    )
    return float(test.pvalue)


def _beta_quantile(share: float, mean: Floats, square: Floats) -> Floats:
    """Match a beta distribution to the mean and the mean square. A mean of 0 or 1 is certain."""
    with np.errstate(invalid="ignore"):
        size = (mean - square) / (square - mean**2)
    return np.where(np.isnan(size), mean, betaincinv(mean * size, (1 - mean) * size, share))
