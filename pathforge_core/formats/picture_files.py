"""Finding the file of a picture, never outside the folders that were given."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pathforge_core.formats.picture import WHOLE_PICTURE, Box, Picture, read_picture
from pathforge_core.formats.slides import read_slide
from pathforge_core.runtime.cache import cached, stored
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


#: A picture file, the thumbnail in an artifact, a whole-slide file, or an artifact's tile grid.
PictureKind = Literal["picture", "thumbnail", "slide", "overview"]


class PictureFile(NamedTuple):
    path: Path
    kind: PictureKind = "picture"

    def read(self, side: int, box: Box = WHOLE_PICTURE) -> Picture | None:
        """Return None for an artifact without this picture, or raise ``InputError``."""
        if self.kind != "slide":
            return _picture(stamp(self.path), side, box, self.kind == "overview")
        if box == WHOLE_PICTURE:
            return _whole_slide(stamp(self.path), side)
        return read_slide(self.path, side, box)


@cached
def _picture(file: Stamped, side: int, box: Box, is_overview: bool) -> Picture | None:
    return read_picture(file.path, side, box, is_overview=is_overview)


@stored
def _whole_slide(file: Stamped, side: int) -> Picture:
    return read_slide(file.path, side)
