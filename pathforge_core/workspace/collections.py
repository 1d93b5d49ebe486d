"""The kinds of results in a folder, of which the pages show one at a time."""

from typing import NamedTuple

from pathforge_core.model.run import Run
from pathforge_core.model.task import Task
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.sources import TASKS

#: The name of the collection of plankton seasons. Any other is named after its task.
SEASONS = "plankton"


class Collection(NamedTuple):
    title: str
    task: Task
    runs: tuple[Run, ...]


def collections_of(catalog: Catalog) -> dict[str, Collection]:
    """Return each task's runs by name, with plankton seasons apart from other classifiers."""
    found = {}
    for task in catalog.tasks or TASKS[:1]:
        own = tuple(run for run in catalog.runs_of(task) if not catalog.is_season(run))
        if own or not catalog.runs:
            found[task.name] = Collection(task.title, task, own)
    if seasons := tuple(filter(catalog.is_season, catalog.runs)):
        found[SEASONS] = Collection("Plankton season", seasons[0].task, seasons)
    return found
