"""Sorting runs into named rows and columns."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from os.path import commonpath
from typing import Self

from pathforge_core.comparison.groups import group_letter
from pathforge_core.comparison.ranking import NOT_SET
from pathforge_core.comparison.summary.axes import Axes, Names, choose, values_of
from pathforge_core.comparison.summary.members import CellMember, members_of
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.text import as_number, natural_key
from pathforge_core.workspace.naming import DEFAULTS
from pathforge_core.workspace.scored_run import ScoredRun

#: A row's and a column's name.
Place = tuple[str, str]
#: The name of the only column.
ALL = "all"
_MIN_SHARED_LENGTH = 12
_FILE_WORDS = re.compile(r"(?<=[^/ ])[_-]pred(ictions?|s)?(?=$|/| · )")
_AMBIGUOUS_VALUES = ("true", "false", "none")


@dataclass(frozen=True, slots=True, eq=False)
class Arrangement:
    """Rows and columns are in the order of their names, and a cell's runs in that of folds."""

    axes: Axes
    rows: list[str]
    columns: list[str]
    cells: dict[Place, list[CellMember]]
    problems: list[Problem]
    #: The rows whose long names were shortened by what all of them share, and their whole names.
    full_names: Mapping[str, str]
    #: Likewise for the columns that are named after files, such as ``cptac_predictions``.
    full_columns: Mapping[str, str]
    aliases: Mapping[str, str]
    #: Whether each row is one run, and goes by its name. ``full_names`` then has its settings.
    rows_are_runs: bool = False

    @classmethod
    def of(
        cls, scored_runs: Sequence[ScoredRun], requested: Axes | None, aliases: Mapping[str, str]
    ) -> Self:
        """Without axes, there is one column, and each run is a row that goes by its id."""
        if requested is None:
            single = {(x.id, ALL): [CellMember(x, x.run.settings)] for x in scored_runs}
            return cls(Axes(), sorted(row for row, _ in single), [ALL], single, [], {}, {}, aliases)
        axes, members, problems = choose(
            list(members_of(scored_runs, list(chain(*requested)))), requested
        )
        members.sort(key=lambda member: natural_key(member.repeat))
        rows = _names(members, axes.rows, aliases)
        columns = (
            _names(members, axes.columns, aliases) if axes.columns else _cohorts(members, rows)
        )
        short = _shortened(rows) if set(aliases.values()).isdisjoint(rows) else {}
        rows = [short.get(row, row) for row in rows]
        rows_are_runs = _are_runs(members, rows) and not (requested.rows or short)
        if rows_are_runs:
            short = {row: member.scored.name for row, member in zip(rows, members, strict=True)}
            rows = list(map(short.__getitem__, rows))
        brief = {column: brief_column(column) for column in columns}
        if len(set(brief.values())) < len(brief):
            brief = {}
        columns = [brief.get(column, column) for column in columns]
        cells: dict[Place, list[CellMember]] = {}
        for member, row, column in zip(members, rows, columns, strict=True):
            cells.setdefault((row, column), []).append(member)
        for place, found in _unevenly_repeated(cells).items():
            cause = "A cell has no value, as only some of its folds or seeds were run twice"
            remedy = "Remove the outdated runs, or tell them apart with `pattern`."
            problems.append(warn("uneven-repeats", cause, remedy, found=found))
            del cells[place]
        if members and not cells:
            raise InputError(replace(problems[-1], severity="error"))
        ordered = (sorted({place[axis] for place in cells}, key=natural_key) for axis in (0, 1))
        full_names = {name: full for full, name in short.items()}
        full_columns = {name: full for full, name in brief.items()}
        names = full_names, full_columns, aliases, rows_are_runs
        return cls(axes, next(ordered), next(ordered), cells, problems, *names)

    def members(self) -> Iterator[CellMember]:
        return (member for members in self.cells.values() for member in members)

    def valued(self, place: Place, metric: Metric) -> list[CellMember]:
        members = self.cells.get(place, ())
        return [member for member in members if not math.isnan(member.scored.value(metric))]

    def valued_cells(self, column: str, metric: Metric) -> dict[str, list[CellMember]]:
        """Return the runs with a value in each of a column's cells that has any, by row."""
        return {row: runs for row in self.rows if (runs := self.valued((row, column), metric))}

    def of_row(self, row: str) -> list[CellMember]:
        return [member for column in self.columns for member in self.cells.get((row, column), ())]

    def of_column(self, column: str) -> list[CellMember]:
        return [member for row in self.rows for member in self.cells.get((row, column), ())]


