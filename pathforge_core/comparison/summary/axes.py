"""Which settings make the rows and the columns, and which are averaged over."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from pathforge_core.comparison.ranking import NOT_SET, partner
from pathforge_core.comparison.summary.members import Member
from pathforge_core.model.problem import Problem, note, refuse, warn
from pathforge_core.model.settings import ASIDES, COHORT, COHORTS, is_repeat
from pathforge_core.model.text import count, folded
from pathforge_core.workspace.naming import SELF_EVIDENT

Names = tuple[str, ...]


class Axes(NamedTuple):
    """As a user gives them, a blank one is to be worked out."""

    rows: Names = ()
    columns: Names = ()
    over: Names = ()

    @classmethod
    def typed(cls, *axes: Sequence[str]) -> Self:
        """Commas may part an axis's settings."""
        texts = (",".join(given).split(",") for given in axes)
        return cls(*(tuple(filter(None, map(str.strip, names))) for names in texts))


class Chosen(NamedTuple):
    axes: Axes
    members: list[Member]
    problems: list[Problem]


def values_of(member: Member, names: Sequence[str]) -> Names:
    return tuple(member.settings.get(name, NOT_SET) for name in names)


def varying(members: Sequence[Member]) -> list[str]:
    """Return the settings that tell members apart, those that name a method first."""
    names = dict.fromkeys(name for member in members for name in member.settings)
    ordered = dict.fromkeys((*(name for name in SELF_EVIDENT if name in names), *names))
    return [name for name in ordered if _kinds(members, [name]) > 1]


def choose(members: Sequence[Member], asked: Axes) -> Chosen:
    """Raise ``InputError`` for a setting that no run has, or that cannot have the given part."""
    asked = _checked(members, asked)
    members, problems = _without_asides(members, (*asked.rows, *asked.columns))
    given = {name for names in asked for name in names}
    free = [name for name in varying(members) if name not in given]
    columns = asked.columns or _telling(members, [n for n in free if _is_cohort(members, n)], ())
    members, strays = _within(members, columns)
    free = [name for name in varying(members) if name not in (*given, *columns)]
    repeats = [name for name in free if _is_repeat(members, name)]
    over = (*asked.over, *repeats)
    free = [name for name in free if name not in repeats]
    rows = asked.rows or _telling(members, [name for name in free if name in SELF_EVIDENT], ())
    extra, serial = _still_apart(members, free, Axes(rows, columns, over))
    if asked.rows and extra:
        cause = f"Runs of one row also differ in {', '.join(extra)}, and so get rows of their own"
        problems.append(warn(cause, "To average them, name that under Average over (--over)."))
    if serial:
        cause = f"The runs that a cell averages also differ in {', '.join(serial)}"
        problems.append(warn(cause, "Check that they are repeats of one experiment."))
    rows = (*rows, *extra)
    if not columns and not asked.rows and (across := _partner(members, rows)):
        rows, columns = tuple(name for name in rows if name != across), (across,)
    return Chosen(Axes(rows, columns, over), members, problems + strays)


def _checked(members: Sequence[Member], asked: Axes) -> Axes:
    known = {folded(name): name for member in members for name in member.settings}
    named = [name for names in asked for name in names]
    if unknown := [name for name in named if folded(name) not in known]:
        choices = f"The settings are {', '.join(known.values())}." * bool(known)
        remedy = f"{choices} To name the parts of the paths yourself, give a --pattern."
        raise refuse(f"No run has the setting {unknown[0]!r}", remedy.strip())
    axes = Axes(*(tuple(dict.fromkeys(known[folded(name)] for name in each)) for each in asked))
    if twice := [name for name, n in Counter(n for each in axes for n in each).items() if n > 1]:
        remedy = "Choose one of rows, columns and over for it."
        raise refuse(f"The setting {twice[0]} is given two parts in the table", remedy)
    if cohorts := [name for name in axes.over if _is_cohort(members, name)]:
        cause = f"Values are not averaged over {cohorts[0]}, as each has a difficulty of its own"
        raise refuse(cause, "Keep it as the columns: the mean rank sums them up.")
    return axes


def _without_asides(members: Sequence[Member], shown: Names) -> tuple[list[Member], list[Problem]]:
    kept, problems = list(members), []
    for name, value in ASIDES:
        rest = [member for member in kept if member.settings.get(name) != value]
        if name not in shown and 0 < len(rest) < len(kept):
            cause = (
                f"The table leaves out {count(len(kept) - len(rest), 'run')} with {name} = {value}"
            )
            problems.append(note(cause, f"To see them, add {name} to the rows."))
            kept = rest
    return kept, problems


def _within(members: Sequence[Member], columns: Names) -> tuple[list[Member], list[Problem]]:
    """Keep the members that belong in some column."""
    strays = [each for each in members if columns and each.settings.keys().isdisjoint(columns)]
    ids = {each.scored.id: each.scored.name for each in strays}
    cause = f"The table leaves out {count(len(ids), 'run')} without a {' or '.join(columns)}"
    problem = note(cause, "Runs ranks them.", found=ids.values())
    return [each for each in members if each.scored.id not in ids], [problem] * bool(ids)


def _is_cohort(members: Sequence[Member], name: str) -> bool:
    """Projects that hold the same samples, as the jobs of one benchmark do, are no cohorts."""
    if name not in COHORTS:
        return False
    samples: dict[Names, set[str]] = {}
    for member in members:
        if name in member.settings:
            samples.setdefault(values_of(member, [name]), set()).add(member.samples)
    return len(samples) > 1 and (name == COHORT or not set.intersection(*samples.values()) - {""})


def _is_repeat(members: Sequence[Member], name: str) -> bool:
    return all(is_repeat(name, each.settings[name]) for each in members if name in each.settings)


def _kinds(members: Iterable[Member], names: Sequence[str]) -> int:
    return len({values_of(member, names) for member in members})


def _telling(members: Sequence[Member], names: Sequence[str], fixed: Names) -> Names:
    """Take each setting that tells members apart which the earlier ones do not."""
    taken = fixed
    for name in names:
        if _kinds(members, (*taken, name)) > _kinds(members, taken):
            taken = (*taken, name)
    return taken[len(fixed) :]


def _still_apart(members: Sequence[Member], free: Sequence[str], axes: Axes) -> tuple[Names, Names]:
    """Return the settings that must split rows, and those that just go with the folds.

    Of the latter kind is the epoch that each fold kept, or the time when it was run.
    """
    cell = (*axes.rows, *axes.columns)
    are_told = bool(axes.over) and _kinds(members, (*cell, *axes.over)) == len(members)
    serial = tuple(_of_single_runs(members, free, cell)) if are_told else ()
    return _telling(members, [name for name in free if name not in serial], cell), serial


def _of_single_runs(members: Sequence[Member], names: Sequence[str], cell: Names) -> Iterator[str]:
    cells = _kinds(members, cell)
    return (name for name in names if _kinds(members, (*cell, name)) > max(cells, len(members) / 2))


def _partner(members: Sequence[Member], rows: Names) -> str:
    """Without cohorts, cross two settings that every run has, if that fills a grid."""
    shared = [name for name in rows if all(name in member.settings for member in members)]
    if len(shared) < 2:
        return ""
    across = partner(shared, shared[0])
    size = _kinds(members, [across]) * _kinds(members, [name for name in rows if name != across])
    return across if _kinds(members, rows) == size else ""
