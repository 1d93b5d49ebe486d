"""One fold of a classifier, for which only the metrics were saved."""

from collections.abc import Mapping
from dataclasses import dataclass

from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.problem import InputError, Problem, note
from pathforge_core.model.run import Run
from pathforge_core.model.run_summary import ComparabilityKey, RunSummary
from pathforge_core.model.scope import Scope
from pathforge_core.tasks.classification.task import CLASSIFICATION

_NO_SAMPLES = note(
    "Patho-Bench saved this run's metrics, but not its predictions",
    "Intervals, ties and mistakes need a table with a row for each sample.",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedFoldRun(Run):
    task = CLASSIFICATION
    lists_samples = False

    #: Its cohort, split and fold, which identify the samples in place of their ids.
    measured_on: str
    saved: Mapping[str, float]
    fault: Problem | None

    @property
    def has_predicted_labels(self) -> bool:
        return False

    def saved_values(self) -> Mapping[str, float]:
        return self.saved

    def preliminary_summary(self, scope: Scope) -> RunSummary:
        return RunSummary(
            "unreadable" if self.fault else "saved",
            ComparabilityKey(experiment=self.measured_on),
            (self.attribute(self.fault),) if self.fault else (),
            saved={name: (value, value) for name, value in self.saved.items()},
        )

    def _read(self, label_column: str) -> Evaluation:
        raise InputError(self.fault or _NO_SAMPLES)

    def _score(self, scope: Scope) -> RunSummary:
        return self.preliminary_summary(scope)