def _are_runs(members: Sequence[CellMember], rows: Sequence[str]) -> bool:
    """Return whether rows and runs' names correspond one to one, in runs with several settings."""
    pairs = {(row, member.scored.name) for row, member in zip(rows, members, strict=True)}
    runs = {member.scored.id for member in members}
    is_one_to_one = len(pairs) == len(set(rows)) == len({name for _, name in pairs}) == len(runs)
    return is_one_to_one and any(" · " in row for row in rows)


def brief_column(name: str) -> str:
    return _FILE_WORDS.sub("", name)


def _names(members: Sequence[CellMember], settings: Names, aliases: Mapping[str, str]) -> list[str]:
    """Name each run's row or column. Different rows or columns get different names."""
    keys = [values_of(member, settings) for member in members]
    by_key: dict[Names, list[CellMember]] = {}
    for key, member in zip(keys, members, strict=True):
        by_key.setdefault(key, []).append(member)

    def name_of(key: Names, *, in_full: bool) -> str:
        pieces = (
            f"{name.rpartition('.')[2]}={value}"
            if in_full or (len(settings) > 1 and _needs_its_name(value))
            else aliases.get(value, value)
            for name, value in zip(settings, key, strict=True)
            if value != NOT_SET and (in_full or len(settings) == 1 or (name, value) not in DEFAULTS)
        )
        return " · ".join(pieces) or _common_name(by_key[key])

    names = {key: name_of(key, in_full=False) for key in by_key}
    times = Counter(names.values())
    names |= {key: name_of(key, in_full=True) for key, name in names.items() if times[name] > 1}
    return [names[key] for key in keys]


def _shortened(names: Sequence[str]) -> dict[str, str]:
    """Drop the words that all names share, if they are long and remain distinct and readable."""
    words = {name: name.split("_") for name in names}
    shared = set.intersection(*map(set, words.values())) if len(words) > 1 else set()
    short = {name: "_".join(w for w in words[name] if w not in shared) for name in words}
    are_readable = all(any(map(str.isalpha, name)) for name in short.values())
    is_worth_it = len("_".join(shared)) >= _MIN_SHARED_LENGTH and not any(" " in w for w in shared)
    return short if is_worth_it and are_readable and len(set(short.values())) == len(short) else {}


def _needs_its_name(value: str) -> bool:
    return value.lower() in (*_AMBIGUOUS_VALUES, "mean") or as_number(value) is not None


def _common_name(members: Sequence[CellMember]) -> str:
    runs = list(dict.fromkeys(member.scored.run for member in members))
    if len(runs) == 1:
        return members[0].scored.name
    return (runs[0].identity.base / commonpath([run.path for run in runs])).name


def _cohorts(members: Sequence[CellMember], rows: Sequence[str]) -> list[str]:
    """Where no setting names the cohort, rows that have no sample in common are set apart."""
    ids: dict[str, set[str]] = {row: set() for row in rows}
    fingerprints = {row: set[str]() for row in rows}
    for row, member in zip(rows, members, strict=True):
        fingerprints[row].add(member.samples)
    if set.intersection(*fingerprints.values()):
        return [ALL] * len(rows)
    examples = {(row, each.samples): each.scored for row, each in zip(rows, members, strict=True)}
    for (row, _), scored in examples.items():
        if scored.summary.is_recomputed:
            ids[row].update(scored.evaluate().keys())
    cohorts: list[set[str]] = []
    places = {}
    for row in sorted(ids, key=natural_key):
        fitting = (at for at, known in enumerate(cohorts) if not ids[row] or known & ids[row])
        places[row] = next(fitting, len(cohorts))
        if places[row] == len(cohorts) and ids[row]:
            cohorts.append(ids[row])
    return [f"samples {group_letter(places[row])}" if len(cohorts) > 1 else ALL for row in rows]


def _unevenly_repeated(cells: Mapping[Place, Sequence[CellMember]]) -> dict[Place, list[str]]:
    """Find the cells whose mean would count some folds more than others, and those folds' paths.

    Where all settings are repeated equally often, the runs are repeats without a name.
    """
    found = {}
    for place, members in cells.items():
        settings = [frozenset(member.settings.items()) for member in members]
        times = Counter(settings)
        pairs = zip(members, settings, strict=True)
        if extra := [each.origin for each, key in pairs if times[key] > min(times.values())]:
            found[place] = extra
    return found
