"""Finding the column of a cohort that the user names, and the patients that cells hold."""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pathforge_core.comparison.summary.arrangement import ALL, Arrangement, brief_column
from pathforge_core.comparison.summary.members import CellMember
from pathforge_core.model.problem import InputError, Problem, refuse, warn
from pathforge_core.model.samples import UNITS
from pathforge_core.model.text import count, name_keys, natural_key, normalize_name

_NOT_EXTERNAL = "Neither is external to the other. Keep each patient in one cohort."
_PARTS = re.compile("/| · ")


class Census(NamedTuple):
    """Patients, or else the cases or samples that stand for them, each as its kind and name."""

    everyone: set[tuple[str, str]]
    #: Those with an event or a positive label. None if the task has neither.
    with_event: set[tuple[str, str]] | None

    @classmethod
    def of(cls, members: Iterable[CellMember]) -> "Census":
        everyone, with_event, has_events = set[tuple[str, str]](), set[tuple[str, str]](), False
        for member in {member.samples: member for member in members}.values():
            if not member.scored.lists_samples:
                continue
            evaluation = member.scored.evaluate()
            kinds, names = evaluation.samples.named_units()
            units = [
                (UNITS[kind], name if kind else evaluation.row_id_prefix + name)
                for kind, name in zip(kinds.tolist(), names, strict=True)
            ]
            everyone.update(units)
            if (events := evaluation.events()) is not None:
                with_event.update(map(units.__getitem__, np.flatnonzero(events).tolist()))
                has_events = True
        return cls(everyone, with_event if has_events else None)


def has_cohorts(grid: Arrangement) -> bool:
    """Return whether the columns differ in their samples, rather than in a model's setting."""
    samples = [{member.samples for member in grid.of_column(at)} for at in grid.columns]
    # Saved metrics do not say which samples they are on.
    return len(samples) > 1 and not set.intersection(*samples) - {""}


def cohort_names(grid: Arrangement) -> list[str]:
    """Return the names by which the columns' cohorts can be called, such as ``test``."""
    parts = (_PARTS.split(column) for column in grid.columns if column != ALL)
    last = list(dict.fromkeys(each[-1] for each in parts))
    return last if len(last) > 1 else [column for column in grid.columns if column != ALL]


def counterparts(grid: Arrangement, cohort: str) -> dict[str, str]:
    """Map each column to the one of the named cohort that is about the same task, if there is one.

    So with ``test``, the column ``msi/cptac`` maps to ``msi/test``, and never to ``braf/test``.
    """
    wanted = set(_parts(brief_column(grid.aliases.get(cohort, cohort))))
    found: dict[str, set[str]] = {}
    for named in (column for column in grid.columns if wanted <= set(_parts(column))):
        for column in grid.columns:
            pairs = list(zip(_parts(column), _parts(named), strict=False))
            if all(ours == theirs or theirs in wanted for ours, theirs in pairs):
                found.setdefault(column, set()).add(named)
    return {column: named.pop() for column, named in found.items() if len(named) == 1}


def patients_in(grid: Arrangement, column: str) -> dict[str, str]:
    """Return a column's patients, or the samples that stand for them, by their ``name_key``."""
    names = sorted(name for _, name in Census.of(grid.of_column(column)).everyone)
    return dict(zip(name_keys(names), names, strict=True))


def shared_patients(
    grid: Arrangement, columns: tuple[str, str], remedy: str = _NOT_EXTERNAL
) -> list[Problem]:
    """Warn of the patients who are in both columns."""
    ours, theirs = (patients_in(grid, column) for column in columns)
    shared = sorted((ours[key] for key in ours.keys() & theirs.keys()), key=natural_key)
    cause = f"The cohorts {' and '.join(columns)} share {count(len(shared), 'patient')}"
    return [warn("shared-patients", cause, remedy, found=shared)] if shared else []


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
            yield from shared_patients(grid, pair)


def no_such_cohort(grid: Arrangement, cohort: str, option: str) -> InputError:
    cause = f"No column of the table is the cohort {cohort!r}"
    names = ", ".join(cohort_names(grid))
    remedy = f"Give {option} one of {names}." if names else "The table has only one cohort."
    if not grid.axes.columns:
        remedy += ' If the paths name cohorts, say so with a `pattern`, such as "{cohort}.csv".'
    return refuse("unknown-cohort", cause, remedy)


def _parts(column: str) -> list[str]:
    return list(map(normalize_name, _PARTS.split(column)))
