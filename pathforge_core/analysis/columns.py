"""The annotation columns that a view can score against or slice by."""

from collections.abc import Sequence
from contextlib import suppress

from pathforge_core.project.classifier_run import ClassifierRun
from pathforge_core.project.memory import remembered
from pathforge_core.project.retrieval_run import RetrievalRun
from pathforge_core.project.run import Run
from pathforge_core.types.problem import InputError
from pathforge_core.types.samples import LEVELS, SampleTable
from pathforge_core.types.text import natural_key


def label_columns(runs: Sequence[Run]) -> list[str]:
    names = (name for table in sample_tables(runs) for name in table.columns)
    return [name for name in dict.fromkeys(names) if name not in LEVELS]


def slice_values(runs: Sequence[Run]) -> dict[str, list[str]]:
    """Return the values of each column that splits the samples into a few groups."""
    groupings = [_groupings(table) for table in sample_tables(runs)]
    groupings += [run.groupings for run in runs if isinstance(run, ClassifierRun)]
    values: dict[str, set[str]] = {}
    for grouping in groupings:
        for name, found in grouping.items():
            values.setdefault(name, set()).update(found)
    return {
        name: sorted(found, key=natural_key) for name, found in values.items() if len(found) > 1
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


_groupings = remembered(SampleTable.groupings)
