"""A trained model: a combination of a benchmark, a trial of a study or an item of a plan."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pathforge_core.formats.training.attempts import Attempt
from pathforge_core.formats.training.logs import Log
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, note
from pathforge_core.model.run import Run
from pathforge_core.model.run_summary import ComparabilityKey, RunSummary
from pathforge_core.model.scope import Scope
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.sources.trained.artifacts import Artifacts
from pathforge_core.sources.trained.experiment import Experiment
from pathforge_core.sources.trained.logs import load_log
from pathforge_core.sources.trained.matrix import expanded_matrix
from pathforge_core.tasks.trained.task import TRAINED

NO_ARTIFACTS = note(
    "no-artifacts",
    "This run has no matrix or validation curves",
    "PathForge saves them only for a run that succeeds, and a benchmark's or a plan's next success "
    "overwrites them.",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainedRun(Run):
    task = TRAINED
    lists_samples = False

    part_of: Experiment
    attempt: Attempt
    #: The validation metrics that were logged at the kept epoch.
    saved: Mapping[str, float]
    kept_epoch: int | None
    log_file: Stamped | None
    artifacts: Artifacts | None
    #: A classifier's artifacts, as a run of the classification task.
    matrix: Run | None = None

    def unlisted_runs(self) -> list[Run]:
        if self.matrix is None:
            return []
        return [replace(self.matrix, groups=self.groups, ignored_labels=self.ignored_labels)]

    @property
    def experiment(self) -> str:
        return self.part_of.name

    @property
    def has_predicted_labels(self) -> bool:
        return bool(self.artifacts) and self.part_of.kind == "classification"

    def objective(self) -> Metric:
        return self.part_of.metric

    def saved_values(self) -> Mapping[str, float]:
        return self.saved

    def log(self) -> Log | None:
        try:
            return load_log(self.log_file) if self.log_file else None
        except InputError:  # It is among the run's problems.
            return None

    def preliminary_summary(self, scope: Scope) -> RunSummary:
        return self._summary

    @cached_property
    def _summary(self) -> RunSummary:
        values = dict(self.saved)
        if self.attempt.status == "saved" and self.part_of.objective:
            values[self.objective().name] = self.attempt.value
        return RunSummary(
            self.attempt.status,
            ComparabilityKey(experiment=self.experiment),
            tuple(map(self.attribute, (*self.problems, *self.part_of.problems))),
            saved={name: (value, value) for name, value in values.items()},
        )

    def _read(self, label_column: str) -> Evaluation:
        if not self.artifacts:
            raise InputError(NO_ARTIFACTS)
        return expanded_matrix(self.artifacts, self.id, self.groups)
