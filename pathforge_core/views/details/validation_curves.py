"""A trained model's curves on the validation set, at the epoch that was kept."""

from collections.abc import Iterator, Sequence

import pandas as pd

from pathforge_core.figures.calibration import class_curves
from pathforge_core.figures.colors import BLUE
from pathforge_core.figures.regression import MOST_POINTS, predicted_against_true, residual_plot
from pathforge_core.figures.training import curves_over_time
from pathforge_core.formats.training.artifacts import ClassCurves, RegressionCurves, SurvivalCurves
from pathforge_core.sources.trained.artifacts import Artifacts
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Block, Chart, Columns, Text, caution

#: Each kind of a classifier's curves: its title, and its x and y.
_CLASS_CURVES = {
    "roc_curves": ("ROC curve", "fpr", "tpr"),
    "pr_curves": ("Precision-recall curve", "recall", "precision"),
    "calibration_curves": ("Calibration", "prob_pred", "prob_true"),
}
_AXES = {
    "fpr": "1 − specificity",
    "tpr": "Sensitivity",
    "recall": "Recall (sensitivity)",
    "precision": "Precision (PPV)",
    "prob_pred": "Predicted probability",
    "prob_true": "Observed frequency",
}


def validation(artifacts: Artifacts) -> Iterator[Block]:
    match curves := artifacts.curves():
        case ClassCurves():
            yield from _of_classes(curves, artifacts.lacks_a_class(curves))
        case RegressionCurves():
            yield _of_regression(curves)
        case SurvivalCurves():
            yield from _of_survival(curves)


def _of_classes(curves: ClassCurves, lacks_a_class: bool) -> Iterator[Block]:
    columns: list[list[Block]] = []
    # PathForge takes a class's scores from the column at its position among the classes present.
    in_place = {label for at, label in enumerate(curves.labels) if label == str(at)}
    for key, (title, x, y) in _CLASS_CURVES.items():
        if rows := [
            (label, *point)
            for label, curve in getattr(curves, key).items()
            if not lacks_a_class or label in in_place
            if isinstance(curve.get(x), list) and isinstance(curve.get(y), list)
            for point in zip(curve[x], curve[y], strict=False)
        ]:
            figure = class_curves(pd.DataFrame(rows, columns=["label", _AXES[x], _AXES[y]]))
            columns.append([Text(title, "heading"), Chart(key, figure)])
    if columns:
        yield Columns(columns)
    if lacks_a_class:
        yield Text(
            "A class is absent from validation. Any classes after it have no curves, because "
            "PathForge computed theirs from another class's scores."
        )


def _of_regression(curves: RegressionCurves) -> Columns:
    table = pd.DataFrame({"true": curves.true, "predicted": curves.pred})
    sheet = Sheet("predictions", table := table.assign(residual=table["predicted"] - table["true"]))
    points = table.assign(run="", name="", label=table["true"], error=table["residual"])
    caption = f"{MOST_POINTS:,} samples are drawn." if len(table) > MOST_POINTS else ""
    return Columns(
        [
            [
                Chart(
                    "predicted", predicted_against_true(points, {"": BLUE}), sheet, caption=caption
                )
            ],
            [Chart("residuals", residual_plot(points, {"": BLUE}), sheet)],
        ]
    )


def _of_survival(curves: SurvivalCurves) -> Iterator[Block]:
    groups = {"High risk": curves.kaplan_meier.high_risk, "Low risk": curves.kaplan_meier.low_risk}
    survival = _stacked(
        {f"{name} (n = {g.n:,})": (g.times, g.survival) for name, g in groups.items()}
    )
    metrics = _stacked(
        {
            "C-index": (curves.c_index_times, curves.c_index_curve),
            "AUC": (curves.evaluation_times, curves.td_auc),
            "Brier score": (curves.brier_times, curves.brier_score_curve),
        }
    )
    left: Block = caution("PathForge saves no curve for fewer than two events.", "note")
    if len(survival):
        figure = curves_over_time(survival, "Survival probability", steps=True)
        left = Chart("kaplan_meier", figure, Sheet("kaplan_meier", survival))
    right = Chart(
        "over_time", curves_over_time(metrics, "", steps=False), Sheet("over_time", metrics)
    )
    yield Columns(
        [
            [Text("Kaplan-Meier, split at the median risk", "heading"), left],
            [Text("Metrics over time", "heading"), right],
        ]
    )


def _stacked(curves: dict[str, tuple[Sequence[float], Sequence[float | None]]]) -> pd.DataFrame:
    rows = [(name, *point) for name, (x, y) in curves.items() for point in zip(x, y, strict=False)]
    return pd.DataFrame(rows, columns=["curve", "time", "value"]).dropna()
