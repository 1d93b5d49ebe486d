"""The options with which a project is opened."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

from pathforge_core.model.decisions import DecisionRule
from pathforge_core.model.operating_point import OperatingPoint
from pathforge_core.model.rule import NONE, TaskName
from pathforge_core.model.scores import ScoreKind

Level = Literal["slide", "patient"]
LEVEL_CHOICES: tuple[Level, ...] = get_args(Level)
Reduction = Literal["mean", "max"]
REDUCTIONS: tuple[Reduction, ...] = get_args(Reduction)


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """The command line's and ``open_project``'s options. Those that are None are inferred."""

    config: Path | None = None
    annotations: Path | None = None
    label_column: str | None = None
    artifacts_dir: Path | None = None
    thumbnails: Path | None = None
    prediction_columns: tuple[str, ...] = ()
    confidence_column: str | None = None
    ignore_labels: tuple[str, ...] = ()
    score_columns: tuple[str, ...] = ()
    scores: ScoreKind | None = None
    positive_class: str | None = None
    class_names: Path | None = None
    thresholds: Path | None = None
    decision: DecisionRule | None = None
    pattern: str | None = None
    raw_dir: Path | None = None
    class_map: Path | None = None
    class_column: str | None = None
    group_column: str | None = None
    level: Level | None = None
    reduce: Reduction | None = None
    combine_folds: bool | None = None
    task: TaskName | None = None
    time_column: str | None = None
    event_column: str | None = None
    censored_column: str | None = None
    risk_column: str | None = None
    higher_is_longer: bool | None = None
    id_column: str | None = None
    patient_column: str | None = None
    split_column: str | None = None
    fold_column: str | None = None


class TableOptions(NamedTuple):
    """What a table adds to its metrics. Options and links override ``dashboard.yaml``."""

    operating_point: OperatingPoint | None = None
    #: The cohorts on which the cut-off is fitted, and from which the others' differences are taken.
    fit_on: str = ""
    reference: str = ""
    #: The columns that define subgroups, each as ``COLUMN`` or ``COLUMN:CUT,CUT``.
    by: tuple[str, ...] = ()

    def overridden(
        self,
        operating_point: str | None,
        fit_on: str | None,
        reference: str | None,
        by: Sequence[str],
    ) -> Self:
        """Replace what is given. The word ``none`` switches an option off."""

        def chosen(given: str | None, usual: str) -> str:
            return "" if given == NONE else given or usual

        point = self.operating_point
        if operating_point:
            point = None if operating_point == NONE else OperatingPoint.parse(operating_point)
        return type(self)(
            point,
            chosen(fit_on, self.fit_on if point else ""),
            chosen(reference, self.reference),
            tuple(column for column in dict.fromkeys(by or self.by) if column != NONE),
        )
