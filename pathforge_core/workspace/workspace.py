"""An opened PATH: its runs now, and a way to look again."""

import threading
from collections.abc import Sequence
from pathlib import Path

from pathforge_core.model.metric import Task
from pathforge_core.model.options import Options
from pathforge_core.model.problem import refuse
from pathforge_core.model.run import Run
from pathforge_core.runtime.stamp import stamp
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.tasks.retrieval.cohort import load_annotations
from pathforge_core.tasks.retrieval.run import RetrievalRun
from pathforge_core.workspace.catalog import Catalog, scan
from pathforge_core.workspace.location import locate
from pathforge_core.workspace.pictures import Pictures


class Workspace:
    """Safe to share between threads: ``catalog`` is replaced whole, never changed."""

    def __init__(self, path: Path, options: Options | None = None) -> None:
        self.path = path.absolute()
        self.options = options or Options()
        self.location = locate(path, self.options)
        if self.options.annotations:  # Labels that were asked for and are of no use: stop at once.
            load_annotations(stamp(self.options.annotations.absolute()))
        self.pictures = Pictures(self.location, self.options)
        self.catalog = Catalog()
        self._scanning = threading.Lock()
        self.refresh()

    @property
    def name(self) -> str:
        return self.location.root.name if self.location.config else self.path.resolve().name

    def refresh(self) -> bool:
        """Look at the folder again, and say whether anything changed."""
        with self._scanning:
            before, self.catalog = self.catalog, scan(self.location, self.options, self.catalog)
            return self.catalog != before

    def runs(self, task: Task | None = None) -> list[Run]:
        return [run for run in self.catalog.runs if task in (None, run.task)]

    def retrieval_runs(self) -> list[RetrievalRun]:
        return [run for run in self.catalog.runs if isinstance(run, RetrievalRun)]

    def classifiers(self) -> list[ClassifierRun]:
        return [run for run in self.catalog.runs if isinstance(run, ClassifierRun)]

    def find(self, name: str, among: Sequence[Run] | None = None) -> Run:
        """Return the run with this id, or the only one with this path, folder name or hash."""
        runs = self.runs() if among is None else among
        matches = [
            run for run in runs if name in (run.id, run.path, run.identity.whole or run.id)
        ] or [run for run in runs if run.identity.nickname in (name, f"run_{name}")]
        if len(matches) == 1:
            return matches[0]
        cause = f"{'Several runs are' if matches else 'No run is'} called {name!r}; the ids are"
        raise refuse(cause, "Give one of them.", found=(run.id for run in matches or runs))
