"""Finding a sample's picture and artifacts, never outside the folders that were given."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from pathforge_core.formats.picture import PICTURE_SUFFIXES, Picture, read_picture
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.cache import remembered
from pathforge_core.runtime.stamp import Stamped, stamp
from pathforge_core.workspace.location import Location

THUMBNAIL_SIDE = 176
_PATH_PARTS = 6
_SUFFIXES = (*PICTURE_SUFFIXES, ".JPG", ".PNG")


class Pictures:
    def __init__(self, location: Location, options: Options) -> None:
        self._location, self._options = location, options

    def thumbnail_folders(self, project: Path) -> list[Path]:
        if self._options.thumbnails:
            return [self._options.thumbnails.absolute()]
        return _existing([project / "thumbnails", project.parent / "thumbnails"])

    def artifact_folders(self, project: Path) -> list[Path]:
        """Return the given folder, else the config's, else ``artifacts`` in or beside the project.

        PathForge keeps one folder for each dataset, so subfolders are included.
        """
        if self._options.artifacts_dir:
            tops = [self._options.artifacts_dir.absolute()]
        else:
            datasets = self._location.config.datasets if self._location.config else []
            configured = (self._location.configured(item.artifacts_dir) for item in datasets)
            if found := _existing(filter(None, configured)):
                return found
            tops = _existing([project / "artifacts", project.parent / "artifacts"])
        return [folder for top in tops for folder in (top, *_subfolders(stamp(top)))]

    def finder(self, project: Path) -> "Finder":
        return Finder(self.thumbnail_folders(project), self.artifact_folders(project))


class Finder:
    """Looks in one project's folders."""

    def __init__(self, thumbnails: list[Path], artifacts: list[Path]) -> None:
        self.thumbnails, self.artifacts = thumbnails, artifacts

    def thumbnail(self, names: Sequence[str], side: int = THUMBNAIL_SIDE) -> Picture | None:
        """Return the first readable picture of any of these samples."""
        return first_picture((path for name in names for path in self._candidates(name)), side)

    def at_path(self, path: str, folders: list[Path]) -> Picture | None:
        """Read the picture that a table names, if it or an ending of it is inside our folders."""
        parts = PureWindowsPath(path).parts[-_PATH_PARTS:]
        endings = ["/".join(parts[start:]) for start in range(len(parts))]
        paths = files_inside([*folders, *self.thumbnails], [path, *endings])
        return first_picture(paths, THUMBNAIL_SIDE)

    def artifact(self, relative: str) -> Iterator[Path]:
        return files_inside(self.artifacts, [relative])

    def _candidates(self, name: str) -> Iterator[Path]:
        stems = dict.fromkeys([name, picture_name(name)])
        yield from files_inside(
            self.thumbnails, [stem + end for stem in stems for end in _SUFFIXES]
        )
        yield from self.artifact(f"{name}.h5")


def picture_name(sample: str) -> str:
    """Rewrite an id as PathForge does for the name of its picture."""
    return sample.strip().replace("/", "-").replace("\\", "-").replace(" ", "_")


def files_inside(folders: Sequence[Path], names: Sequence[str]) -> Iterator[Path]:
    """Yield the named files that really lie inside a folder, once ``..`` and links are followed."""
    for folder in folders:
        for name in names:
            if os.path.isfile(path := os.path.join(folder, name)):
                real = Path(path).resolve()
                if real.is_relative_to(folder.resolve()):
                    yield real


def first_picture(paths: Iterable[Path], side: int) -> Picture | None:
    for path in paths:
        with suppress(InputError):
            if picture := _picture(stamp(path), side):
                return picture
    return None


@remembered
def _picture(file: Stamped, side: int) -> Picture | None:
    return read_picture(file.path, side)


@remembered
def _subfolders(folder: Stamped) -> list[Path]:
    with suppress(OSError):
        return sorted(Path(entry) for entry in os.scandir(folder.path) if entry.is_dir())
    return []


def _existing(folders: Iterable[Path]) -> list[Path]:
    return [folder for folder in dict.fromkeys(folders) if os.path.isdir(folder)]
