"""The table's cells in each subgroup of their samples."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.summary.arrangement import Arrangement, Place
from pathforge_core.comparison.summary.cohorts import Census
from pathforge_core.comparison.summary.contents import TableContents, add_column
from pathforge_core.comparison.summary.members import CellMember
from pathforge_core.comparison.summary.reference import differences
from pathforge_core.model.bands import MISSING, Bands, is_missing
from pathforge_core.model.numbers import parse_number
from pathforge_core.model.problem import Problem, refuse, warn
from pathforge_core.model.samples import MAX_SUBGROUPS, MIXED, Samples, can_define_subgroups
from pathforge_core.model.text import count, natural_key, normalize_name, shared_spellings
from pathforge_core.runtime.cache import cached

TOO_SMALL, NO_VALUE = "too small for a CI", "no value"
#: An interval needs this many patients, and this many both with and without an event.
MIN_PATIENTS, MIN_EVENTS = 10, 3
#: A column with no more numbers than this, such as a stage, is not banded unless cuts are given.
_FEW_NUMBERS = 6
COUNTS = ["patients", "events"]
_INTERVALS = ["low", "high", "difference_low", "difference_high"]


class Subgroups(NamedTuple):
    #: As ``Comparison.cells``, with the columns ``COUNTS`` and remark added. The cells of whole
    #: cohorts come first, and have no group.
    cells: pd.DataFrame
    problems: list[Problem]


@cached
def subgroups_of(
    comparison: Comparison, by: tuple[str, ...], only: Place | None = None
) -> Subgroups:
    """Score all cells, or ``only`` one, in each subgroup. Cut-offs stay those of the whole."""
    grid = comparison.grid
    bandings = [_bands(grid, text) for text in by]
    if only:
        grid = replace(grid, rows=[only[0]], columns=[only[1]], cells={only: grid.cells[only]})
    tables = [
        _cells(comparison, grid, bands, group, is_whole=not only)
        for bands in bandings
        for group in _groups(grid, bands)
    ]
    if not tables:
        raise refuse(
            "no-subgroups", "These samples have none of the columns for subgroups", "Choose others."
        )
    problems = list(_warnings(pd.concat(tables, ignore_index=True)))
    overall = _with_counts(_cells_in(comparison, grid), grid).assign(remark="")
    return Subgroups(pd.concat([overall, *tables], ignore_index=True), problems)


def subgroup_columns(grid: Arrangement) -> list[str]:
    """Name the columns that can define subgroups: those with a few values, or with numbers."""
    names = dict[str, None]()
    for samples in _samples(grid):
        for name, texts in samples.table.columns.items():
            if name not in names and can_define_subgroups(name):
                values = set(samples.texts_of(texts))
                if len(values) > 1 and (len(values) <= MAX_SUBGROUPS or _are_numbers(values)):
                    names[name] = None
    return list(names)


def _samples(grid: Arrangement) -> list[Samples]:
    members = {member.samples: member for member in grid.members() if member.scored.lists_samples}
    return [member.scored.evaluate().samples for member in members.values()]


def _are_numbers(texts: set[str]) -> bool:
    known = [text for text in texts if not is_missing(text) and text != MIXED]
    return sum(math.isfinite(parse_number(text)) for text in known) > max(
        _FEW_NUMBERS, len(known) / 2
    )


def _bands(grid: Arrangement, text: str) -> Bands:
    """Parse an option. Numbers without cuts get the tertiles of all the table's patients."""
    bands = Bands.parse(text.strip())
    bands = bands._replace(column=normalize_name(bands.column))
    values = {
        pair
        for samples in _samples(grid)
        if (column := samples.table.columns.get(bands.column))
        for pair in zip(samples.named_units()[1], samples.texts_of(column), strict=True)
    }
    if not values:
        names, remedy = ", ".join(subgroup_columns(grid)), "`annotations` joins a clinical sheet."
        cause = f"No run has a column {bands.column!r} to make subgroups of"
        raise refuse(
            "unknown-column", cause, f"The columns are {names}. {remedy}" if names else remedy
        )
    texts = {each for _, each in values}
    known = bands.numbers(texts)
    numbers = [known[each] for _, each in values if math.isfinite(known.get(each, math.nan))]
    if bands.cuts and not numbers:
        raise refuse(
            "nothing-to-cut",
            f"The column {bands.column} holds no numbers to cut",
            "Give it without cuts.",
        )
    if not bands.cuts and _are_numbers(texts):
        tertiles = np.quantile(numbers, [1 / 3, 2 / 3], method="higher")
        # Where a third have the lowest value, a cut at it would divide nothing.
        tertiles = tertiles.clip(np.unique(numbers)[1])
        return bands._replace(cuts=tuple(sorted({float(f"{cut:.4g}") for cut in tertiles})))
    if len(set(bands.subgroups(list(texts)))) > MAX_SUBGROUPS:
        cause = f"The column {bands.column} has more than {MAX_SUBGROUPS} values"
        raise refuse("too-many-subgroups", cause, "Choose one with fewer.")
    return bands


