"""The extension point for a tool's own folders: a source finds its results and makes runs."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pathforge_core.formats.project_files import ProjectInfo, read_project_info
from pathforge_core.model.identity import Identity, run_id
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.run import Run, ThresholdFiles
from pathforge_core.runtime.stamp import Stamped, stamp_given, stamp_named
from pathforge_core.sources.location import Location
from pathforge_core.sources.raw_files import RawFiles


@dataclass(slots=True)
class Listing:
    """The names of the files and subfolders in one folder.

    ``depth`` counts from the opened folder. Remove a name from ``folders`` to skip that
    subfolder.
    """

    path: Path
    depth: int
    files: list[str]
    folders: list[str]
    #: The requested file, if PATH is a file. The other files can then only accompany it.
    only: str = ""

    def holds(self, *names: str) -> bool:
        """Return whether a file has one of these lower-case names, in any letter case."""
        return any(file.lower() in names for file in ([self.only] if self.only else self.files))


@dataclass(slots=True)
class Search:
    """The state that all sources share during one scan of the folder."""

    location: Location
    options: Options
    #: The folders that are PathForge projects.
    projects: list[Path] = field(default_factory=list)
    #: The folders that no source claims, and the files that sources leave, for the layout to read.
    loose: list[Listing] = field(default_factory=list)
    #: Whether there is a project or a claimed folder. Most loose tables are then not predictions.
    is_organised: bool = False
    infos: dict[Path, ProjectInfo] = field(default_factory=dict)
    #: What the earlier sources in the list have found.
    runs: list[Run] = field(default_factory=list)
    #: The plankton series that can be counted. A series of one bin is not also in ``runs``.
    series: list[Run] = field(default_factory=list)
    #: The files under ``--raw-dir``. ``raw`` has those and the opened folder's raw files, by bin.
    raw_paths: list[Path] = field(default_factory=list)
    raw: dict[str, RawFiles] = field(default_factory=dict)
    #: Single files that a source has recognised as predictions, for the layout to read.
    predictions: list[Listing] = field(default_factory=list)

    def info(self, project: Path) -> ProjectInfo:
        """Return the project's ``project.json``, or defaults if that cannot be read."""
        if project not in self.infos:
            self.infos[project] = ProjectInfo()
            with suppress(InputError):
                self.infos[project] = read_project_info(stamp_named(project, "project.json").path)
        return self.infos[project]

    def identify(self, project: Path, path: Path, name: str, nickname: str) -> Identity:
        """Return the identity of the run at ``path``, whose id is the same in every scan.

        ``name`` goes into the id. ``nickname`` is shown if no setting distinguishes the run.
        """
        info, root, base = self.info(project), self.location.root, self.location.base
        origin = f"{info.project_name}\n{info.created_at}"
        shown = Path(os.path.relpath(path, base)).as_posix()
        return Identity(
            run_id(name, path.relative_to(root).as_posix(), origin), shown, base, nickname
        )

    def shown(self, folder: Path) -> str:
        """Return a folder's path from the opened folder, or its name if it is that folder."""
        path = Path(os.path.relpath(folder, self.location.base)).as_posix()
        return folder.name if path == "." else path

    def sibling(self, path: Path, name: str) -> Path:
        """Find the file that a rule names from the folder of ``path``.

        A link can hold a rule, so a name that leads out of the opened folder, or to a hidden file,
        names none.
        """
        found = Path(os.path.normpath(path.parent / name))
        parts = Path(os.path.relpath(found, self.location.root)).parts
        return path / found.name if any(part.startswith(".") for part in parts) else found

    def thresholds(self, beside: tuple[Stamped, ...] = ()) -> ThresholdFiles:
        """Combine the threshold options with the threshold files ``beside`` a run."""
        return ThresholdFiles(stamp_given(self.options.thresholds), self.options.decision, beside)


@dataclass(frozen=True, slots=True)
class Source:
    """A reader for the results of one tool. To add one, list it in ``workspace.sources.SOURCES``.

    A scan offers each folder to the sources in the order of that list, and then calls each
    source's ``find`` once. ``find`` should read little: a run loads its data when it is scored.

    Parameters
    ----------
    claims : callable (Listing) -> bool
        Whether a folder's files belong to this source. The first source to claim them gets them.
    find : callable (Search, sequence of Listing) -> iterable of Run or Problem
        Receives the claimed folders, and yields their runs and problems.
    descends : bool, default=True
        Whether the subfolders of a claimed folder are still searched.
    takes : callable (Listing) -> list of str, optional
        Names single files that belong to this source, in any folder. Later sources get the rest.
    leaves : callable (Listing) -> list of str, optional
        Names the files of a claimed folder that do not belong to this source. They are added to
        ``Search.loose``.

    Examples
    --------
    A source for a tool that marks each of its folders with ``mytool.json``, and has a ``Run``:

    >>> def find(search, listings):
    ...     return [MyRun.of(search, listing.path) for listing in listings]
    >>> MY_TOOL = Source(claims=lambda listing: listing.holds("mytool.json"), find=find)
    """

    claims: Callable[[Listing], bool]
    find: Callable[[Search, Sequence[Listing]], Iterable[Run | Problem]]
    descends: bool = True
    takes: Callable[[Listing], list[str]] = lambda _: []
    leaves: Callable[[Listing], list[str]] = lambda _: []
