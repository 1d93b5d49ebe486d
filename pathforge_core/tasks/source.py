"""A source finds one kind of result in a folder tree, and makes runs of it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pathforge_core.formats.path_pattern import PathPattern
from pathforge_core.formats.project_files import ProjectInfo, read_project_info
from pathforge_core.model.identity import Identity, run_id
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.run import Run, ThresholdFiles
from pathforge_core.model.run_summary import RunSummary
from pathforge_core.runtime.stamp import Stamped, stamp_given, stamp_named
from pathforge_core.tasks.location import Location
from pathforge_core.tasks.raw_files import RawFiles


@dataclass(slots=True)
class Listing:
    """A folder's entries by name. Remove names from ``folders`` to keep the walk out of them."""

    path: Path
    depth: int
    files: list[str]
    folders: list[str]
    #: The one file that was asked for, if PATH is a file. The others only go with it.
    only: str = ""

    def holds(self, *names: str) -> bool:
        """Say whether a file has one of these lower-case names, in any letter case."""
        return any(file.lower() in names for file in ([self.only] if self.only else self.files))


@dataclass(slots=True)
class Search:
    """What all sources share during one look at the folder."""

    location: Location
    options: Options
    pattern: PathPattern | None
    #: The folders that are PathForge projects.
    projects: list[Path] = field(default_factory=list)
    #: The folders that no source claims, and what the sources leave of the others.
    loose: list[Listing] = field(default_factory=list)
    #: Whether there is a project or a claimed folder, so that most tables are no predictions.
    is_organised: bool = False
    infos: dict[Path, ProjectInfo] = field(default_factory=dict)
    #: What the earlier sources in the list have found.
    runs: list[Run] = field(default_factory=list)
    #: The runs that can be counted. One of a single bin is not among ``runs``.
    series: list[Run] = field(default_factory=list)
    #: The files under ``--raw-dir``; and those and the folder's own, by bin.
    raw_paths: list[Path] = field(default_factory=list)
    raw: dict[str, RawFiles] = field(default_factory=dict)

    def info(self, project: Path) -> ProjectInfo:
        if project not in self.infos:
            self.infos[project] = ProjectInfo()
            with suppress(InputError):
                self.infos[project] = read_project_info(stamp_named(project, "project.json").path)
        return self.infos[project]

    def identify(self, project: Path, path: Path, name: str, nickname: str) -> Identity:
        info, root, base = self.info(project), self.location.root, self.location.base
        origin = f"{info.project_name}\n{info.created_at}"
        shown = Path(os.path.relpath(path, base)).as_posix()
        return Identity(
            run_id(name, path.relative_to(root).as_posix(), origin), shown, base, nickname
        )

    def shown(self, folder: Path) -> str:
        """Name a folder by its path from the opened one, or if it is that, by its own name."""
        path = Path(os.path.relpath(folder, self.location.base)).as_posix()
        return folder.name if path == "." else path

    def thresholds(self, beside: tuple[Stamped, ...] = ()) -> ThresholdFiles:
        return ThresholdFiles(stamp_given(self.options.thresholds), self.options.decision, beside)


#: Finds what is wrong with a project as a whole: from all its runs, the files that ``find`` named,
#: and the scorecards of the runs in view.
Audit = Callable[
    [Location, Sequence[Run], Sequence[Stamped], Mapping[Run, RunSummary]], Iterable[Problem]
]


@dataclass(frozen=True, slots=True)
class Source:
    #: Whether a folder's files are this source's. The first source in the list to say so has them.
    claims: Callable[[Listing], bool]
    #: Yields runs, problems, and any file outside a run that ``audit`` will read.
    find: Callable[[Search, Sequence[Listing]], Iterable[Run | Problem | Stamped]]
    #: Whether the folders inside a claimed one are still searched.
    descends: bool = True
    audit: Audit = lambda *_: ()
    #: Names single files that are this source's, wherever they lie. Later sources get the rest.
    takes: Callable[[Listing], list[str]] = lambda _: []
    #: Names the files of a claimed folder that are not this source's. They count as loose files.
    leaves: Callable[[Listing], list[str]] = lambda _: []
