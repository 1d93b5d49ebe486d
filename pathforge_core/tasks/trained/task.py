"""The task of trained models, whose metrics are whatever PathForge logged."""

from typing import NoReturn

from pathforge_core.model.decisions import UNCLASSIFIED
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import refuse
from pathforge_core.model.task import PredictionRule, Task

#: PathForge takes a metric to be better when lower if its name has one of these words.
_LOWER_WORDS = ("loss", "error", "mae", "mse")


def _not_recomputed(*_: object) -> NoReturn:
    raise refuse(
        "only-saved",
        "A trained model's metrics are only those that were saved",
        "See them on Runs.",
    )


def _saved(name: str, title: str, meaning: str, *, lower: bool = False) -> Metric:
    direction = "; lower is better" if lower else ""
    description = f"{meaning}, on validation at the kept epoch{direction}."
    return Metric(
        name, title, description, _not_recomputed, has_both_averages=False, lower_is_better=lower
    )


_METRICS = (
    _saved("loss", "Loss", "The loss that the model was trained with", lower=True),
    _saved("accuracy", "Accuracy", "Share of correctly classified samples"),
    _saved("balanced_accuracy", "Balanced accuracy", "Mean recall of the classes present"),
    _saved("f1", "F1", "F1 of class 1, or with more classes their mean"),
    _saved("auroc", "AUROC", "Area under the ROC curve of class 1, or the classes' mean"),
    _saved("pr_auc", "PR AUC", "Average precision of class 1, or the classes' mean"),
    _saved("brier_score", "Brier score", "Mean squared error of the probabilities", lower=True),
    _saved("mae", "MAE", "Mean absolute error", lower=True),
    _saved("mse", "MSE", "Mean squared error", lower=True),
    _saved("rmse", "RMSE", "Root of the mean squared error", lower=True),
    _saved("r2", "R²", "Share of the variance explained"),
    _saved("c_index", "C-index", "Harrell's concordance"),
    _saved("td_auc", "Time-dependent AUC", "Mean of the censoring-weighted AUCs over time"),
)

TRAINED = Task(
    name="trained",
    title="Trained models",
    run="trained model",
    sample="sample",
    label="class",
    metrics={metric.name: metric for metric in _METRICS},
    default="loss",
    holds="metrics",
    command="runs",
    named_by=("feature_extraction", "mil", "loss"),
    prediction_rules={
        "before": PredictionRule("Top class", "The matrix is the one that PathForge saved.")
    },
    abstention=UNCLASSIFIED,
    pages=("runs", "table", "compare", "confusion", "details", "checks"),
)


def pathforge_ranks_lowest_first(objective: str) -> bool:
    return any(word in objective.lower() for word in _LOWER_WORDS)


def objective_metric(objective: str, ranked_lowest_first: bool | None = None) -> Metric:
    """Return the objective's metric.

    An unknown one takes its direction from PathForge's ranking.
    """
    if (name := objective.lower().removeprefix("val_")) in TRAINED.metrics:
        return TRAINED.metrics[name]
    lower = pathforge_ranks_lowest_first(name) or bool(ranked_lowest_first)
    return _saved(name, name, "The objective", lower=lower)
