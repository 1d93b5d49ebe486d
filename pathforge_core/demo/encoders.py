"""Three small tile encoders that need no weights.

Each turns an RGB picture into per-pixel or per-block maps and averages them over ``CELL``-pixel
squares, giving (rows, columns, features). A larger tile is the mean of its cells, so one pass
serves every tiling.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.float32]

CELL = 24


def colour_moments(picture: NDArray[np.uint8]) -> Features:
    """Describe mean colour, hue and contrast. The hue reveals the centre's stain."""
    red, green, blue = (picture[..., channel].astype(np.float32) for channel in range(3))
    r, g, b = (_cells(channel) for channel in (red, green, blue))
    contrast = np.sqrt(np.maximum(_cells(green**2) - g**2, 0))
    return np.stack([r, g, b, r - g, b - r, contrast], axis=-1)


def edge_texture(picture: NDArray[np.uint8]) -> Features:
    """Describe how strong and how aligned edges are at three scales, without colour."""
    grey = _grey(picture)
    maps = []
    for shrink in (1, 2, 2):
        grey = pool(grey, shrink)
        cell = CELL * len(grey) // len(picture)
        dx = np.diff(grey, axis=1, append=grey[:, -1:])
        dy = np.diff(grey, axis=0, append=grey[-1:])
        xx, yy, xy = pool(dx * dx, cell), pool(dy * dy, cell), pool(dx * dy, cell)
        maps += [np.sqrt(xx + yy), pool(abs(dx) + abs(dy), cell)]
    alignment = np.hypot(xx - yy, 2 * xy) / (xx + yy + 1e-4)
    return np.stack([*maps, alignment], axis=-1)


def density_bands(picture: NDArray[np.uint8]) -> Features:
    """Describe the shares of lumen, ground and nuclei, and how finely each is divided."""
    grey = _grey(picture)
    maps = []
    for level in (0.85, 0.62, 0.45, 0.3):
        darker = grey < level
        borders = (darker ^ np.roll(darker, 1, axis=0)) | (darker ^ np.roll(darker, 1, axis=1))
        maps += [_cells(darker.astype(np.float32)), _cells(borders.astype(np.float32))]
    return np.sqrt(np.stack(maps, axis=-1))


ENCODERS: dict[str, Callable[[NDArray[np.uint8]], Features]] = {
    "colour_moments": colour_moments,
    "edge_texture": edge_texture,
    "density_bands": density_bands,
}


def pool(values: Features, block: int) -> Features:
    """Average over squares of ``block`` entries along the first two axes."""
    if block == 1:
        return values
    rows = np.add.reduce(values.reshape(-1, block, *values.shape[1:]), axis=1)
    if block == 2:
        # Several times faster than summing along so short an axis.
        return (rows[:, ::2] + rows[:, 1::2]) / 4
    return rows.reshape(len(rows), -1, block, *values.shape[2:]).sum(axis=2) / block**2


def _cells(values: Features) -> Features:
    return pool(values, CELL)


def _grey(picture: NDArray[np.uint8]) -> Features:
    """Return the green channel, which both stains absorb and the centres' tints barely touch."""
    return np.divide(picture[..., 1], 255, dtype=np.float32)