def _groups(grid: Arrangement, bands: Bands) -> list[str]:
    of_runs = (samples.column(bands.key).present() for samples in _samples(grid))
    present = set(shared_spellings(of_runs).values())
    ordered = [*bands.names, *sorted(present - {MIXED, MISSING}, key=natural_key), MIXED, MISSING]
    return [name for name in dict.fromkeys(ordered) if name in present]


def _cells(
    comparison: Comparison, whole: Arrangement, bands: Bands, group: str, *, is_whole: bool
) -> pd.DataFrame:
    """Return a row for each of the table's cells that has samples in one subgroup."""
    members = {at: _within(each, (bands.key, group)) for at, each in whole.cells.items()}
    grid = replace(whole, cells={at: each for at, each in members.items() if each})
    contents, keys = TableContents(comparison.spec.axes is None), ["row", "column", "metric"]
    for metric in comparison.metrics:
        for column in grid.columns:
            add_column(contents, grid, column, metric)
    overall = _cells_in(comparison, grid)
    cells = overall[[*keys, "runs", "level", "recomputed", "cut_off", "optimistic", "n"]]
    if contents.cells:
        figures = contents.frame()
        reference = comparison.spec.options.reference if is_whole else ""
        figures = figures.join(differences(grid, contents, figures, reference))
        figures = figures.drop(columns=["runs", "level", "recomputed", "cut_off"])
        cells = cells.merge(figures, "left", keys, suffixes=("_overall", ""))
    cells = _with_counts(cells.reindex(columns=[*comparison.cells.columns, "n_overall"]), grid)
    patients, events = cells[COUNTS].to_numpy(float, na_value=np.nan).T
    is_small = (patients < MIN_PATIENTS) | (np.minimum(events, patients - events) < MIN_EVENTS)
    has_value = cells["mean"].notna()
    cells.loc[is_small, _INTERVALS] = np.nan
    overall_runs = cells.pop("n_overall")
    return cells.assign(
        by=bands.column,
        group=group,
        n=cells["n"].where(has_value, 0).astype(int),
        best=cells["best"].eq(True) & ~is_small,
        tied_with_best=cells["tied_with_best"].astype("boolean").mask(is_small),
        fewer_runs=has_value & (cells["n"] < overall_runs),
        compared=cells["compared"].ne(False),
        remark=np.select([~has_value, is_small], [NO_VALUE, TOO_SMALL], ""),
    )


def _cells_in(comparison: Comparison, grid: Arrangement) -> pd.DataFrame:
    places = zip(comparison.cells["row"], comparison.cells["column"], strict=True)
    return comparison.cells[[place in grid.cells for place in places]]


def _with_counts(cells: pd.DataFrame, grid: Arrangement) -> pd.DataFrame:
    censuses = {place: Census.of(members) for place, members in grid.cells.items()}
    of_cells = [censuses[place] for place in zip(cells["row"], cells["column"], strict=True)]
    events = [None if each.with_event is None else len(each.with_event) for each in of_cells]
    patients = [len(each.everyone) or None for each in of_cells]
    return cells.assign(patients=pd.array(patients, "Int64"), events=pd.array(events, "Int64"))


def _within(members: Sequence[CellMember], pair: tuple[str, str]) -> list[CellMember]:
    return [
        member._replace(scored=member.scored.within((*member.scored.scope.slices, pair)))
        for member in members
        if member.scored.lists_samples and member.scored.evaluate().samples.among([pair]).any()
    ]


def _warnings(cells: pd.DataFrame) -> Iterator[Problem]:
    names = cells["by"] + ": " + cells["group"] + " in " + cells["column"]
    names = names.str.removesuffix(" in all")
    limits = f"It takes {MIN_PATIENTS} patients, and {MIN_EVENTS} both with and without an event."
    findings = [
        (cells["remark"] == TOO_SMALL, "too small for a confidence interval", limits),
        (
            cells["remark"] == NO_VALUE,
            "without a value",
            "Each may lack a class, or predictions of it.",
        ),
        (cells["fewer_runs"], "with a value in only some folds", "Combine the folds."),
    ]
    for applies, finding, remedy in findings:
        if found := list(dict.fromkeys(names[applies])):
            yield warn(
                "weak-subgroups", f"{count(len(found), 'subgroup')} {finding}", remedy, found=found
            )
