"""Finding the pictures of a run's samples."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from pathforge_core.formats.labels import key_of, last_name, pictures_in
from pathforge_core.formats.picture import PICTURE_SUFFIXES, Box, Picture
from pathforge_core.formats.picture_files import PictureFile, files_inside, picture_name
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError, Problem, note
from pathforge_core.model.run import Run
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp
from pathforge_core.sources.location import Location
from pathforge_core.sources.raw_files import RawFiles, particle_png
from pathforge_core.sources.retrieval.artifacts import SelectedTiles, selected_tiles
from pathforge_core.sources.retrieval.run import RetrievalRun
from pathforge_core.workspace.slide_files import slide_file

#: The longer side in pixels of a picture in the gallery, and of an enlarged one.
SMALL_SIDE, LARGE_SIDE = 320, 1000
NO_PICTURE = note(
    "no-picture",
    "No picture was found",
    "Give `slides_dir` the folder of the slide files, or `thumbnails` a folder of pictures that "
    "are named after the ids. Particles need their .roi files (`raw_dir`).",
)
_PATH_PARTS = 6
_SUFFIXES = (*PICTURE_SUFFIXES, ".JPG", ".PNG")


class Enlargement(NamedTuple):
    """The finest picture of a sample, and the tiles that the run selected on it."""

    picture: Picture
    #: None for a particle, which has no file of its own.
    file: PictureFile | None = None
    tiles: Sequence[Box] = ()
    #: Why the slide file was not used, if there is one.
    remark: str = ""


@dataclass(frozen=True, eq=False)
class Pictures:
    """The pictures of one run's samples: thumbnails, else slide files, else tile overviews."""

    run: Run
    location: Location
    options: Options
    raw: Mapping[str, RawFiles]

    def small(self, sample: str, side: int = SMALL_SIDE) -> Picture:
        """Raise ``InputError`` with the reason if a sample has no picture that can be read."""
        return self._particle(sample) or self._first(self.files(sample), side)[0]

    def enlarged(self, sample: str) -> Enlargement:
        """Prefer the slide file, and then a picture on which the selected tiles can be placed."""
        if particle := self._particle(sample):
            return Enlargement(particle)
        files = list(self.files(sample))
        selected = {file: self._selected_tiles(row) for file, row in files if row}
        files.sort(key=lambda each: (each[0].kind != "slide", not selected.get(each[0])))
        picture, file = self._first(files, LARGE_SIDE)
        tiles = selected.get(file)
        remark = ""
        try:
            self._first(files[:1], LARGE_SIDE)
        except InputError as error:
            remark = str(error) if files[0][0].kind == "slide" else ""
        return Enlargement(picture, file, tiles.on(picture) if tiles else (), remark)

    def part(self, sample: str, side: int, box: Box) -> Picture:
        """Return a part of the ``enlarged`` picture, as finely as its file allows."""
        whole, file, *_ = self.enlarged(sample)
        try:
            return (file and file.read(side, box)) or whole
        except InputError as error:
            raise InputError(_without_path(error.problem)) from None

    def has_slide_file(self, sample: str) -> bool:
        return any(file.kind == "slide" for file, _ in self.files(sample))

    def has_any(self, samples: Iterable[str]) -> bool:
        """Return whether any of some samples has a picture, without opening a slide file."""
        for sample in samples:
            with suppress(InputError):
                return bool(self.has_slide_file(sample) or self.small(sample))
        return False

    def files(self, sample: str) -> Iterator[tuple[PictureFile, Mapping[str, str] | None]]:
        """Yield the candidates in order, with their slide's annotations if they are to scale."""
        run, rows = self.run, self.run.slide_rows(sample)
        if path := run.picture_path(sample):  # Only look inside the known folders.
            parts = PureWindowsPath(path).parts[-_PATH_PARTS:]
            tails = ["/".join(parts[start:]) for start in range(len(parts))]
            near = [run.files[0].path.parent, run.project, *self._thumbnail_folders]
            yield from ((PictureFile(each), None) for each in files_inside(near, [path, *tails]))
        for name in dict.fromkeys([run.label_key(sample), sample, *(row["slide"] for row in rows)]):
            yield from ((PictureFile(each), None) for each in self._thumbnails(name))
        artifacts = [
            (each, row)
            for row in rows
            for each in files_inside(self.artifact_folders, [f"{row['slide']}.h5"])
        ]
        yield from ((PictureFile(each, "thumbnail"), row) for each, row in artifacts)
        for row in rows:
            if slide := slide_file(row, self._slide_folders(row.get("dataset")), run.project):
                yield PictureFile(slide, "slide"), row
        yield from ((PictureFile(each, "overview"), None) for each, _ in artifacts)

    @cached_property
    def artifact_folders(self) -> list[Path]:
        """The given folder, else the config's, else ``artifacts`` in or beside the project.

        PathForge keeps one folder for each dataset, so subfolders are included.
        """
        if self.options.artifacts_dir:
            return _with_subfolders(self.options.artifacts_dir.absolute())
        datasets = self.location.config.datasets if self.location.config else []
        configured = (self.location.configured(item.artifacts_dir) for item in datasets)
        beside = (each for root in self._beside("artifacts") for each in _with_subfolders(root))
        return _existing(filter(None, configured)) or list(beside)

    def _particle(self, sample: str) -> Picture | None:
        png = particle_png(self.raw, self.run.label_key(sample))
        return Picture(png, (0, 0)) if png else None

    def _first(
        self, files: Iterable[tuple[PictureFile, object]], side: int
    ) -> tuple[Picture, PictureFile]:
        problem = NO_PICTURE
        for file, _ in files:
            try:
                if picture := file.read(side):
                    return picture, file
            except InputError as error:
                problem = _without_path(error.problem)
        raise InputError(problem)

    def _selected_tiles(self, row: Mapping[str, str]) -> SelectedTiles | None:
        with suppress(InputError):
            if isinstance(self.run, RetrievalRun):
                return selected_tiles(self.run, row, self.artifact_folders)
        return None

    def _thumbnails(self, name: str) -> Iterator[Path]:
        names = [
            stem + end for stem in dict.fromkeys([name, picture_name(name)]) for end in _SUFFIXES
        ]
        yield from files_inside(self._thumbnail_folders, names)
        for folder, index in self._indexes:
            yield from files_inside([folder], index.get(last_name(key_of(name)), ()))

    @cached_property
    def _indexes(self) -> list[tuple[Path, dict[str, list[str]]]]:
        given = self.options.annotations
        roots = [
            *self._thumbnail_folders,
            *([given.absolute()] if given and given.is_dir() else []),
        ]
        return [(each, _by_key(stamp(each))) for root in roots for each in _with_subfolders(root)]

    @cached_property
    def _thumbnail_folders(self) -> list[Path]:
        given = self.options.thumbnails
        return [given.absolute()] if given else self._beside("thumbnails")

    def _slide_folders(self, dataset: str | None) -> list[Path]:
        """Return the given folders, or else the config's: that of a dataset, if it is known."""
        datasets = self.location.config.datasets if self.location.config else []
        own = (
            self.location.configured(x.slides_dir) for x in datasets if dataset in (None, x.name)
        )
        return [each.absolute() for each in self.options.slides_dir] or list(filter(None, own))

    def _beside(self, name: str) -> list[Path]:
        return _existing([self.run.project / name, self.run.project.parent / name])


def _without_path(problem: Problem) -> Problem:
    """A slide's path can hold a patient's name too."""
    return replace(problem, file="", detail="")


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
