"""Checking a run's recomputed metrics against those in a summary beside its predictions."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.problem import InputError, warn
from pathforge_core.model.run_summary import RunSummary
from pathforge_core.model.saved import SavedValue
from pathforge_core.model.scope import Pairs
from pathforge_core.model.task import Task


class SavedResult(NamedTuple):
    """One row of a summary."""

    file_name: str
    #: The rows of the run that it is about, such as one fold's. Empty if it is about them all.
    slices: Pairs
    values: Mapping[str, SavedValue]


def verified(
    summary: RunSummary, task: Task, evaluation: Evaluation, saved: Sequence[SavedResult]
) -> RunSummary:
    """Set the status to ``verified`` or ``differs``, if any saved value can be checked."""
    agreements, differences = 0, []
    for result in saved:
        for name, (value, column, _, tolerance, *_) in result.values.items():
            if tolerance is None or (metric := task.metrics.get(name)) is None:
                continue
            with suppress(InputError):
                rows = evaluation.within(result.slices) if result.slices else evaluation
                ours = rows.outcomes(metric).value(metric.average)
                if abs(ours - value) <= tolerance * max(1, abs(value)):
                    agreements += 1
                else:
                    differences.append(
                        f"{column} in {result.file_name}: {value:.6g}, not {ours:.6g}"
                    )
    if differences:
        problem = warn(
            "saved-differs",
            "The saved metrics differ from those of the predictions",
            "The recomputed values are shown. The summary may be from another run, epoch or "
            "threshold.",
            found=differences,
        )
        return replace(summary, status="differs", problems=(*summary.problems, problem))
    return replace(summary, status="verified") if agreements else summary
