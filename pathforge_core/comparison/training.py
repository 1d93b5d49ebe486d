"""Trained models by epoch, and a study's trials by number and by parameter."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pathforge_core.model.metric import Metric
from pathforge_core.sources.trained.run import TrainedRun
from pathforge_core.workspace.naming import varying_settings
from pathforge_core.workspace.scored_run import ScoredRun

#: A parameter is related to the objective only if there are this many trials with a result.
_MIN_TRIALS = 8


def trained(scored_runs: Sequence[ScoredRun]) -> Iterator[tuple[ScoredRun, TrainedRun]]:
    return ((scored, scored.run) for scored in scored_runs if isinstance(scored.run, TrainedRun))


def by_epoch(scored_runs: Sequence[ScoredRun], name: str = "") -> pd.DataFrame:
    """Give a validation metric, or the training loss. Columns: run, name, epoch, value, kept."""
    rows = []
    for scored, run in trained(scored_runs):
        if log := run.log():
            logged = {epoch: row[name] for epoch, row in log.validation.items() if name in row}
            points = sorted((logged if name else log.training_loss).items())
            rows += [(scored.id, scored.name, at, y, at == run.kept_epoch) for at, y in points]
    return pd.DataFrame(rows, columns=["run", "name", "epoch", "value", "kept"])


def by_trial(scored_runs: Sequence[ScoredRun], metric: Metric) -> pd.DataFrame:
    """Columns: run, name, trial, value, best (so far), status."""
    rows = [
        (scored.id, scored.name, int(run.attempt.key), scored.value(metric), scored.summary.status)
        for scored, run in trained(scored_runs)
        if run.attempt.key.isdecimal()
    ]
    table = pd.DataFrame(rows, columns=["run", "name", "trial", "value", "status"])
    table = table.sort_values("trial", ignore_index=True).astype({"value": float})
    best = (table["value"] * metric.sign).cummax().ffill() * metric.sign
    return table.assign(best=best)


def by_parameter(scored_runs: Sequence[ScoredRun], metric: Metric) -> dict[str, pd.DataFrame]:
    """For each setting that varies. Columns: run, name, setting (numbers, if all are), value."""
    tables = {}
    for name in varying_settings([scored.run for scored in scored_runs]):
        rows = [(e.id, e.name, e.run.settings.get(name), e.value(metric)) for e in scored_runs]
        table = pd.DataFrame(rows, columns=["run", "name", "setting", "value"]).dropna()
        numbers = pd.to_numeric(table["setting"], errors="coerce")
        tables[name] = table.assign(setting=numbers) if np.isfinite(numbers).all() else table
    return tables


def associations(parameters: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Measure how much of the trials' ranking each parameter explains, most first.

    ``share`` is the adjusted R² of the objective's ranks: on a number's ranks, or on a category.
    Columns: setting, share, trials.
    """
    rows = []
    for name, table in parameters.items():
        ranks, settings, size = table["value"].rank(), table["setting"], len(table)
        if size < _MIN_TRIALS or ranks.nunique() < 2 or settings.nunique() < 2:
            continue
        if settings.dtype.kind in "iuf":
            explained, used = ranks.corr(settings.rank()) ** 2, 1
        else:
            means = ranks.groupby(settings).transform("mean")
            explained, used = means.var() / ranks.var(), settings.nunique() - 1
        if size > used + 1:
            rows.append((name, max(0, 1 - (1 - explained) * (size - 1) / (size - used - 1)), size))
    table = pd.DataFrame(rows, columns=["setting", "share", "trials"])
    return table.sort_values("share", ascending=False, ignore_index=True)
