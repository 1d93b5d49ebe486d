"""An opened PATH, with its current runs and a way to rescan it."""

import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError
from pathforge_core.model.run import Run
from pathforge_core.runtime.stamp import stamp_given
from pathforge_core.sources.location import Location
from pathforge_core.sources.predictions.joining import LabelSource
from pathforge_core.tasks.all_tasks import PREDICTION_TASKS
from pathforge_core.tasks.retrieval.cohort import load_annotations
from pathforge_core.workspace.catalog import Catalog, find
from pathforge_core.workspace.location import locate
from pathforge_core.workspace.scan import scan


class Workspace:
    """The current catalog of a PATH. It is thread-safe: ``catalog`` is replaced, never mutated."""

    def __init__(self, path: Path, options: Options | None = None) -> None:
        self.path = path.absolute()
        self.options = options or Options()
        location = locate(path, self.options)
        self.catalog = self._scan(location)
        if annotations := stamp_given(self.catalog.options.annotations):
            # Fail at once if annotations were given but cannot be used.
            if set(PREDICTION_TASKS) & set(self.catalog.tasks) and (
                labels := LabelSource.of(self.catalog.options)
            ):
                labels.load()
            else:
                load_annotations(annotations)
        self._scanning = threading.Lock()

    def refresh(self) -> bool:
        """Rescan the folder and the config, and return whether anything changed."""
        with self._scanning:
            before = self.catalog
            try:
                now = self._scan(locate(self.path, self.options))
            except InputError as error:  # Such as a config that is half edited.
                now = before
                with suppress(InputError):
                    now = self._scan(before.location)
                problem = error.problem.placed(before.location.base)
                now = replace(
                    now, scan_problems=tuple(dict.fromkeys((problem, *now.scan_problems)))
                )
            if now != before:
                # Reuse the objects of unchanged runs, because the cache compares those fastest.
                known = dict(zip(before.found, before.found, strict=True))
                self.catalog = replace(now, found=tuple(known.get(run, run) for run in now.found))
            return self.catalog is not before

    def find(self, name: str) -> Run:
        return find(name, self.catalog.runs)

    def _scan(self, location: Location) -> Catalog:
        name = location.root.name if location.config else self.path.resolve().name
        return scan(name, location, self.options)
