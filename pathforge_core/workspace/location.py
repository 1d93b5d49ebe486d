"""Resolving the PATH that a user gives into the folders to search."""

import glob
import os
from contextlib import suppress
from pathlib import Path

from pathforge_core.formats import dashboard_file
from pathforge_core.formats.config import CONFIG_SUFFIXES, read_config
from pathforge_core.formats.training.plans import PLAN_FILE
from pathforge_core.formats.training.results import BENCHMARK_FILE, STUDY_FILE
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.runtime.cache import read_cached
from pathforge_core.runtime.stamp import stamp, stamp_given
from pathforge_core.sources.location import (
    CLASSIFIER_FOLDER,
    RETRIEVAL_FOLDER,
    Location,
    project_above,
    relocate,
)
from pathforge_core.sources.predictions.files import is_threshold_file
from pathforge_core.sources.retrieval.header import RESULTS_FILES
from pathforge_core.sources.trained.plans import SNAPSHOT

RUN_FILES = ("manifest.json", *RESULTS_FILES, "evaluation_metrics.json")

#: If PATH is one of these files, its folder is opened.
_FOLDER_FILES = ("project.json", BENCHMARK_FILE, STUDY_FILE, PLAN_FILE)
EXPECTED = (
    f"Expected a PathForge project (a folder with {RETRIEVAL_FOLDER}/ or {CLASSIFIER_FOLDER}/), "
    "a benchmark, study or plan, a folder of those, a PathForge config, one run folder, a table of "
    "hits, predictions, saved metrics, or a season of IFCB bins."
)


def check_paths(options: Options) -> None:
    """Raise ``InputError`` if an option names a file or a folder that does not exist."""
    for name, value in (*options, *(("slides_dir", each) for each in options.slides_dir)):
        # These two are followed while they come and go, and each run reports them.
        is_followed = name in ("thresholds", "class_names")
        if isinstance(value, Path) and not is_followed and not os.path.exists(value):
            raise refuse(
                "missing-file", "There is no such file or folder", "Check the spelling.", file=value
            )


def locate(path: Path, options: Options) -> Location:
    if not os.path.exists(path):
        raise refuse("missing-file", "There is no such file or folder", EXPECTED, file=path)
    check_paths(options)
    path = Path(os.path.abspath(path))
    path = path.parent if path.name.lower() in dashboard_file.FILE_NAMES else path
    if (
        path.is_file()
        and path.suffix.lower() in CONFIG_SUFFIXES
        and not is_threshold_file(path.name)
    ):
        return _from_config(path)
    file = stamp_given(options.config)
    base = path if path.is_dir() else path.parent
    start = base if path.name.lower() in (*RUN_FILES, *_FOLDER_FILES) else path
    return Location(
        project_above(path) or base,
        base,
        (glob.escape(str(start)),),
        file,
        read_cached(read_config, file) if file else None,
    )


def _from_config(path: Path) -> Location:
    config = read_cached(read_config, file := stamp(path))
    name, configured_root = config.experiment.project_name, config.experiment.project_root
    beside = path.parent
    # Without a project_root, PathForge writes to experiments/ in its checkout.
    moved = relocate(configured_root or "experiments", beside)
    roots = [root for root in (moved, beside, beside.parent) if root]
    for root in roots:
        project = _project_in(root, name, is_own=root != beside.parent)
        if project:
            return Location(project[0], beside, project[1], file, config)
    if plans := _execution_plans(name, beside):
        return Location(beside, beside, tuple(glob.escape(str(at)) for at in plans), file, config)
    raise refuse(
        "project-not-found",
        f"The project {name!r} is neither in the config's project_root nor beside the config",
        "Give the project folder as PATH, and this file as `config`.",
        file=path,
    )


def _project_in(root: Path, name: str, *, is_own: bool) -> tuple[Path, tuple[str, ...]] | None:
    project = glob.escape(str(root / name))
    trained = root / "training_artifacts"
    if name and glob.glob(f"{project}__*/"):  # A distributed benchmark: one project for each job.
        return root, (project, f"{project}__*/")
    if name and os.path.isdir(root / name):
        has_results = any(os.path.isdir(root / name / at) for at in (RETRIEVAL_FOLDER, "trials"))
        if os.path.isdir(trained) and not has_results:
            return root, (project, glob.escape(str(trained)))
        return root / name, (project,)
    # The PathForge manual puts the results directly in project_root.
    if is_own and any(os.path.isdir(root / part) for part in (RETRIEVAL_FOLDER, CLASSIFIER_FOLDER)):
        return root, (glob.escape(str(root)),)
    return None


def _execution_plans(name: str, beside: Path) -> list[Path]:
    """Find a project's PathForge execution plans, in a folder or its direct subfolders."""
    found = []
    for snapshot in (beside / SNAPSHOT, *sorted(beside.glob(f"*/{SNAPSHOT}"))):
        with suppress(InputError):
            config = read_cached(read_config, stamp(snapshot)) if snapshot.exists() else None
            if config and config.experiment.project_name == name:
                found.append(snapshot.parent)
    return found
