"""The classification task."""

from pathforge_core.model.decisions import UNCLASSIFIED
from pathforge_core.model.task import CATEGORICAL_PAGES, PredictionRule, Task, metrics_in

_TOP = "The prediction is the class with the top score."

CLASSIFICATION = Task(
    name="classification",
    title="Classifiers",
    run="classifier",
    sample="sample",
    label="class",
    metrics=metrics_in(f"{__package__}.metrics"),
    default="macro_f1",
    roles=("label", "prediction", "scores"),
    rare_keys=("confidence", "score_kind"),
    command="classify",
    takes_cut_off=True,
    prediction_rules={
        "before": PredictionRule("Top class", _TOP),
        "after": PredictionRule("Thresholds", _TOP),
    },
    abstention=UNCLASSIFIED,
    pages=CATEGORICAL_PAGES,
    tabs=frozenset({"roc", "classes"}),
)
