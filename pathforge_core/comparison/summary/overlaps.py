"""Naming the patients who are in two of the table's cohorts."""

from collections.abc import Iterator
from itertools import combinations

from pathforge_core.comparison.summary.arrangement import Arrangement
from pathforge_core.comparison.summary.cohorts import (
    cohort_names,
    counterparts,
    has_cohorts,
    patients_in,
    shared_patients,
)
from pathforge_core.model.problem import Problem


def patients_in_two_cohorts(grid: Arrangement) -> Iterator[Problem]:
    """Warn of the patients whom two cohorts of one task share.

    Columns that share most of their patients are one cohort, such as under two sets of labels.
    """
    if not has_cohorts(grid):
        return
    of_one_task = {pair for name in cohort_names(grid) for pair in counterparts(grid, name).items()}
    patients = {column: patients_in(grid, column).keys() for column in grid.columns}
    for pair in filter(of_one_task.__contains__, combinations(grid.columns, 2)):
        ours, theirs = map(patients.__getitem__, pair)
        if 0 < len(ours & theirs) < min(len(ours), len(theirs)) / 2:
            remedy = "Neither is external to the other. Keep each patient in one cohort."
            yield from shared_patients(grid, pair, remedy)
