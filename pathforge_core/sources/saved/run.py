"""A run of which only the metrics were saved."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from pathforge_core.model.evaluation import Evaluation, fingerprint
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, note
from pathforge_core.model.run import Run
from pathforge_core.model.run_summary import ComparabilityKey, RunSummary
from pathforge_core.model.saved import SavedValue
from pathforge_core.model.scope import Scope
from pathforge_core.model.settings import COHORT, COHORTS, is_fold
from pathforge_core.model.task import Task
from pathforge_core.tasks.all_tasks import TASK_NAMED

_NO_SAMPLES = note(
    "summary-only",
    "This run's metrics were saved, but not its predictions",
    "Intervals, ties and mistakes need a table with a row for each sample.",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedRun(Run):
    """An error among its ``problems`` means that there are no values."""

    lists_samples = False

    task_name: str
    #: By ``Metric.key``.
    saved: Mapping[str, SavedValue]
    #: The means over labels, where ``saved`` has those over samples and both were saved.
    macro: Mapping[str, float] = field(default_factory=dict)

    @property
    def task(self) -> Task:
        return TASK_NAMED[self.task_name]

    @property
    def has_predicted_labels(self) -> bool:
        return False

    def with_path_settings(self, settings: Mapping[str, str]) -> Self:
        """Only the settings say which samples were scored, so the results depend on them."""
        return replace(self, settings=settings)

    def saved_values(self) -> Mapping[str, float]:
        return {key: saved.value for key, saved in self.saved.items()}

    def saved_value(self, metric: Metric) -> SavedValue | None:
        return self.saved.get(metric.key)

    def preliminary_summary(self, scope: Scope) -> RunSummary:
        measured_on = " ".join(
            f"{name} {value}" if is_fold(name, value) else value
            for name, value in self.settings.items()
            if is_fold(name, value)
            or name in (*self.cohort_settings, *COHORTS, "split")
            or name.startswith(f"{COHORT} ")
            if name != "experiment"
        )
        samples = fingerprint(measured_on.split())
        values = self.saved_values()
        macro = self.macro if self.task.has_k else values
        return RunSummary(
            "unreadable" if self.error else "saved",
            ComparabilityKey(samples=samples, experiment=measured_on),
            tuple(map(self.attribute, self.problems)),
            saved={} if self.error else {k: (macro.get(k, math.nan), v) for k, v in values.items()},
            depth=max((metric.k for metric in self.task.known(values)), default=0),
        )

    def _read(self, label_column: str) -> Evaluation:
        raise InputError(self.error or _NO_SAMPLES)


@dataclass(frozen=True, eq=False, kw_only=True)
class SummaryRow(SavedRun):
    """One row of a table of metrics, whose path may add settings."""

    is_named_by_path = True
