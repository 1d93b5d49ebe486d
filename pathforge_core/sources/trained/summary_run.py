"""A classifier's ``training_artifacts`` folder, as a run whose samples come from its matrix."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pathforge_core.model.evaluation import fingerprint
from pathforge_core.model.run import Run
from pathforge_core.model.run_summary import ComparabilityKey, RunSummary
from pathforge_core.model.scope import Scope
from pathforge_core.sources.trained.artifacts import Artifacts
from pathforge_core.sources.trained.matrix import ExpandedMatrix, expanded_matrix, sample_count
from pathforge_core.tasks.classification.task import CLASSIFICATION


@dataclass(frozen=True, eq=False, kw_only=True)
class SummaryRun(Run):
    task = CLASSIFICATION
    lists_samples = False

    artifacts: Artifacts

    def saved_values(self) -> Mapping[str, float]:
        return self.artifacts.metrics()

    def _read(self, label_column: str) -> ExpandedMatrix:
        return expanded_matrix(self.artifacts, self.id, self.groups)

    def _score(self, scope: Scope) -> RunSummary:
        evaluation = self.load().categorical()
        problems = (*self.problems, *evaluation.problems)
        if not evaluation.problems:
            # The samples have no ids, so equal class sizes are the only evidence of a common test
            # set.
            sizes = fingerprint([str(np.bincount(evaluation.truth))])
            comparability = ComparabilityKey(sample_count=len(evaluation.truth), samples=sizes)
            return RunSummary("saved", comparability, problems, is_recomputed=True)
        saved = {} if self.has_altered_labels else self.artifacts.metrics()
        accuracies = (saved.get(name, math.nan) for name in ("balanced_accuracy", "accuracy"))
        values = {"accuracy": (next(accuracies), next(accuracies))}
        if len(evaluation.labels) > 1:  # With two classes in all, PathForge's F1 is of class 1.
            values["macro_f1"] = saved.get("f1", math.nan), math.nan
        return RunSummary(
            "saved",
            ComparabilityKey(sample_count=sample_count(self.artifacts)),
            problems,
            saved=values,
        )
