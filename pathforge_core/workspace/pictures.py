"""Where a run's pictures and artifacts are."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from pathforge_core.formats.labels import key_of, last_name, pictures_in
from pathforge_core.formats.picture import PICTURE_SUFFIXES
from pathforge_core.formats.picture_files import files_inside, first_picture, picture_name
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError
from pathforge_core.model.run import Run
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp
from pathforge_core.sources.location import Location
from pathforge_core.sources.raw_files import RawFiles, particle_png

_PATH_PARTS = 6
_SUFFIXES = (*PICTURE_SUFFIXES, ".JPG", ".PNG")


class Pictures(NamedTuple):
    location: Location
    options: Options
    raw: Mapping[str, RawFiles]

    def finder(self, run: Run, longest_side: int) -> Callable[[str], bytes | None]:
        """Return a function from a sample id to its picture: a JPEG, or a particle's PNG."""
        folders, artifacts = self.thumbnail_folders(run.project), self.artifact_folders(run.project)
        given = self.options.annotations
        roots = [*folders, *([given.absolute()] if given and given.is_dir() else [])]

        @cache
        def indexes() -> list[tuple[Path, dict[str, list[str]]]]:
            inside = (each for root in roots for each in _with_subfolders(root))
            return [(folder, _by_key(stamp(folder))) for folder in inside]

        def candidates(sample: str) -> Iterator[Path]:
            if path := run.picture_path(sample):  # Only look inside the known folders.
                parts = PureWindowsPath(path).parts[-_PATH_PARTS:]
                tails = ["/".join(parts[start:]) for start in range(len(parts))]
                near = [run.files[0].path.parent, run.project, *folders]
                yield from files_inside(near, [path, *tails])
            for name in run.picture_names(sample):
                stems = dict.fromkeys([name, picture_name(name)])
                yield from files_inside(
                    folders, [stem + end for stem in stems for end in _SUFFIXES]
                )
                for folder, index in indexes():
                    yield from files_inside([folder], index.get(last_name(key_of(name)), ()))
                yield from files_inside(artifacts, [f"{name}.h5"])

        def jpeg(sample: str) -> bytes | None:
            if png := particle_png(self.raw, run.label_key(sample)):
                return png
            picture = first_picture(candidates(sample), longest_side)
            return picture.jpeg if picture else None

        return jpeg

    def thumbnail_folders(self, project: Path) -> list[Path]:
        if self.options.thumbnails:
            return [self.options.thumbnails.absolute()]
        return _existing([project / "thumbnails", project.parent / "thumbnails"])

    def artifact_folders(self, project: Path) -> list[Path]:
        """Return the given folder, else the config's, else ``artifacts`` in or beside the project.

        PathForge keeps one folder for each dataset, so subfolders are included.
        """
        if self.options.artifacts_dir:
            roots = [self.options.artifacts_dir.absolute()]
        else:
            datasets = self.location.config.datasets if self.location.config else []
            configured = (self.location.configured(item.artifacts_dir) for item in datasets)
            if found := _existing(filter(None, configured)):
                return found
            roots = _existing([project / "artifacts", project.parent / "artifacts"])
        folders = []
        for root in roots:
            folders += _with_subfolders(root)
        return folders


@cached
def _subfolders(folder: Stamped) -> list[Path]:
    return sorted(Path(entry) for entry in os.scandir(folder.path) if entry.is_dir())


def _with_subfolders(root: Path) -> list[Path]:
    with suppress(OSError):
        return [root, *_subfolders(stamp(root))]
    return [root]


@cached
def _by_key(folder: Stamped) -> dict[str, list[str]]:
    with suppress(InputError):
        return {key_of(name): [name] for name in pictures_in(folder.path)}
    return {}


def _existing(folders: Iterable[Path]) -> list[Path]:
    return [folder for folder in dict.fromkeys(folders) if os.path.isdir(folder)]
