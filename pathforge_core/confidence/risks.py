"""The calibration and the net benefit of a binary classifier's predicted risks."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.workspace.scored_run import ScoredRun

_MOST_GROUPS, _LEAST_GROUP_SIZE = 10, 20
#: A risk of 0 or 1 has no logit, so for the slope and the intercept it is moved in this far.
_MARGIN = 1e-6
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

        Columns: predicted, observed, count, and the Wilson interval low and high.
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
        positives = (table["observed"] * table["count"]).round()
        table["low"], table["high"] = proportion_confint(positives, table["count"], method="wilson")
        return table.reset_index(drop=True)

    def summary(self) -> dict[str, float]:
        """Return the mean risk, the prevalence, and the calibration slope and intercept.

        The intercept is that of a logistic model whose slope is fixed at 1. Both come with the
        ends of a 95% interval, as ``slope_low`` and so on, and are NaN if they have no estimate.
        """
        logits, ones = logit(self.predicted.clip(_MARGIN, 1 - _MARGIN)), np.ones(len(self.units))
        fits = {"slope": [np.nan] * 3, "intercept": [np.nan] * 3}
        if 0 < self.is_positive.mean() < 1:
            fits["intercept"] = self._last_coefficient(ones[:, None], logits)
            positives, negatives = logits[self.is_positive], logits[~self.is_positive]
            # Where a cut-off separates the classes, the slope is infinite.
            if positives.min() < negatives.max() and negatives.min() < positives.max():
                fits["slope"] = self._last_coefficient(np.column_stack([ones, logits]), 0 * ones)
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

    def _last_coefficient(self, design: Floats, offset: Floats) -> list[float]:
        """Fit a logistic model, with standard errors that allow for a patient's several samples."""
        from statsmodels.genmod.families import Binomial
        from statsmodels.genmod.generalized_linear_model import GLM

        model = GLM(self.is_positive.astype(float), design, Binomial(), offset=offset)
        has_errors = self.units.max() >= design.shape[1]
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": self.units}} if has_errors else {}
        with warnings.catch_warnings(action="ignore"):
            fit = model.fit(**errors)
        if not fit.converged:
            return [np.nan] * 3
        return [fit.params[-1], *(fit.conf_int()[-1] if has_errors else [np.nan] * 2)]
