"""Rows of a comparison against a baseline, each on the folds or samples that the two share."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import SAME_VARIANT, align_cells, other_variant
from pathforge_core.comparison.bootstrap import CellBootstrap
from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.groups import ScoredRuns, aspect_titles, differences
from pathforge_core.comparison.summary.arrangement import Place
from pathforge_core.comparison.summary.members import CellMember
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, refuse
from pathforge_core.model.settings import is_fold
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.resampling import holm
from pathforge_core.workspace.scored_run import ScoredRun

APART = "It stands apart, on its own samples. The table sets folds and cohorts side by side."
_LEFT_OUT = "It cannot be tested against the baseline."
#: What runs must agree on to be paired at all.
_REQUIRED_ASPECTS = ("level", "label_column")
#: A run on at least this many of another's samples, and on no others, is on a deliberate subset.
_MIN_SUBSET_SIZE = 30
_FIGURES = ["samples", "baseline", "mean", "difference", "low", "high", "p"]

#: A run of the baseline, and the one of another row that it is paired with.
_Pair = tuple[CellMember, CellMember]


class Paired(NamedTuple):
    #: One row for each column and each row but the baseline. Columns: row, column, n (pairs of
    #: runs) and ``_FIGURES``. The p-values are Holm-corrected.
    columns: pd.DataFrame
    #: One row a pair of runs. Columns: row, column, repeat, baseline, value, difference.
    folds: pd.DataFrame
    #: The cells, by row and column, of which some or all runs have no partner, and why.
    unpaired: dict[Place, Problem]
    #: The pairs of runs that were not measured alike, and so are compared on what they share.
    unlike: list[ScoredRuns]


@cached
def paired(comparison: Comparison, metric: Metric, rows: tuple[str, ...]) -> Paired:
    """Test some rows against the first of them, column by column."""
    grid, found, unpaired = comparison.grid, dict[Place, list[_Pair]](), {}
    for place in ((row, column) for row in rows[1:] for column in grid.columns):
        baseline, own = (grid.valued((name, place[1]), metric) for name in (rows[0], place[0]))
        try:
            if baseline or own:
                found[place] = pairs = _pairs(baseline, own, metric)
                if len(pairs) < max(len(baseline), len(own)):
                    raise refuse(
                        "unpaired-runs", "Some of its runs have no partner on the same samples", ""
                    )
        except InputError as error:
            unpaired[place] = replace(error.problem, severity="warning")
    figures = dict(_tested(found, metric))
    records = [(*place, len(pairs), *figures[place]) for place, pairs in found.items()]
    table = pd.DataFrame(records, columns=["row", "column", "n", *_FIGURES])
    table = table.astype({"samples": "Int64", **dict.fromkeys(_FIGURES[1:], float)})
    table.loc[table["p"].notna(), "p"] = holm(table["p"].dropna().to_numpy())
    folds = pd.DataFrame(
        [
            (*place, pair[1].repeat, *_values(pair, metric, figures[place], len(pairs)))
            for place, pairs in found.items()
            for pair in pairs
        ],
        columns=["row", "column", "repeat", "baseline", "value"],
    )
    firsts = (tuple(member.scored for member in pairs[0]) for pairs in found.values())
    unlike = [runs for runs in firsts if differences(runs) and runs[0].lists_samples]
    return Paired(
        table, folds.assign(difference=folds["value"] - folds["baseline"]), unpaired, unlike
    )


def _values(pair: _Pair, metric: Metric, figures: Sequence[float], size: int) -> Sequence[float]:
    """A lone pair may share only some samples, and then has its values on those."""
    return figures[1:3] if size == 1 else [member.scored.value(metric) for member in pair]


def _pairs(baseline: list[CellMember], own: list[CellMember], metric: Metric) -> list[_Pair]:
    """Return the pairs of two cells' runs, or raise ``InputError`` if there is none."""
    if len(baseline) == len(own) == 1:
        pairs = [(baseline[0], own[0])]
    elif not (pairs := _partners(baseline, own)):
        raise refuse(
            "other-samples", "It has no run on the samples of one of the baseline's", APART
        )
    for first, second in ((member.scored for member in pair) for pair in pairs):
        aspects = [each for each in differences([first, second]) if each in _REQUIRED_ASPECTS]
        if aspects:
            raise refuse(
                "other-evaluation", f"Its {aspect_titles(first.task, aspects)} differs", _LEFT_OUT
            )
        if first.lists_samples != second.lists_samples:
            raise refuse(
                "unpaired-summary",
                "Only one of the two has a prediction for each sample",
                _LEFT_OUT,
            )
        if first.sample_set != second.sample_set:
            _check_overlap(first, second)
        if first.result(metric).variant != second.result(metric).variant:
            raise refuse("other-classes", other_variant(metric), f"{_LEFT_OUT} {SAME_VARIANT}")
    return pairs


def _check_overlap(first: ScoredRun, second: ScoredRun) -> None:
    """Refuse runs whose samples overlap only a little, and by accident."""
    keys = [set(x.evaluate().keys() if x.lists_samples else ()) for x in (first, second)]
    shared, (smaller, larger) = len(keys[0] & keys[1]), sorted(map(len, keys))
    are_folds = any(is_fold(*pair) for x in (first, second) for pair in x.run.settings.items())
    is_subset = shared == smaller >= _MIN_SUBSET_SIZE and not are_folds
    if not shared or (2 * shared < larger and not is_subset):
        noun = first.task.sample
        how_many = f"only {count(shared, noun)}" if shared else f"no {noun}"
        raise refuse("other-samples", f"It shares {how_many} with the baseline", APART)


def _tested(
    found: dict[Place, list[_Pair]], metric: Metric
) -> Iterator[tuple[Place, tuple[float, ...]]]:
    """Yield each cell's ``_FIGURES``. Cells on the same samples share one bootstrap."""
    alike: dict[tuple[ScoredRuns, Hashable], dict[Place, ScoredRuns]] = {}
    for place, pairs in found.items():
        baseline, own = (tuple(pair[side].scored for pair in pairs) for side in (0, 1))
        alike.setdefault((baseline, tuple(x.sample_set for x in own)), {})[place] = own
    for (baseline, _), by_place in alike.items():
        cells = baseline, *by_place.values()
        values = np.array([np.mean([x.value(metric) for x in cell]) for cell in cells])
        samples, tests = np.nan, [(np.nan,) * 3] * len(cells)
        with suppress(InputError):  # Saved metrics have no samples, and so no test.
            bootstrap = CellBootstrap(align_cells(cells), metric)
            samples, values = len(bootstrap.aligned.truth), bootstrap.paired.values
            tests = [bootstrap.difference(at, 0) for at in range(len(cells))]
        for at, place in enumerate(by_place, 1):
            yield place, (samples, values[0], values[at], values[at] - values[0], *tests[at])


def _partners(baseline: list[CellMember], own: list[CellMember]) -> list[_Pair]:
    """Pair runs on the same samples: those of one fold and seed first, then others in turn."""
    theirs, ours = _by_turn(baseline, own), _by_turn(own, baseline)
    return [(member, ours[key]) for key, member in theirs.items() if key in ours]


def _by_turn(members: list[CellMember], others: list[CellMember]) -> dict[Hashable, CellMember]:
    repeats, seen = {other.repeat for other in others}, Counter[str]()
    by_key: dict[Hashable, CellMember] = {}
    for member in sorted(members, key=lambda member: member.repeat not in repeats):
        seen[member.samples] += 1
        by_key[member.samples, seen[member.samples]] = member
    return by_key
