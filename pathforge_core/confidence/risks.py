"""The calibration and the net benefit of a binary classifier's predicted risks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit, stdtrit

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.stats.likelihood import maximize
from pathforge_core.stats.resampling import CRITICAL_Z, SIGNIFICANCE_LEVEL
from pathforge_core.stats.strata import sum_matrix
from pathforge_core.workspace.scored_run import ScoredRun

_MOST_GROUPS, _LEAST_GROUP_SIZE = 10, 20
#: A risk of 0 or 1 has no logit, so for the slope and the intercept it is moved in this far.
_MARGIN = 1e-6
#: Adding this to the logits takes every risk to 1, so the intercept is smaller.
_LARGEST_INTERCEPT = 60
_THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True, slots=True, eq=False)
class Risks:
    """Each sample's predicted risk of the positive class, its outcome and its patient."""

    predicted: Floats
    is_positive: Flags
    units: Ints

    @classmethod
    def of(cls, scored: ScoredRun) -> Self:
        evaluation = scored.evaluate().categorical()
        predictions = evaluation.predict(0)
        is_positive = predictions.decisions.truth == predictions.positive_class()
        return cls(predictions.risks(), is_positive, evaluation.samples.units()[0])

    def groups(self) -> pd.DataFrame:
        """Group the samples by quantiles of the risk. Equal risks stay together.

        Columns: predicted, observed, count, and the Agresti-Coull interval low and high. A
        patient's samples share their outcome as a rule, so the interval is for Kish's effective
        number of patients.
        """
        from statsmodels.stats.proportion import proportion_confint

        size = np.clip(len(self.predicted) // _LEAST_GROUP_SIZE, 2, _MOST_GROUPS)
        levels, codes = np.unique(self.predicted, return_inverse=True)
        if len(levels) > size:
            codes = np.quantile(self.predicted, np.arange(1, size) / size).searchsorted(
                self.predicted
            )
        samples = pd.DataFrame({"predicted": self.predicted, "observed": self.is_positive})
        table = samples.groupby(codes).mean().assign(count=samples.groupby(codes).size())
        by_patient = samples.groupby([codes, self.units]).size()
        patients = table["count"] ** 2 / (by_patient**2).groupby(level=0).sum()
        table["low"], table["high"] = proportion_confint(
            table["observed"] * patients, patients, method="agresti_coull"
        )
        return table.reset_index(drop=True)

    def summary(self) -> dict[str, float]:
        """Return the mean risk, the prevalence, and the calibration slope and intercept.

        The intercept is that of a logistic model whose slope is fixed at 1. Both come with the
        ends of a 95% interval, as ``slope_low`` and so on, and are NaN if they have no estimate.
        """
        logits = logit(self.predicted.clip(_MARGIN, 1 - _MARGIN))
        fits = {"slope": [np.nan] * 3, "intercept": [np.nan] * 3}
        if 0 < self.is_positive.mean() < 1:
            fits["intercept"] = self._intercept(logits)
            positives, negatives = logits[self.is_positive], logits[~self.is_positive]
            # Where a cut-off separates the classes, the slope is infinite.
            if positives.min() < negatives.max() and negatives.min() < positives.max():
                fits["slope"] = self._slope(logits)
        figures = {"mean_risk": self.predicted.mean(), "prevalence": self.is_positive.mean()}
        for name, fit in fits.items():
            figures |= dict(zip((name, f"{name}_low", f"{name}_high"), fit, strict=True))
        return figures

    def net_benefit(self) -> pd.DataFrame:
        """Return the decision curve. Columns: threshold, net_benefit and treat_all."""
        odds, size = _THRESHOLDS / (1 - _THRESHOLDS), len(self.predicted)
        true_positives, false_positives = (
            len(risks) - np.sort(risks).searchsorted(_THRESHOLDS)
            for risks in (self.predicted[self.is_positive], self.predicted[~self.is_positive])
        )
        prevalence = self.is_positive.mean()
        return pd.DataFrame(
            {
                "threshold": _THRESHOLDS,
                "net_benefit": (true_positives - false_positives * odds) / size,
                "treat_all": prevalence - (1 - prevalence) * odds,
            }
        )

    def _intercept(self, logits: Floats) -> list[float]:
        """Find where the score statistic, clustered by patient, is 0 and at its critical values.

        For an overconfident model the likelihood is far from quadratic, so that an interval from
        a standard error would be too narrow.
        """
        from scipy.optimize import brentq

        def excess(intercept: float, critical: float) -> float:
            residuals = np.bincount(self.units, self.is_positive - expit(logits + intercept))
            return float(residuals.sum() - critical * np.linalg.norm(residuals))

        ends = -_LARGEST_INTERCEPT, _LARGEST_INTERCEPT
        estimate = brentq(excess, *ends, args=0)
        if not excess(ends[0], CRITICAL_Z) > 0 > excess(ends[1], -CRITICAL_Z):
            return [estimate, np.nan, np.nan]
        low = brentq(excess, ends[0], estimate, args=CRITICAL_Z)
        return [estimate, low, brentq(excess, estimate, ends[1], args=-CRITICAL_Z)]

    def _slope(self, logits: Floats) -> list[float]:
        """Fit a logistic model. The standard error is a one-step jackknife of patients (CR3)."""
        design = np.column_stack([np.ones(len(logits)), (logits - logits.mean()) / logits.std()])
        signs, products = 2 * self.is_positive - 1, design[:, :, None] * design[:, None]

        def scores(at: Floats) -> Floats:
            return design * (self.is_positive - expit(design @ at))[:, None]

        def information(at: Floats) -> Floats:
            return products * (expit(design @ at) * expit(-design @ at))[:, None, None]

        fit = maximize(
            lambda at: log_expit(signs * (design @ at)).sum(),
            lambda at: scores(at).sum(axis=0),
            lambda at: -information(at).sum(axis=0),
            parameter_count=2,
        )
        by_unit = sum_matrix(self.units, self.units.max() + 1)
        own = (by_unit @ information(fit).reshape(-1, 4)).reshape(-1, 2, 2)
        steps = np.linalg.pinv(own.sum(axis=0) - own) @ (by_unit @ scores(fit))[..., None]
        # The patients of the rarer class limit what is known of the standard error.
        rarer = min(len(np.unique(self.units[signs == sign])) for sign in (-1, 1))
        margin = stdtrit(rarer - 1, 1 - SIGNIFICANCE_LEVEL / 2) * np.linalg.norm(steps[:, 1])
        return list((fit[1] + np.array([0, -margin, margin])) / logits.std())
