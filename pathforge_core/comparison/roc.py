"""ROC and precision-recall curves, and the confidence band of a ROC curve."""

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import AlignedSamples
from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.model.problem import refuse
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.curves import CurveOutcomes
from pathforge_core.stats.resampling import generator
from pathforge_core.stats.roc_band import RATES, RunCurves, roc_band
from pathforge_core.tasks.classification.metrics.auroc import AUROC, share_beaten
from pathforge_core.workspace.scored_run import ScoredRun

MOST_STEPS = 500


def curve_points(scored: ScoredRun, label: str) -> pd.DataFrame:
    """Return one class's curves. Columns: fpr, recall and precision.

    Each step has two rows, so that straight lines enclose exactly the AUROC and the PR AUC.
    """
    predictions = scored.evaluate().categorical().predict(0)
    outcomes = CurveOutcomes.of(predictions, share_beaten, is_symmetric=True)
    if label not in outcomes.labels or not outcomes.support()[code := outcomes.labels.index(label)]:
        raise refuse("class-absent", "No sample of this run has that class", "Choose another.")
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
    runs = []
    for scored in cell:
        positive = scored.summary.positive_class
        if label and label not in scored.samples().labels:
            raise refuse(
                "class-absent", f"{scored.name} has no class {label}", "Choose other runs."
            )
        wanted = label or (positive.name if positive else "")
        codes = [at for at, name in enumerate(aligned.labels) if wanted in ("", name)]
        outcomes = aligned.outcomes(scored, AUROC)
        assert isinstance(outcomes, CurveOutcomes)
        runs.append(RunCurves(outcomes, aligned.places[scored].positions, codes))
    recall, low, high = roc_band(runs, aligned.strata, generator())
    curve = pd.DataFrame({"fpr": RATES, "recall": recall, "low": low, "high": high})
    return pd.concat([curve.head(1) * 0, curve], ignore_index=True)
