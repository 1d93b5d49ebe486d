"""The regression task."""

from pathforge_core.model.task import metrics_in
from pathforge_core.tasks.regression import columns
from pathforge_core.tasks.regression.evaluation import RegressionEvaluation
from pathforge_core.tasks.values import ValueTask

REGRESSION = ValueTask(
    name="regression",
    title="Regression models",
    run="regression model",
    sample="sample",
    metrics=metrics_in(f"{__package__}.metrics"),
    default="mae",
    roles=("label", "prediction"),
    command="runs",
    pages=("runs", "table", "compare", "residuals", "queries", "slide", "details", "checks"),
    resampling="without strata, and except for Spearman rho with a pseudo-observation of no "
    "error or a large one",
    read=columns.read,
    evaluate=RegressionEvaluation.of,
    error_meaning="The error is the predicted minus the true value.",
)
