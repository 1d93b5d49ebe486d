"""ROC and precision-recall curves of one class against the rest."""

from collections.abc import Iterator

from pathforge_core.comparison.labels import label_estimates, per_label
from pathforge_core.comparison.roc import MOST_STEPS, curve_points, mean_roc
from pathforge_core.comparison.standings import standings
from pathforge_core.figures.calibration import run_curves
from pathforge_core.figures.roc import roc_curves
from pathforge_core.tasks.classification.metrics.auroc import AUROC
from pathforge_core.views.blocks.sheet import Sheet, with_interval
from pathforge_core.views.blocks.view import Block, Chart, Columns, Text
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import ScoredRun, stacked

_TITLES = {"fpr": "False positive rate", "recall": "Recall", "precision": "Precision"}
_PR_AXES = {"recall": "Recall (sensitivity)", "precision": "Precision (PPV)"}


def roc(request: Request, labels: list[str]) -> Iterator[Block]:
    """``labels`` are the classes to offer. The default is the first, or of two the positive one."""
    positive = request.first.summary.positive_class
    usual = positive.name if positive and positive.name in labels else None
    label = request.choices.pick("Class", "label", labels, usual, resets=("predicted",))
    yield label
    curves, refusals = cautions.try_each(
        request.readable, lambda scored: curve_points(scored, label.value)
    )
    yield from refusals
    points = stacked(curves)
    sheet = Sheet.of("roc", points, {"run": "Id", "name": "Run", **_TITLES})
    legends = {scored.id: _legend(scored, label.value) for scored in curves}
    bands = stacked({scored: mean_roc((scored,), label.value) for scored in curves})
    roc_curve = roc_curves(
        points.assign(name=points["run"].map(legends)), request.colors, bands=bands
    )
    pr_curve = run_curves(points, "recall", "precision", _PR_AXES, request.colors)
    yield Columns(
        [
            [Text("ROC curve", "heading"), Chart("roc", roc_curve, sheet)],
            [Text("Precision-recall curve", "heading"), Chart("precision_recall", pr_curve, sheet)],
        ]
    )
    yield Text(
        f"{label.value} against all other classes, at up to {MOST_STEPS} thresholds. The legend "
        "gives the AUROC with its 95% CI, and the bands are pointwise 95% CIs."
    )


def _legend(scored: ScoredRun, label: str) -> str:
    """Of two classes, each one's AUROC is the run's, and so has the run's interval."""
    if scored.summary.positive_class:
        table = standings((scored,), AUROC).table
    else:
        table = per_label([scored], AUROC).merge(label_estimates(scored, AUROC), on="label")
        table = table[table["label"] == label]
    return f"{scored.name}: {with_interval(*table[['value', 'low', 'high']].iloc[0])}"
