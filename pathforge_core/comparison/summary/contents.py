"""The figures of a column's cells: their means, SDs, intervals and marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import SAME_VARIANT, other_variant
from pathforge_core.comparison.summary.arrangement import ALL, Arrangement
from pathforge_core.comparison.summary.cells import Cells, Estimates, comparable_cells, estimates_of
from pathforge_core.comparison.summary.exclusions import Exclusion, cell_exclusion, column_exclusion
from pathforge_core.comparison.summary.members import CellMember
from pathforge_core.confidence.cut_offs import AtCutOff
from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem, warn

_TYPES = {
    "samples": "Int64",
    "low": float,
    "high": float,
    "best": bool,
    "tied_with_best": "boolean",
}


class ColumnSize(NamedTuple):
    """What a column's compared cells were scored on."""

    samples: int
    #: What those are, such as slides.
    noun: str
    #: How many patients, cases or single samples they belong to.
    units: Mapping[str, int]
    #: How transforms made them, as in ``Granularity``.
    derivation: tuple[str, ...]


@dataclass(slots=True)
class TableContents:
    #: Whether each set of comparable cells in a column is ranked, or only the largest.
    ranks_every_set: bool = False
    cells: list[dict[str, Any]] = field(default_factory=list)
    values: list[tuple[str, str, str, str, str, float]] = field(default_factory=list)
    sizes: dict[str, ColumnSize] = field(default_factory=dict)
    exclusions: dict[str, None] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    #: Each cell's resamples, by its row, column and metric.
    draws: dict[tuple[str, str, str], Floats] = field(default_factory=dict)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.cells).astype(_TYPES)


def add_column(contents: TableContents, grid: Arrangement, column: str, metric: Metric) -> None:
    cells = grid.valued_cells(column, metric)
    for row, members in list(cells.items()):
        if _mixes_variants(members, metric):
            cause = f"A cell has no value, as {other_variant(metric)} of it"
            contents.problems.append(
                warn("other-classes", cause, SAME_VARIANT, found=[f"{row} on {column}"])
            )
            del cells[row]
    most = 0 if contents.ranks_every_set else max(map(_source_count, cells.values()), default=0)
    alike = comparable_cells(cells, metric)
    if excluded := column_exclusion(grid, column, alike):
        _exclude(contents, f"The column {column}", excluded)
    for position, comparable in enumerate(alike):
        is_ranked = (position == 0 or contents.ranks_every_set) and not excluded
        has_rivals = is_ranked and len(comparable) > 1
        is_compared = has_rivals or (is_ranked and (len(cells) == 1 or contents.ranks_every_set))
        values = [[each.scored.value(metric) for each in runs] for runs in comparable.values()]
        means = (metric.sign * np.array(list(map(np.mean, values)))).round(12)
        estimates = _estimates(contents, comparable, column, metric)
        for at, (row, members) in enumerate(comparable.items()):
            low, high, is_tied = estimates.cells[at]
            if estimates.draws is not None:
                contents.draws[row, column, metric.key] = estimates.draws[:, at]
            cut_offs = [m.scored.cut_off for m in members if isinstance(m.scored, AtCutOff)]
            run_ids = (id for each in members for id in each.scored.run.source_ids)
            contents.cells.append(
                {
                    "row": row,
                    "column": column,
                    "metric": metric.key,
                    "runs": list(dict.fromkeys(run_ids)),
                    "n": len(members),
                    "samples": estimates.samples,
                    "mean": np.mean(values[at]),
                    "sd": np.std(values[at], ddof=1) if len(members) > 1 else np.nan,
                    "low": low,
                    "high": high,
                    "best": has_rivals and means[at] == means.max(),
                    "tied_with_best": is_tied if has_rivals else None,
                    "fewer_runs": _source_count(members) < most,
                    "compared": is_compared,
                    "level": members[0].scored.level,
                    "recomputed": all(each.scored.summary.is_recomputed for each in members),
                    "cut_off": np.mean(cut_offs) if cut_offs else np.nan,
                }
            )
            contents.values += [
                (row, column, metric.key, member.repeat, member.scored.id, value)
                for member, value in zip(members, values[at], strict=True)
            ]
            if not is_compared and not excluded:
                other_row, other = next(iter(alike[0 if position else 1].items()))
                where = row if column == ALL else f"{row} on {column}"
                _exclude(contents, where, cell_exclusion(members, other, other_row, metric))


def _mixes_variants(members: Sequence[CellMember], metric: Metric) -> bool:
    """Return whether runs with the same true classes define the metric in different ways.

    A fold that lacks a rare class has a variant of its own, but its value is sound.
    """
    variants = [member.scored.result(metric).variant for member in members]
    if len(set(variants)) < 2 or not all(each.scored.lists_samples for each in members):
        return False
    evaluations = (member.scored.evaluate().categorical() for member in members)
    classes = [frozenset(np.take(each.labels, each.truth)) for each in evaluations]
    return len(set(zip(classes, variants, strict=True))) > len(set(classes))


def _source_count(members: Sequence[CellMember]) -> int:
    """Count a cell's runs, and a combined run as its folds."""
    return sum(len(member.scored.run.sources) for member in members)


def _exclude(contents: TableContents, what: str, reason: Exclusion) -> None:
    contents.exclusions[reason.brief] = None
    contents.problems.append(
        warn("not-compared", f"{what} is not compared or ranked: {reason.cause}", reason.remedy)
    )


def _estimates(contents: TableContents, cells: Cells, column: str, metric: Metric) -> Estimates:
    estimates = estimates_of(cells, metric)
    if estimates.samples:
        fullest = max(cells.values(), key=_source_count)[0].scored
        derivation = fullest.summary.granularity.derivation
        size = ColumnSize(estimates.samples, fullest.sample_noun, estimates.units, derivation)
        contents.sizes.setdefault(column, size)
    for problem in estimates.problems:
        where = f", in column {column}" if column != ALL and problem.examples else ""
        contents.problems.append(replace(problem, cause=problem.cause + where))
    return estimates
