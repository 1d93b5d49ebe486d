"""The annotation columns that a view can score against or slice by."""

from collections.abc import Sequence
from contextlib import suppress

from pathforge_core.project.retrieval_run import RetrievalRun
from pathforge_core.project.run import Run
from pathforge_core.types.problem import InputError
from pathforge_core.types.samples import LEVELS, SampleTable
from pathforge_core.types.text import natural_key

#: A column with more values than this names samples rather than groups of them.
_MOST_SLICES = 60


def label_columns(runs: Sequence[Run]) -> list[str]:
    names = (name for table in sample_tables(runs) for name in table.columns)
    return [name for name in dict.fromkeys(names) if name not in LEVELS]


def slice_values(runs: Sequence[Run]) -> dict[str, list[str]]:
    """Return the values of each column that splits the samples into a few groups."""
    values: dict[str, set[str]] = {}
    for table in sample_tables(runs):
        for name in table.columns:
            if name not in LEVELS:
                values.setdefault(name, set()).update(
                    table.categories(name).names[: _MOST_SLICES + 1]
                )
    return {
        name: sorted(found, key=natural_key)
        for name, found in values.items()
        if 1 < len(found) <= _MOST_SLICES
    }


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
