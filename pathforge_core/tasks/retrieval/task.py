"""The retrieval task."""

from pathforge_core.model.rule import HIT_ROLES
from pathforge_core.model.task import CATEGORICAL_PAGES, PredictionRule, Task, metrics_in

_PLURALITY = "The prediction is the most frequent label of the top {k}."

RETRIEVAL = Task(
    name="retrieval",
    title="Retrieval",
    run="retrieval run",
    sample="query",
    metrics=metrics_in(f"{__package__}.metrics"),
    default="precision",
    holds="hits",
    roles=(*HIT_ROLES, "label"),
    usual_k=5,
    command="metrics",
    named_by=("features", "representation", "search"),
    prediction_rules={
        "before": PredictionRule(
            "Majority vote",
            "The prediction is the label of more than half of the top {k} hits, or of all the "
            "hits in a shorter list.",
        ),
        "plurality": PredictionRule("Plurality vote", _PLURALITY),
        "after": PredictionRule("Thresholds", _PLURALITY),
    },
    confidence="A label's score is its smoothed share of the top {k} hits.",
    abstention="(no majority)",
    macro_over="queried",
    pages=CATEGORICAL_PAGES,
    tabs=frozenset({"curves", "definitions", "ties", "archive", "leakage", "site"}),
)
