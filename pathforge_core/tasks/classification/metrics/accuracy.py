"""Accuracy, and precision, recall and F1 as scikit-learn averages them."""

from collections.abc import Callable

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


ACCURACY = Metric(
    "accuracy",
    "Accuracy",
    "the proportion of samples whose predicted label is correct.",
    _accuracy,
    bounds=(0, 1),
    usual_average="micro",
    prominence="leading",
    uses_only_labels=True,
    label_title="Recall",
    depends_on_prevalence=True,
)
MACRO_F1 = Metric(
    "macro_f1",
    "Macro F1",
    "the mean F1 score over the classes that occur as a true or a predicted label.",
    _counted("f1"),
    bounds=(0, 1),
    prominence="leading",
    uses_only_labels=True,
    label_title="F1",
    depends_on_prevalence=True,
)
WEIGHTED_F1 = Metric(
    "weighted_f1",
    "Weighted F1",
    "the mean F1 score over classes, weighted by their number of samples.",
    _counted("f1", over="size"),
    bounds=(0, 1),
    ignores_average=True,
    prominence="other",
    uses_only_labels=True,
    label_title="F1",
    by_label=MACRO_F1,
    depends_on_prevalence=True,
)
MACRO_PRECISION = Metric(
    "macro_precision",
    "Macro precision",
    "the mean precision (positive predictive value) over the classes that occur as a true or a "
    "predicted label; a class that is never predicted counts as 0.",
    _counted("precision"),
    bounds=(0, 1),
    prominence="other",
    uses_only_labels=True,
    label_title="Precision",
    depends_on_prevalence=True,
)
MACRO_RECALL = Metric(
    "macro_recall",
    "Macro recall",
    "the mean sensitivity over classes; a class that is predicted but has no samples counts as 0.",
    _counted("recall"),
    bounds=(0, 1),
    prominence="other",
    uses_only_labels=True,
    label_title="Recall",
)
BALANCED_ACCURACY = Metric(
    "balanced_accuracy",
    "Balanced accuracy",
    "the mean sensitivity over the classes that have samples.",
    _counted("recall", over="queried"),
    bounds=(0, 1),
    prominence="other",
    uses_only_labels=True,
    label_title="Recall",
)
