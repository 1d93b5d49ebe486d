"""A run as one view shows it: under a name, and within a scope."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import pandas as pd

from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.metric import Metric
from pathforge_core.model.options import WHOLE, Scope
from pathforge_core.model.run import Run, Scorecard
from pathforge_core.runtime.parallel import in_parallel
from pathforge_core.workspace.naming import display_names


class Entry(NamedTuple):
    run: Run
    name: str
    scope: Scope

    @property
    def id(self) -> str:
        return self.run.id

    @property
    def card(self) -> Scorecard:
        """What is known so far. This never waits; ``prepare`` does."""
        return self.run.ready(self.scope) or self.run.first_look(self.scope)

    def evaluate(self) -> Evaluation:
        return self.run.evaluate(self.scope)


@lru_cache(maxsize=8)
def entries_of(runs: tuple[Run, ...], scope: Scope = WHOLE) -> tuple[Entry, ...]:
    """Name runs of one task by what sets them apart from each other."""
    names = display_names(runs)
    return tuple(Entry(run, names[run.id], scope) for run in runs)


def prepare(entries: Sequence[Entry], metrics: Sequence[Metric] = ()) -> None:
    """Wait until every scorecard is complete and holds ``metrics``."""
    list(in_parallel(partial(_prepare, metrics), entries))


def best_first(entries: Sequence[Entry], metric: Metric) -> list[Entry]:
    """Order by the values known so far. Runs without one come last."""

    def badness(entry: Entry) -> tuple[bool, float]:
        value = entry.card.known(metric)
        return (False, -metric.sign * value) if value == value else (True, 0)

    return sorted(entries, key=badness)


def stacked(tables: Mapping[Entry, pd.DataFrame]) -> pd.DataFrame:
    """Join several runs' tables, adding the columns run and name."""
    named = [table.assign(run=entry.id, name=entry.name) for entry, table in tables.items()]
    return pd.concat(named or [pd.DataFrame(columns=["run", "name"])], ignore_index=True)


def _prepare(metrics: Sequence[Metric], entry: Entry) -> None:
    entry.run.prepare(metrics, entry.scope)
