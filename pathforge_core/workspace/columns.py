"""The annotation columns that a view can score against or slice by."""

from collections.abc import Sequence
from contextlib import suppress

from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.run import Run
from pathforge_core.model.samples import LEVELS, SampleTable
from pathforge_core.model.text import folded, natural_key
from pathforge_core.runtime.cache import remembered
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.tasks.retrieval.run import RetrievalRun

#: Columns that are audited for site bias without being asked.
SITE_COLUMNS = ("center", "centre", "site", "hospital", "institution", "lab", "scanner")


def label_columns(runs: Sequence[Run]) -> list[str]:
    names = (name for table in sample_tables(runs) for name in table.columns)
    return [name for name in dict.fromkeys(names) if name not in LEVELS]


def slice_values(runs: Sequence[Run], label_column: str = "") -> dict[str, list[str]]:
    """Return the values of each column that splits the samples into a few groups.

    The label column is not one: within a single label nothing is a false positive, so F1 soars.
    """
    in_use = (
        {label_column}
        if label_column
        else {folded(run.context.label_column) for run in runs if isinstance(run, RetrievalRun)}
    )
    groupings = [_groupings(table) for table in sample_tables(runs)]
    groupings += [run.groupings for run in runs if isinstance(run, ClassifierRun)]
    values: dict[str, set[str]] = {}
    for grouping in groupings:
        for name, found in grouping.items():
            values.setdefault(name, set()).update(found)
    return {
        name: sorted(found, key=natural_key)
        for name, found in values.items()
        if len(found) > 1 and name not in in_use
    }


def checked_slices(
    runs: Sequence[Run], slices: Sequence[tuple[str, str]]
) -> tuple[tuple[str, str], ...]:
    """Refuse a column or value that does not exist, so that a typo cannot pass for a slice."""
    if not slices:
        return ()
    for run in runs:
        if isinstance(run, ClassifierRun):
            run.scorecard()
    known, wanted = slice_values(runs), {(folded(column), value) for column, value in slices}
    for column, value in wanted:
        if value not in known.get(column, ()):
            cause = f"There is no slice {column} = {value!r}; the choices are"
            raise refuse(cause, "Give one of them.", found=known.get(column, known))
    return tuple(sorted(wanted))


def usual_grouping(columns: Sequence[str]) -> str:
    """Suggest the column to break down or audit by: a site, if there is one."""
    return min(columns, key=lambda name: name not in SITE_COLUMNS)


def sample_tables(runs: Sequence[Run]) -> list[SampleTable]:
    """Return each distinct table once; those that cannot be read are reported elsewhere."""
    one_of_each = {
        (run.context.annotations, run.settings.get("level")): run
        for run in runs
        if isinstance(run, RetrievalRun)
    }
    tables = []
    for run in one_of_each.values():
        with suppress(InputError):
            tables.append(run.cohort().table)
    return tables


_groupings = remembered(SampleTable.groupings)
