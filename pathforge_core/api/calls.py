"""What the public functions share: checking arguments, and turning problems into warnings."""

import warnings
from collections.abc import Iterable, Sequence

import pandas as pd

from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem
from pathforge_core.views.blocks.view import Records, View
from pathforge_core.views.shared import cautions
from pathforge_core.workspace.scored_run import ScoredRun


def frame_of(view: View) -> pd.DataFrame:
    warn_of(view.all(Problem), stacklevel=4)
    return view.all(Records)[0].frame


def problems_with(scored_runs: Sequence[ScoredRun], metric: Metric) -> list[Problem]:
    """Return what the Runs page says of these runs' values."""
    return [
        *cautions.about_values(scored_runs, metric),
        *cautions.list_lengths(scored_runs, metric),
    ]


def warn_of(problems: Iterable[Problem], stacklevel: int) -> None:
    for problem in problems:
        if problem.severity != "note":
            warnings.warn(str(problem), stacklevel=stacklevel)


def as_strings(given: str | int | Iterable[str | int]) -> tuple[str, ...]:
    """Accept one value or several."""
    return tuple(map(str, [given] if isinstance(given, str | int) else given))


def check_choice(argument: str, value: object, options: Iterable[object]) -> None:
    if value not in (options := list(options)):
        raise ValueError(f"{argument} must be {' or '.join(map(str, options))}, not {value!r}.")
