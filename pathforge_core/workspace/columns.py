"""The annotation columns that can serve as true labels or define subgroups."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.run import Run, SharedTable, summary_of
from pathforge_core.model.samples import LEVELS, SITE_COLUMNS, SampleTable
from pathforge_core.model.scope import WHOLE, Pairs, Scope
from pathforge_core.model.text import as_number, natural_key, normalize_name
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.executors import BlockingExecutor, Executor

#: Up to this many numbers in a column may be codes, as of a grade or a site.
_MOST_CODES = 12


class Groupings(NamedTuple):
    """The values of each column that splits the samples into a few groups."""

    values: dict[str, list[str]]
    #: False while runs that have columns of their own are still being read.
    is_complete: bool

    def usual(self) -> str:
        """Return the default column for subgroups and audits, preferring a site column."""
        return min(self.values, key=lambda name: name not in SITE_COLUMNS)


def label_columns(runs: Sequence[Run]) -> list[str]:
    names = (name for table in sample_tables(runs) for name in table.columns)
    return [name for name in dict.fromkeys(names) if name not in LEVELS]


def groupings(
    runs: Sequence[Run], label_column: str = "", executor: Executor | None = None
) -> Groupings:
    """Return the columns that can define subgroups, with their values.

    The label column is excluded: a subgroup with one true label has no false positives, which
    inflates F1.
    """
    unshared = [(run.without_path_settings, WHOLE) for run in runs if not run.annotations()]
    summaries = (executor or BlockingExecutor()).each(summary_of, unshared)
    per_table: list[Mapping[str, list[str]]] = [
        summary.groupings for summary in summaries if summary
    ]
    per_table += map(_groupings, _shared_tables(runs))
    values: dict[str, set[str]] = {}
    for name, column_values in (item for each in per_table for item in each.items()):
        values.setdefault(name, set()).update(column_values)
    in_use = set(map(normalize_name, {run.label_column(Scope(label_column)) for run in runs}))
    usable = (name for name in values if len(values[name]) > 1 and name not in in_use)
    return Groupings(
        {name: sorted(values[name], key=natural_key) for name in usable}, all(summaries)
    )


def are_measurements(values: Sequence[str]) -> bool:
    """A value of age or purity is no subgroup. The table's Subgroups tab cuts those into bands."""
    return len(values) > _MOST_CODES and all(map(as_number, values))


def checked_slices(runs: Sequence[Run], slices: Sequence[tuple[str, str]]) -> Pairs:
    """Validate the subgroup filters, so that a misspelled column or value raises an error."""
    wanted = {(normalize_name(column), value) for column, value in slices}
    known = groupings(runs).values if wanted else {}
    for column, value in wanted:
        if value not in known.get(column, ()):
            cause = f"There is no subgroup {column} = {value!r}"
            if not known:
                raise refuse(
                    "unknown-subgroup",
                    cause,
                    "No column splits these samples into a few subgroups.",
                )
            cause += "; the choices are"
            raise refuse(
                "unknown-subgroup", cause, "Give one of them.", found=known.get(column, known)
            )
    return tuple(sorted(wanted))


def sample_tables(runs: Sequence[Run]) -> list[SampleTable]:
    """Return each distinct annotation table.

    Unreadable ones are skipped, and reported elsewhere.
    """
    tables = []
    for shared in _shared_tables(runs):
        with suppress(InputError):
            tables.append(shared.table())
    return tables


def _shared_tables(runs: Sequence[Run]) -> list[SharedTable]:
    return list(filter(None, dict.fromkeys(run.annotations() for run in runs)))


@cached
def _groupings(shared: SharedTable) -> dict[str, list[str]]:
    with suppress(InputError):
        return shared.table().groupings()
    return {}
