"""ROC and precision-recall curves of one class against the rest."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pathforge_core.figures.calibration import run_curves
from pathforge_core.model.problem import refuse
from pathforge_core.stats.curves import CurveOutcomes
from pathforge_core.tasks.classification.metrics.auroc import share_beaten
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Block, Chart, Columns, Text
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import ScoredRun, stacked

_MOST_STEPS = 500
_TITLES = {"fpr": "False positive rate", "recall": "Recall", "precision": "Precision"}
_ROC_AXES = {"fpr": "1 − specificity", "recall": "Sensitivity"}
_PR_AXES = {"recall": "Recall (sensitivity)", "precision": "Precision (PPV)"}


def roc(request: Request, labels: list[str]) -> Iterator[Block]:
    """``labels`` are the classes to offer. The default is the first, or of two the positive one."""
    predictions = request.first.samples().predict(request.k)
    classes = predictions.decisions.labels
    usual = (
        classes[predictions.positive or 0]
        if len(classes) == 2 and set(classes) <= set(labels)
        else None
    )
    label = request.choices.pick("Class", "label", labels, usual, resets=("predicted",))
    yield label
    curves, refusals = cautions.try_each(
        request.readable, lambda scored: _points(scored, label.value)
    )
    yield from refusals
    points = stacked(curves)
    sheet = Sheet.of("roc", points, {"run": "Id", "name": "Run", **_TITLES})
    roc_curve = run_curves(points, "fpr", "recall", _ROC_AXES, request.colors)
    pr_curve = run_curves(points, "recall", "precision", _PR_AXES, request.colors)
    yield Columns(
        [
            [Text("ROC curve", "heading"), Chart("roc", roc_curve, sheet)],
            [Text("Precision-recall curve", "heading"), Chart("precision_recall", pr_curve, sheet)],
        ]
    )
    yield Text(f"{label.value} against all other classes, at up to {_MOST_STEPS} thresholds.")


def _points(scored: ScoredRun, label: str) -> pd.DataFrame:
    """Give each step two rows, so that straight lines enclose exactly AUROC and PR AUC."""
    outcomes = CurveOutcomes.of(
        scored.evaluate().categorical().predict(0), share_beaten, is_symmetric=True
    )
    if label not in outcomes.labels or not outcomes.support()[code := outcomes.labels.index(label)]:
        raise refuse("No sample of this run has that class", "Choose another.")
    positives, tied, above, others = outcomes.steps(code)
    true_positives = positives.cumsum()
    kept = np.unique(np.linspace(0, len(positives) - 1, _MOST_STEPS).round().astype(int))
    columns = {
        "fpr": np.column_stack([above, above + tied]) / others,
        "recall": np.column_stack([true_positives - positives, true_positives])
        / true_positives[-1],
        "precision": np.column_stack([true_positives / (true_positives + above + tied)] * 2),
    }
    inner = pd.DataFrame({name: pairs[kept].ravel() for name, pairs in columns.items()})
    first, last = (pd.DataFrame({"fpr": [end], "recall": [end]}) for end in (0.0, 1.0))
    return pd.concat([first, inner, last], ignore_index=True)
