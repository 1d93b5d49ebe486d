"""A benchmark, study or execution plan, and checks for known pitfalls in PathForge's output."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pathforge_core.formats.training.artifacts import ClassCurves
from pathforge_core.formats.training.logs import Log
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.run_summary import Status
from pathforge_core.sources.trained.artifacts import Artifacts
from pathforge_core.tasks.trained.task import TRAINED, objective_metric

Form = Literal["benchmark", "study", "plan"]
MEMBERS: dict[Form, str] = {"benchmark": "combination", "study": "trial", "plan": "item"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Experiment:
    #: Its folder, as the user sees it.
    name: str
    form: Form
    #: The file that lists its runs.
    file: Path
    #: Classification, regression or survival.
    kind: str
    #: The objective, and the metric that picks the kept epoch, as PathForge names them.
    objective: str
    monitor: str
    #: How PathForge ranked the objective, if it did.
    ranked_lowest_first: bool | None = None
    #: The number of a plan's feature extraction jobs with each status.
    feature_jobs: tuple[tuple[Status, int], ...] = ()
    problems: tuple[Problem, ...] = ()

    @property
    def metric(self) -> Metric:
        return objective_metric(self.objective, self.ranked_lowest_first)

    def wrong_direction(self) -> Iterator[Problem]:
        if self.ranked_lowest_first not in (None, is_lower := self.metric.lower_is_better):
            right, wrong = ("lowest", "highest") if is_lower else ("highest", "lowest")
            remedy = f"Here the {right} comes first. "
            if self.form == "study":
                remedy += "The search sought the wrong end: set objective_mode, and run it again."
            else:
                remedy += "Do not use the rank column of that file."
            cause = f"PathForge ranked {self.objective} the wrong way round, with the {wrong} first"
            yield warn("wrong-direction", cause, remedy, file=self.file)

    def worst_epoch(self, log: Log, kept: int) -> Iterator[Problem]:
        """Warn if the worst epoch was kept: PathForge only minimises metrics with ``loss`` in the
        name.
        """
        metric = TRAINED.metrics.get(name := self.monitor.removeprefix("val_"))
        values = {epoch: row[name] for epoch, row in log.validation.items() if name in row}
        if not (metric and metric.lower_is_better and "loss" not in name and kept in values):
            return
        best = min(values, key=values.__getitem__)
        if values[kept] == max(values.values()) > values[best]:
            yield warn(
                "worst-epoch",
                f"PathForge kept the worst epoch, as it maximises {name}: {values[kept]:.3f} at "
                f"epoch {kept}, where epoch {best} had {values[best]:.3f}",
                "All its values are from that epoch. Train with best_epoch_based_on: val_loss.",
                file=self.file,
            )

    def absent_class(self, artifacts: Artifacts) -> Iterator[Problem]:
        """Warn if validation lacks a class.

        All runs share one validation set, so any matrix shows it.
        """
        curves = artifacts.readable_curves()
        if isinstance(curves, ClassCurves) and artifacts.lacks_a_class(curves):
            yield warn(
                "class-absent",
                "A class is absent from validation, so AUROC and PR AUC have no value, the matrix "
                "lacks the samples predicted as it, and later classes have no curves",
                "Put every class into the validation set.",
                file=self.file,
            )
