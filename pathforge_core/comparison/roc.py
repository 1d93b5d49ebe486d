"""ROC and precision-recall curves, and the confidence band of a ROC curve."""

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import AlignedSamples
from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.model.arrays import Floats
from pathforge_core.model.problem import refuse
from pathforge_core.model.ratio import mean_of_defined
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.curves import CurveOutcomes, Steps
from pathforge_core.stats.resampling import DRAWS, generator, interval
from pathforge_core.tasks.classification.metrics.auroc import AUROC, share_beaten
from pathforge_core.workspace.scored_run import ScoredRun

MOST_STEPS = 500
#: The false positive rates at which curves are averaged and resampled.
_RATES = np.linspace(0, 1, 201)


def curve_points(scored: ScoredRun, label: str) -> pd.DataFrame:
    """Return one class's curves. Columns: fpr, recall and precision.

    Each step has two rows, so that straight lines enclose exactly the AUROC and the PR AUC.
    """
    predictions = scored.evaluate().categorical().predict(0)
    outcomes = CurveOutcomes.of(predictions, share_beaten, is_symmetric=True)
    if label not in outcomes.labels or not outcomes.support()[code := outcomes.labels.index(label)]:
        raise refuse("No sample of this run has that class", "Choose another.")
    steps = outcomes.steps(code)
    found, (fpr, recall) = steps.positives.cumsum(), steps.roc()
    precision = (found / (found + steps.above + steps.tied)).repeat(2)
    points = pd.DataFrame({"fpr": fpr, "recall": recall, "precision": [np.nan, *precision, np.nan]})
    kept = np.unique(np.linspace(0, len(found) - 1, MOST_STEPS).round().astype(int))
    rows = (2 * kept[:, None] + [1, 2]).ravel()
    return points.iloc[[0, *rows, -1]].reset_index(drop=True)


@cached
def mean_roc(cell: ScoredRuns, label: str = "") -> pd.DataFrame:
    """Return a ROC curve with its pointwise 95% band. Columns: fpr, recall, low and high.

    The sensitivities are averaged over the cell's runs and, without a ``label``, over the
    classes, so the area is the cell's AUROC. Of two classes, only the positive one counts.
    """
    aligned = AlignedSamples.of((cell,))
    strata, by_run = aligned.strata, []
    for scored in cell:
        outcomes, positive = aligned.outcomes(scored, AUROC), scored.summary.positive_class
        assert isinstance(outcomes, CurveOutcomes)
        if label and label not in scored.samples().labels:
            raise refuse(f"{scored.name} has no class {label}", "Choose other runs.")
        units = strata.units[aligned.places[scored].positions]
        wanted = label or (positive.name if positive else "")
        by_run.append((outcomes.weighted_steps(units), units.max() + 1, wanted))

    def curves(weights: Floats) -> Floats:
        """Map weights with shape (draws, units) to sensitivities with shape (draws, rates)."""
        means = []
        for steps_under, size, wanted in by_run:
            steps = steps_under(np.ascontiguousarray(weights.T[:size]))
            by_class = [_at_rates(each) for at, each in steps if wanted in ("", aligned.labels[at])]
            means.append(mean_of_defined(np.stack(by_class, axis=-1)))
        return mean_of_defined(np.stack(means, axis=-1))

    (recall,) = curves(np.ones((1, strata.unit_count)))
    draws = np.concatenate([curves(weights) for weights in strata.weights(generator(), DRAWS)])
    low, high = interval(draws, recall) if strata.can_vary else np.full((2, len(recall)), np.nan)
    curve = pd.DataFrame({"fpr": _RATES, "recall": recall, "low": low, "high": high})
    return pd.concat([curve.head(1) * 0, curve], ignore_index=True)


def _at_rates(steps: Steps) -> Floats:
    fprs, recalls = steps.roc()
    return np.array([np.interp(_RATES, *each) for each in zip(fprs.T, recalls.T, strict=True)])
