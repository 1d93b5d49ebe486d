"""Finding the file of a picture, never outside the folders that were given."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pathforge_core.formats.picture import Picture, read_picture
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp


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


@cached
def _picture(file: Stamped, side: int) -> Picture | None:
    return read_picture(file.path, side)
