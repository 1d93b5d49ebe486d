"""A classifier's scored rows."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.metric import Metric
from pathforge_core.model.options import Scope
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import InputError, Problem, refuse
from pathforge_core.model.reading import Reading
from pathforge_core.model.scores import Forecast
from pathforge_core.tasks.classification.task import forecast_outcomes


class SavedFigures(NamedTuple):
    """What stands in for a summary's metrics, where its rows are not all of the samples."""

    #: Macro and micro, by metric.
    values: dict[str, tuple[float, float]]
    size: int | None
    problem: Problem


@dataclass(frozen=True, eq=False)
class ClassifierEvaluation(Evaluation):
    """The scored rows. In a run without true labels, every ``truth`` is negative."""

    answers: Forecast
    #: Set where ids are mere row numbers, which mean the same only in files with equal labels.
    numbering: str = ""
    #: The rows to fit on, where a split column sets them apart.
    validation: Forecast | None = None
    #: The rows whose true label is none of the model's classes.
    outsiders: "ClassifierEvaluation | None" = None
    reading: Reading = field(default_factory=Reading)
    saved: SavedFigures | None = None
    #: The thresholds that the file itself holds.
    thresholds: dict[str, float] | None = None
    #: False where ``labels`` are only the names that occur, sorted, and not the model's own list.
    knows_class_order: bool = True

    @property
    def labels(self) -> tuple[str, ...]:
        return self.answers.decisions.labels

    @property
    def truth(self) -> Ints:
        return self.answers.decisions.truth

    @property
    def truth_name(self) -> str:
        return self.reading.first("label")

    @property
    def nbytes(self) -> int:
        scores = self.answers.scores
        return self.samples.table.nbytes + (scores.values.nbytes if scores else 0)

    def outcomes(self, metric: Metric) -> Outcomes:
        if metric.k is not None:
            raise refuse(
                f"{metric.key} is a metric for retrieval runs",
                "For classifiers, use one without a cutoff, such as accuracy or macro_f1.",
            )
        if self.saved:
            raise InputError(self.saved.problem)
        return forecast_outcomes(self.answers, metric.name)

    def decisions(self, k: int | None) -> Decisions:
        return self.answers.decisions

    def forecast(self, k: int | None) -> Forecast:
        return self.answers

    def keys(self) -> list[str]:
        keys = super().keys()
        return [f"{self.numbering}{key}" for key in keys] if self.numbering else keys

    def take(self, chosen: Ints | Flags) -> Self:
        return replace(self, samples=self.samples.take(chosen), answers=self.answers.take(chosen))

    def within(self, scope: Scope) -> Self:
        kept = None
        if self.outsiders and (chosen := self.outsiders.samples.among(scope.slices)).any():
            kept = self.outsiders.take(chosen)
        return replace(super().within(scope), outsiders=kept)
