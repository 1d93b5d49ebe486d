"""A saved confusion matrix, expanded into one anonymous sample per count."""

from dataclasses import dataclass

import numpy as np

from pathforge_core.formats.training.artifacts import ClassCurves
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.labels import grouped
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import InputError, Problem, note, refuse, warn
from pathforge_core.model.samples import Samples, SampleTable
from pathforge_core.model.scope import Pairs
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.sources.trained.artifacts import Artifacts
from pathforge_core.tasks.classification.evaluation import ClassifierEvaluation

_SUMMARY_ONLY = note(
    "summary-only",
    "This view needs each sample's prediction, and PathForge saved only a summary",
    "Details has the saved curves.",
)


@dataclass(frozen=True, eq=False)
class ExpandedMatrix(ClassifierEvaluation):
    """Samples rebuilt from a confusion matrix. ``problems`` is non-empty if some are missing."""

    def outcomes(self, metric: Metric) -> Outcomes:
        if self.problems:
            raise InputError(self.problems[0])
        return super().outcomes(metric)


def expanded_matrix(artifacts: Artifacts, run_id: str, groups: Pairs = ()) -> ExpandedMatrix:
    if not isinstance(curves := artifacts.curves(), ClassCurves):
        raise refuse(
            "no-classes",
            "This model is no classifier, so it has no classes",
            "Details has its curves.",
        )
    counts = np.ravel(curves.confusion_matrix)
    truth, predicted = np.divmod(np.repeat(np.arange(len(counts)), counts), len(curves.labels))
    labels, group_codes = grouped(curves.labels, groups)
    decisions = Decisions(
        labels,
        np.take(group_codes, truth),
        np.take(group_codes, predicted),
        np.full(len(truth), np.nan),
    )
    samples = Samples(SampleTable([""] * len(truth), {}), np.arange(len(truth)))
    problems = () if artifacts.counts_all(curves) else (_shortfall(artifacts, curves),)
    predictions = ClassPredictions(decisions, None)
    return ExpandedMatrix(
        samples, problems, predictions, row_id_prefix=run_id, summary_only=_SUMMARY_ONLY
    )


def lacks_samples(evaluation: Evaluation) -> bool:
    """Return whether a saved matrix's rows are incomplete, so that recall and F1 are unknown."""
    return isinstance(evaluation, ExpandedMatrix) and bool(evaluation.problems)


def sample_count(artifacts: Artifacts) -> int | None:
    """Infer the number of validation samples from the saved accuracy."""
    if not isinstance(curves := artifacts.readable_curves(), ClassCurves):
        return None
    right, accuracy = int(np.trace(curves.confusion_matrix)), artifacts.metrics().get("accuracy", 0)
    return round(right / accuracy) if right and accuracy > 0 else None


def _shortfall(artifacts: Artifacts, curves: ClassCurves) -> Problem:
    size, rows = sample_count(artifacts), int(np.sum(curves.confusion_matrix))
    counted = f"{rows:,} of the {size:,}" if size else "perhaps not all"
    return warn(
        "partial-matrix",
        f"The confusion matrix counts {counted} samples: PathForge leaves out those predicted as "
        "a class that validation lacks",
        "Accuracy and macro F1 are the saved ones. Single classes have no recall or F1.",
    )
