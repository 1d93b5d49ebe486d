"""The folders that an opened PATH refers to, and the layout of a PathForge project."""

import glob
import os
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

from pathforge_core.formats.config import Config
from pathforge_core.formats.dashboard_file import FILE_NAMES, DashboardFile, read_dashboard_file
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_named

RETRIEVAL_FOLDER = "eval_slide_retrieval"
CLASSIFIER_FOLDER = "eval_classification"


@dataclass(frozen=True, slots=True)
class Location:
    """Where to search. Run ids are relative to ``root``, and displayed paths to ``base``."""

    root: Path
    base: Path
    #: Glob patterns for the folders or files to search, so that a rescan finds new matches.
    patterns: tuple[str, ...]
    config_file: Stamped | None
    config: Config | None = field(compare=False)

    @property
    def is_whole_folder(self) -> bool:
        """Whether all of ``root`` is searched, rather than one file or folder in it."""
        return self.patterns == (glob.escape(str(self.root)),)

    def starts(self) -> list[Path]:
        return [Path(match) for pattern in self.patterns for match in sorted(glob.glob(pattern))]

    def configured(self, path: str) -> Path | None:
        """Find a file or folder that the config names."""
        return relocate(path, self.config_file.path.parent) if self.config_file and path else None

    def project_of(self, path: Path) -> Path:
        return project_above(path) or self.root

    def dashboard_file(self) -> tuple[DashboardFile, Path, Problem | None]:
        """Read ``dashboard.yaml`` from the opened folder, or else from its project's folder.

        Return its contents, its folder, and the problem if it could not be read.
        """
        for folder in (self.base, self.root):
            if (file := stamp_named(folder, *FILE_NAMES)).exists:
                try:
                    return _dashboard_file(file, stamp(file.path.with_suffix(".yml"))), folder, None
                except InputError as error:
                    return DashboardFile(), folder, error.problem
        return DashboardFile(), self.base, None


def project_above(path: Path) -> Path | None:
    """Return the project whose results folder holds ``path``."""
    for folder in (path, *path.parents):
        if folder.name in (RETRIEVAL_FOLDER, CLASSIFIER_FOLDER):
            return folder.parent
        if folder.name == "inference" and stamp_named(folder.parent, "project.json").exists:
            return folder.parent
    return None


def relocate(path: str, beside: Path) -> Path | None:
    """Find a path from another machine, as it is or by its longest suffix under ``beside``."""
    parts = [part for part in PureWindowsPath(path).parts if not part.endswith("\\")]
    tails = (beside.joinpath(*parts[start:]) for start in range(len(parts)))
    for candidate in (beside / os.path.expanduser(path), *tails):
        if os.path.exists(candidate):
            return Path(os.path.abspath(candidate))
    return None


@cached
def _dashboard_file(file: Stamped, yml_file: Stamped) -> DashboardFile:
    dashboard = read_dashboard_file(file.path)
    if not yml_file.exists or yml_file.path.samefile(file.path):
        return dashboard
    warning = warn(
        "two-settings-files",
        f"Only {file.path.name} is read",
        "Merge the two files.",
        file=yml_file.path,
    )
    return replace(dashboard, problems=(*dashboard.problems, warning))
