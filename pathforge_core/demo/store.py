"""Creating the demo folder atomically, and caching it."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from pathforge_core.model.problem import refuse
from pathforge_core.runtime.disk import cache_folder
from pathforge_core.sources.retrieval.evaluation_file import save
from pathforge_core.sources.retrieval.recompute import default_metrics, recompute
from pathforge_core.sources.retrieval.run import RetrievalRun
from pathforge_core.workspace.workspace import Workspace

#: Part of the cached demo's folder name. Increase it whenever the demo's files change.
VERSION = 5
_LEFT_UNEVALUATED = 2


def create_demo(folder: Path) -> Path:
    """Write the demo into a new or empty folder, and return its config."""
    from pathforge_core.demo.project import write_demo

    folder = folder.absolute()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise refuse(
            "folder-not-empty",
            "This is not an empty folder",
            "Name a new or empty one.",
            file=folder,
        )
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".demo-", dir=folder.parent) as scratch:
        draft = Path(scratch, "demo")
        draft.mkdir()
        _evaluate(write_demo(draft))
        if folder.exists():  # It may be a shell's working folder, so it is filled, not replaced.
            for entry in sorted(draft.iterdir(), key=Path.is_file):
                entry.rename(folder / entry.name)
        else:
            draft.rename(folder)
    return folder / "config.yaml"


def cached_demo() -> Path:
    """Return the config of the demo in the cache folder, or in a temporary one if that fails."""
    config = cache_folder() / f"demo-{VERSION}" / "config.yaml"
    if not os.path.exists(config):
        with suppress(OSError, ValueError):  # A read-only home, or another process was quicker.
            create_demo(config.parent)
    if os.path.exists(config):
        return config
    return create_demo(Path(tempfile.mkdtemp(prefix="pathforge-demo-")))


def _evaluate(config: Path) -> None:
    """Save metrics for most runs, as in a project that is evaluated now and then."""
    catalog = Workspace(config).catalog
    runs = [run for run in catalog.runs if isinstance(run, RetrievalRun)]
    metrics = default_metrics(runs, catalog.location.config)
    for run in runs[_LEFT_UNEVALUATED:]:
        if document := recompute(run, metrics, with_document=True).document:
            save(run, document, overwrite=False)
