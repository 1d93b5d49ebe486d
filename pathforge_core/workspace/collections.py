"""The kinds of results in a folder, of which the pages show one at a time."""

from typing import NamedTuple

from pathforge_core.model.run import Run
from pathforge_core.model.task import Task
from pathforge_core.tasks.all_tasks import TASKS
from pathforge_core.workspace.catalog import Catalog

#: The key of the collection of plankton seasons. Other collections use their task's name.
SEASONS = "plankton"


class Collection(NamedTuple):
    title: str
    task: Task
    runs: tuple[Run, ...]


def collections_of(catalog: Catalog) -> dict[str, Collection]:
    """Return the runs of each task, with plankton seasons separated from other classifiers."""
    collections = {}
    for task in catalog.tasks_with_results or TASKS[:1]:
        runs = tuple(run for run in catalog.runs_of(task) if not catalog.is_season(run))
        if runs or not catalog.runs:
            collections[task.name] = Collection(task.title, task, runs)
    if seasons := tuple(filter(catalog.is_season, catalog.runs)):
        collections[SEASONS] = Collection("Plankton season", seasons[0].task, seasons)
    return collections
