"""Pictures, shrunk and saved again so that nothing but their pixels reaches a browser."""

import io
import sys
from dataclasses import dataclass
from pathlib import Path

from pathforge_core.formats import limits
from pathforge_core.formats.artifacts import read_thumbnail
from pathforge_core.formats.files import reading

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp")
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP")


@dataclass(frozen=True, slots=True)
class Picture:
    jpeg: bytes
    #: Width and height before shrinking.
    size: tuple[int, int]

    @property
    def nbytes(self) -> int:
        return len(self.jpeg)


def read_picture(path: Path, longest_side: int) -> Picture | None:
    """Read a picture file, or the thumbnail in a slide's artifact if it has one."""
    from PIL import Image

    in_artifact = path.suffix == ".h5"
    with reading(path, sys.maxsize if in_artifact else limits.PICTURE_BYTES):
        data = read_thumbnail(path) if in_artifact else path.read_bytes()
        if data is None:
            return None
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            size = image.size
            limits.at_most(limits.PICTURE_PIXELS, image.width * image.height, "pixels")
            image.thumbnail((longest_side, longest_side))
            pixels = image.convert("RGBA")
        on_white = Image.new("RGB", pixels.size, "white")
        on_white.paste(pixels, mask=pixels)
        on_white.save(jpeg := io.BytesIO(), "JPEG", quality=82)
        return Picture(jpeg.getvalue(), size)
