"""Which settings make the rows and the columns, and which are averaged over."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple, Self

from pathforge_core.comparison.ranking import NOT_SET, partner
from pathforge_core.comparison.summary.members import CellMember, own_columns
from pathforge_core.model.options import Options
from pathforge_core.model.problem import Problem, note, refuse, warn
from pathforge_core.model.settings import ASIDES, COHORT, COHORTS, KIND, is_repeat
from pathforge_core.model.text import count, normalize_name
from pathforge_core.workspace.naming import SELF_EVIDENT

Names = tuple[str, ...]


class Axes(NamedTuple):
    """The settings on each axis. An axis that the user leaves empty is inferred."""

    rows: Names = ()
    columns: Names = ()
    over: Names = ()

    @classmethod
    def of(cls, options: Options) -> Self:
        return cls(options.rows, options.columns, options.over)


def values_of(member: CellMember, names: Sequence[str]) -> Names:
    return tuple(member.settings.get(name, NOT_SET) for name in names)


def varying(members: Sequence[CellMember]) -> list[str]:
    """Return the settings that vary between the runs, those that name a method first."""
    names = dict.fromkeys(name for member in members for name in member.settings)
    ordered = dict.fromkeys((*(name for name in SELF_EVIDENT if name in names), *names))
    return [name for name in ordered if _distinct_count(members, [name]) > 1]


def choose(
    members: Sequence[CellMember], requested: Axes
) -> tuple[Axes, list[CellMember], list[Problem]]:
    """Raise ``InputError`` for a setting that no run has, or that cannot be on the given axis."""
    requested = _checked(members, requested)
    members, problems = _without_auxiliary_runs(members, (*requested.rows, *requested.columns))
    given = {name for names in requested for name in names}
    free = [name for name in varying(members) if name not in given]
    columns = requested.columns or _distinguishing(
        members, [n for n in free if _is_cohort(members, n)], ()
    )
    members, unplaced = _within(members, columns)
    columns = (*columns, *_distinguishing(members, [KIND], columns))
    free = [name for name in varying(members) if name not in (*given, *columns, KIND)]
    repeats = [name for name in free if _is_repeat(members, name)]
    over = (*requested.over, *repeats)
    free = [name for name in free if name not in repeats]
    rows = requested.rows or _distinguishing(
        members, [name for name in free if name in SELF_EVIDENT], ()
    )
    extra, incidental = _remaining_settings(members, free, Axes(rows, columns, over))
    if requested.rows and extra:
        cause = f"Runs of one row also differ in {', '.join(extra)}, and so get rows of their own"
        problems.append(
            warn("extra-rows", cause, "To average them, name that under Average over (`over`).")
        )
    if incidental:
        cause = f"The runs that a cell averages also differ in {', '.join(incidental)}"
        problems.append(
            warn("incidental-settings", cause, "Check that they are repeats of one experiment.")
        )
    rows = (*rows, *extra)
    if not columns and not requested.rows and (across := _partner(members, rows)):
        rows, columns = tuple(name for name in rows if name != across), (across,)
    return Axes(rows, columns, over), members, problems + unplaced


def _checked(members: Sequence[CellMember], requested: Axes) -> Axes:
    known = {normalize_name(name): name for member in members for name in member.settings}
    known.pop(normalize_name(KIND), None)
    named = [name for names in requested for name in names]
    if unknown := [name for name in named if normalize_name(name) not in known]:
        columns = (name for member in members for name in own_columns(member.scored))
        names = ", ".join(dict.fromkeys([*known.values(), *columns]))
        choices = f"The settings and columns are {names}." if names else ""
        remedy = f"{choices} To name the parts of the paths yourself, give a `pattern`."
        raise refuse(
            "unknown-setting",
            f"No run has the setting {unknown[0]!r}, or a column of that name with a few subgroups",
            remedy.strip(),
        )
    axes = Axes(
        *(tuple(dict.fromkeys(known[normalize_name(name)] for name in each)) for each in requested)
    )
    if twice := [name for name, n in Counter(n for each in axes for n in each).items() if n > 1]:
        remedy = "Choose one of rows, columns and over for it."
        raise refuse(
            "setting-twice", f"The setting {twice[0]} is given two parts in the table", remedy
        )
    if cohorts := [name for name in axes.over if _is_cohort(members, name)]:
        cause = f"Values are not averaged over {cohorts[0]}, as each has a difficulty of its own"
        raise refuse(
            "mean-over-cohorts", cause, "Keep it as the columns: the mean rank sums them up."
        )
    return axes


def _without_auxiliary_runs(
    members: Sequence[CellMember], shown: Names
) -> tuple[list[CellMember], list[Problem]]:
    kept, problems = list(members), []
    for name, value in ASIDES:
        rest = [member for member in kept if member.settings.get(name) != value]
        if name not in shown and 0 < len(rest) < len(kept):
            cause = (
                f"The table leaves out {count(len(kept) - len(rest), 'run')} with {name} = {value}"
            )
            problems.append(note("auxiliary-runs", cause, f"To see them, add {name} to the rows."))
            kept = rest
    if tiles := _tiles_beside_slides(kept):
        cause = f"The table leaves out {count(len(tiles), 'run')} of tiles, beside files of slides"
        problems.append(
            note("tile-files", cause, "Runs ranks them, and a filter can keep only them.")
        )
    return [member for member in kept if member.scored.id not in tiles], problems


def _tiles_beside_slides(members: Sequence[CellMember]) -> set[str]:
    """Find the runs of tiles whose folder also has that model's results for slides or patients.

    Such a file details one of the others, and is no cohort of its own.
    """

    def model_of(member: CellMember) -> object:
        settings = {x for x in member.settings.items() if x[0] != COHORT}
        return PurePath(member.scored.run.path).parent, frozenset(settings)

    levels = [(each, each.scored.summary.granularity) for each in members]
    of_tiles = {each.scored.id: each for each, x in levels if "tile" in (x.level, x.merged_level)}
    others = {model_of(each) for each in members if of_tiles and each.scored.id not in of_tiles}
    return {id for id, each in of_tiles.items() if model_of(each) in others}


def _within(
    members: Sequence[CellMember], columns: Names
) -> tuple[list[CellMember], list[Problem]]:
    """Keep the runs that belong in some column. A task without cohorts is a column itself."""
    placed_tasks = {each.scored.task for each in members if each.settings.keys() & set(columns)}
    unplaced = [
        each
        for each in members
        if each.scored.task in placed_tasks and each.settings.keys().isdisjoint(columns)
    ]
    ids = {each.scored.id: each.scored.name for each in unplaced}
    cause = f"The table leaves out {count(len(ids), 'run')} without a {' or '.join(columns)}"
    problem = note("unplaced-runs", cause, "Runs ranks them.", found=ids.values())
    return [each for each in members if each.scored.id not in ids], [problem] if ids else []


def _is_cohort(members: Sequence[CellMember], name: str) -> bool:
    """Projects that hold the same samples, as the jobs of one benchmark do, are not cohorts."""
    if any(name in member.scored.run.cohort_settings for member in members):
        return True
    if name not in COHORTS:
        return False
    samples: dict[Names, set[str]] = {}
    for member in members:
        if name in member.settings:
            samples.setdefault(values_of(member, [name]), set()).add(member.samples)
    return len(samples) > 1 and (name == COHORT or not set.intersection(*samples.values()) - {""})


def _is_repeat(members: Sequence[CellMember], name: str) -> bool:
    return all(is_repeat(name, each.settings[name]) for each in members if name in each.settings)


def _distinct_count(members: Iterable[CellMember], names: Sequence[str]) -> int:
    return len({values_of(member, names) for member in members})


def _distinguishing(members: Sequence[CellMember], names: Sequence[str], fixed: Names) -> Names:
    """Keep each setting that distinguishes runs which the earlier settings do not."""
    taken = fixed
    for name in names:
        if _distinct_count(members, (*taken, name)) > _distinct_count(members, taken):
            taken = (*taken, name)
    return taken[len(fixed) :]


def _remaining_settings(
    members: Sequence[CellMember], free: Sequence[str], axes: Axes
) -> tuple[Names, Names]:
    """Return the settings that must split rows, and those that merely vary with the fold.

    Examples of the latter are the epoch that each fold kept, and the time when it was run.
    """
    cell = (*axes.rows, *axes.columns)
    incidental: Names = ()
    if axes.over and _distinct_count(members, (*cell, *axes.over)) == len(members):
        most = max(_distinct_count(members, cell), len(members) / 2)
        incidental = tuple(name for name in free if _distinct_count(members, (*cell, name)) > most)
    others = [name for name in free if name not in incidental]
    return _distinguishing(members, others, cell), incidental


def _partner(members: Sequence[CellMember], rows: Names) -> str:
    """Without cohorts, cross two settings that every run has, if that fills a grid."""
    shared = [name for name in rows if all(name in member.settings for member in members)]
    if len(shared) < 2:
        return ""
    across = partner(shared, shared[0])
    down = [name for name in rows if name != across]
    size = _distinct_count(members, [across]) * _distinct_count(members, down)
    return across if _distinct_count(members, rows) == size else ""
