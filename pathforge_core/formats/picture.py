"""Pictures, shrunk and saved again so that nothing but their pixels reaches a browser."""

import base64
import io
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pathforge_core.formats import limits
from pathforge_core.formats.artifacts import read_overview, read_thumbnail
from pathforge_core.formats.files import reading

if TYPE_CHECKING:
    from PIL import Image

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp")
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP")


class Box(NamedTuple):
    """A part of a picture, in shares of its width and height."""

    left: float = 0
    top: float = 0
    width: float = 1
    height: float = 1

    def in_pixels(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        """Return the left and top edges, the width and the height, which are at least 1."""
        left, top, width, height = (round(x * y) for x, y in zip(self, size * 2, strict=True))
        return left, top, max(1, width), max(1, height)


WHOLE_PICTURE = Box()


@dataclass(frozen=True, slots=True)
class Picture:
    #: A JPEG or, for a particle, a PNG.
    data: bytes
    #: The width and the height of the whole, before it was cropped or shrunk.
    size: tuple[int, int]
    #: For a slide file: the width of one of those pixels, and how much smaller each level is.
    microns_per_pixel: float | None = None
    downsamples: tuple[float, ...] = ()

    @property
    def nbytes(self) -> int:
        return len(self.data)

    @property
    def media_type(self) -> str:
        return "image/png" if self.data.startswith(b"\x89PNG") else "image/jpeg"

    @property
    def address(self) -> str:
        """The picture as a data URL."""
        return f"data:{self.media_type};base64,{base64.b64encode(self.data).decode()}"


def read_picture(
    path: Path, side: int, box: Box = WHOLE_PICTURE, *, is_overview: bool = False
) -> Picture | None:
    """Read a picture file, or a slide's artifact: its thumbnail, or else its overview of tiles.

    ``side`` is the most pixels that the longer side may have. An artifact may have no picture.
    """
    from PIL import Image

    in_artifact = path.suffix == ".h5"
    with reading(path, sys.maxsize if in_artifact else limits.PICTURE_BYTES):
        read = read_overview if is_overview else read_thumbnail if in_artifact else Path.read_bytes
        if (data := read(path)) is None:
            return None
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            limits.at_most(limits.PICTURE_PIXELS, image.width * image.height, "pixels")
            left, top, width, height = box.in_pixels(size := image.size)
            is_whole = box == WHOLE_PICTURE  # A whole JPEG is decoded faster at a smaller size.
            part = image if is_whole else image.crop((left, top, left + width, top + height))
            part.thumbnail((side, side))
            return Picture(as_jpeg(on_white(part)), size)


def shrunk(picture: Picture, side: int) -> Picture:
    """Return a picture with at most ``side`` pixels on its longer side."""
    from PIL import Image

    with Image.open(io.BytesIO(picture.data)) as image:
        if max(image.size) <= side:
            return picture
        image.thumbnail((side, side))
        return replace(picture, data=min(picture.data, as_jpeg(on_white(image), 72), key=len))


def on_white(image: "Image.Image") -> "Image.Image":
    """Fill in transparent pixels, and leave all metadata behind."""
    from PIL import Image

    pixels, filled = image.convert("RGBA"), Image.new("RGB", image.size, "white")
    filled.paste(pixels, mask=pixels)
    return filled


def as_jpeg(image: "Image.Image", quality: int = 82) -> bytes:
    image.save(jpeg := io.BytesIO(), "JPEG", quality=quality)
    return jpeg.getvalue()
