"""Aggregating a run's tiles to slides, or its tiles and slides to patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.options import Level, Reduction
from pathforge_core.model.problem import refuse, warn
from pathforge_core.model.run import Run
from pathforge_core.model.samples import MIXED
from pathforge_core.model.text import count
from pathforge_core.model.transform import Transform
from pathforge_core.sources.predictions.run import PredictingRun
from pathforge_core.tasks.levels import owners_at, partition_of
from pathforge_core.tasks.rows import usable_rows
from pathforge_core.transforms.rows import disagreeing, merge, number_groups


@dataclass(frozen=True)
class AggregateRows(Transform):
    """Merge the rows of each slide or patient, within each fold, cohort and split."""

    level: Level
    reduction: Reduction = "mean"

    def apply(self, runs: Sequence[Run]) -> list[Run]:
        return [run.then(self) if isinstance(run, PredictingRun) else run for run in runs]

    def applies_to(self, run: Run) -> bool:
        return isinstance(run, PredictingRun)

    def describe(self) -> str:
        how = "mean" if self.reduction == "mean" else "maximum"
        return f"Each {self.level} is scored by the {how} of its predictions."

    def transform_rows(self, raw: RawPredictions) -> RawPredictions:
        if raw.level == self.level and raw.ids and len(set(raw.ids)) == len(raw):
            return raw
        if not owners_at(raw, self.level):
            raise refuse(
                "no-level-column",
                f"The file does not say which {self.level} each row belongs to",
                f"Add a column {self.level}, give one with `annotations`, or choose another level.",
            )
        rows, problems = usable_rows(raw)
        raw = self._without_unassigned(replace(raw.take(rows), problems=problems))
        raw = replace(raw, ids=owners_at(raw, self.level), level=self.level, merged_level=raw.level)
        groups = number_groups(list(zip(partition_of(raw), raw.ids or (), strict=True)))
        if groups.max() + 1 == len(raw):
            return raw
        merged = merge(raw, groups, self.reduction)
        if self.reduction == "max" and len(raw.classes) == 2:
            merged.maximised_class = raw.classes[raw.positive or 0]
            merged.derivation += (f"by the highest score for {merged.maximised_class}",)
        conflicts = disagreeing(raw.truth or [""] * len(raw), groups)
        if not len(conflicts):
            return merged
        what = "true values" if raw.holds_values else "labels"
        cause = f"{count(len(conflicts), self.level)} left out, as their rows have different {what}"
        names = merged.take(conflicts).ids or ()
        problem = warn(
            "labels-disagree", cause, f"Correct the {what}, or score at a finer level.", found=names
        )
        kept = merged.take(np.setdiff1d(np.arange(len(merged)), conflicts))
        return replace(kept, problems=[*kept.problems, problem])

    def _without_unassigned(self, raw: RawPredictions) -> RawPredictions:
        is_assigned = np.array([name not in ("", MIXED) for name in owners_at(raw, self.level)])
        if is_assigned.all():
            return raw
        cause = f"{count(int((~is_assigned).sum()), 'row')} left out: the {self.level} is unknown"
        names = raw.take(np.flatnonzero(~is_assigned)).ids or ()
        problem = warn("owner-unknown", cause, f"Give each row its {self.level}.", found=names)
        if not is_assigned.any():
            raise refuse("owner-unknown", cause, problem.remedy)
        return replace(raw.take(np.flatnonzero(is_assigned)), problems=[*raw.problems, problem])
