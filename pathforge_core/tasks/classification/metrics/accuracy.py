"""Accuracy, and precision, recall and F1 as scikit-learn averages them."""

from collections.abc import Callable
from functools import partial

from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.stats.sums import MeanOutcomes, PrecisionRecallOutcomes


def _accuracy(predictions: ClassPredictions) -> Outcomes:
    decisions = predictions.decisions
    return MeanOutcomes(decisions.labels, decisions.truth, decisions.correct.astype(float))


def _counted(measure: str, over: str = "seen") -> Callable[[ClassPredictions], Outcomes]:
    return lambda predictions: PrecisionRecallOutcomes.of(
        predictions.decisions, measure=measure, over=over
    )


_label_metric = partial(Metric, bounds=(0, 1), uses_only_labels=True)

ACCURACY = _label_metric(
    "accuracy",
    "Accuracy",
    "the proportion of samples whose predicted label is correct.",
    _accuracy,
    usual_average="micro",
    prominence="leading",
    label_title="Recall",
    depends_on_prevalence=True,
)
MACRO_F1 = _label_metric(
    "macro_f1",
    "Macro F1",
    "the mean F1 score over the classes that occur as a true or a predicted label.",
    _counted("f1"),
    prominence="leading",
    label_title="F1",
    depends_on_prevalence=True,
)
WEIGHTED_F1 = _label_metric(
    "weighted_f1",
    "Weighted F1",
    "the mean F1 score over classes, weighted by their number of samples.",
    _counted("f1", over="size"),
    ignores_average=True,
    prominence="other",
    label_title="F1",
    by_label=MACRO_F1,
    depends_on_prevalence=True,
)
MACRO_PRECISION = _label_metric(
    "macro_precision",
    "Macro precision",
    "the mean precision (positive predictive value) over the classes that occur as a true or a "
    "predicted label; a class that is never predicted counts as 0.",
    _counted("precision"),
    prominence="other",
    label_title="Precision",
    depends_on_prevalence=True,
)
MACRO_RECALL = _label_metric(
    "macro_recall",
    "Macro recall",
    "the mean sensitivity over classes; a class that is predicted but has no samples counts as 0.",
    _counted("recall"),
    prominence="other",
    label_title="Recall",
)
BALANCED_ACCURACY = _label_metric(
    "balanced_accuracy",
    "Balanced accuracy",
    "the mean sensitivity over the classes that have samples.",
    _counted("recall", over="queried"),
    prominence="other",
    label_title="Recall",
)
