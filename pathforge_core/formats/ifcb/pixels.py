"""``.roi``: the particles' pictures, one byte a pixel, back to back."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pathforge_core.formats import limits
from pathforge_core.formats.files import reading
from pathforge_core.formats.ifcb.adc import Adc
from pathforge_core.formats.ifcb.names import is_old
from pathforge_core.model.problem import refuse

Pixels = NDArray[np.uint8]

#: Two pictures of one trigger are one particle if they overlap by more than this, both ways.
_OVERLAP = 2


def read_particle(path: Path, adc: Adc, roi: int) -> Pixels:
    """Return a particle's image, of shape (height, width), stitching old-schema split images."""
    with reading(path, limits.ARRAY_BYTES):
        if not 0 < roi <= len(adc.starts) or (adc.boxes[roi - 1, 2:] <= 0).any():
            raise refuse("no-picture", "The bin has no picture of that number", "Check the id.")
        lines = (
            [roi - 1, roi] if is_old(path.name) and _continues_in_next(adc, roi - 1) else [roi - 1]
        )
        corners, sizes = adc.boxes[lines, :2], adc.boxes[lines, 2:]
        corners = corners - corners.min(axis=0)
        width, height = (corners + sizes).max(axis=0).tolist()
        limits.at_most(limits.PICTURE_PIXELS, width * height, "pixels")
        image, is_gap = np.zeros((height, width), np.uint8), np.ones((height, width), bool)
        for line, (x, y), (w, h) in zip(lines, corners, sizes, strict=True):
            pixels = np.fromfile(path, np.uint8, w * h, offset=adc.starts[line])
            if len(pixels) < w * h:
                raise refuse("cut-short", "The file is cut off", "Copy it again.")
            image[y : y + h, x : x + w], is_gap[y : y + h, x : x + w] = pixels.reshape(h, w), False
    return _filled(image, is_gap) if is_gap.any() else image


def _continues_in_next(adc: Adc, line: int) -> bool:
    if line + 1 == len(adc.starts) or adc.triggers[line] != adc.triggers[line + 1]:
        return False
    corners, sizes = adc.boxes[line : line + 2, :2], adc.boxes[line : line + 2, 2:]
    return bool(((corners + sizes).min(axis=0) - corners.max(axis=0) > _OVERLAP).all())


def _filled(image: Pixels, is_gap: NDArray[np.bool_]) -> Pixels:
    """As in pyifcb, gaps get the mean of the pixels that border on them."""
    from scipy.ndimage import binary_dilation

    image[is_gap] = round(image[binary_dilation(is_gap) & ~is_gap].mean())
    return image
