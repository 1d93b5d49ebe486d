"""Draw H&E-like pictures.

Shapes are drawn as densities of the two stains and only then turned into colour, by the
Beer-Lambert law. A centre's tint therefore changes the colours and leaves the shapes alone.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from pathforge_core.demo.tissue import Tissue

Tint = tuple[float, float, float]
"""Factors on the optical density of red, green and blue."""

# Pillow does not antialias shapes, so they are drawn this much larger and shrunk.
_ZOOM = 2
# Optical density of (haematoxylin, eosin) in red, green and blue.
_ABSORPTION = ((1.25, 0.13), (1.85, 1.15), (0.70, 0.50))
_GLASS = (247, 244, 247)
_CIRCLE = np.exp(2j * np.pi * np.arange(20) / 20)


def paint(
    tissue: Tissue, mask: NDArray[np.float32], tint: Tint, rng: np.random.Generator
) -> NDArray[np.uint8]:
    """Return an RGB picture as large as the square ``mask``, with bare glass where that is 0."""
    size = len(mask)
    canvas = _Canvas(tissue, mask, rng)
    canvas.add_fibres()
    canvas.add_red_cells()
    canvas.add_nuclei()
    canvas.add_vacuoles()
    canvas.add_glands()

    shade = 1 + 0.08 * _smooth_noise(size, 7, rng) + 0.10 * _smooth_noise(size, size // 3, rng)
    shade *= mask
    haematoxylin, eosin = canvas.stains() * shade
    picture = np.empty((size, size, 3), dtype=np.uint8)
    for channel, (by_haematoxylin, by_eosin) in enumerate(_ABSORPTION):
        density = haematoxylin * by_haematoxylin + eosin * by_eosin
        picture[..., channel] = _GLASS[channel] * np.exp(density * (-tint[channel] / 255))
    return picture


def section_mask(size: int, rng: np.random.Generator) -> NDArray[np.float32]:
    """Return the irregular outline of a tissue section: 1 inside, fading to 0 at the edge."""
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    width, height = rng.uniform(0.78, 0.92, 2).tolist()
    radius = np.hypot(axis / width, axis[:, None] / height)
    radius += 0.07 * _smooth_noise(size, 5, rng) + 0.015 * _smooth_noise(size, 22, rng)
    return np.clip((1 - radius) * 70, 0, 1)


def _smooth_noise(size: int, cells: int, rng: np.random.Generator) -> NDArray[np.float32]:
    coarse = Image.fromarray(rng.standard_normal((cells, cells), dtype=np.float32))
    return np.asarray(coarse.resize((size, size), Image.Resampling.BICUBIC))


class _Canvas:
    """Two stain densities being drawn. Points are complex numbers, in picture pixels."""

    def __init__(self, tissue: Tissue, mask: NDArray[np.float32], rng: np.random.Generator) -> None:
        self.tissue, self.size, self.rng, self.mask = tissue, len(mask), rng, mask
        self.grain = rng.uniform(0, np.pi)
        self.image = Image.new("RGB", (self.size * _ZOOM,) * 2, _ink(0.05, tissue.eosin))
        self.draw = ImageDraw.Draw(self.image)

    def stains(self) -> NDArray[np.uint8]:
        """Return haematoxylin and eosin, shape (2, size, size)."""
        haematoxylin, eosin, _ = self.image.reduce(_ZOOM).split()
        return np.stack([np.asarray(haematoxylin), np.asarray(eosin)])

    def add_fibres(self) -> None:
        points = [self._scatter(self.tissue.fibres)]
        for _ in range(6):
            points.append(points[-1] + 6 * self._direction(points[-1], 0.2))
        paths = _flatten(np.stack(points, axis=1) - (points[-1] - points[0])[:, None] / 2)
        strengths = self.rng.uniform(0.15, 1.8, len(paths)).tolist()
        for path, strength in zip(paths, strengths, strict=True):
            self.draw.line(path, _ink(0.04, self.tissue.eosin * strength), width=3)

    def add_red_cells(self) -> None:
        centres = self._scatter(self.tissue.red_cells)
        for outline in _flatten(centres[:, None] + 1.7 * _CIRCLE[::2]):
            self.draw.polygon(outline, _ink(0, 1))

    def add_nuclei(self) -> None:
        centres = self._scatter(self.tissue.nuclei)
        # Bending the plane a little gathers nuclei into nests.
        centres += 5 * (np.sin(centres.imag / 11 + self.grain) + 1j * np.sin(centres.real / 13))
        directions = self._direction(centres, 1 / self.tissue.elongation**1.5)
        self._nuclei(centres, directions, self.tissue.elongation)

    def add_vacuoles(self) -> None:
        radius = self.tissue.vacuole_radius
        for outline in _flatten(self._blobs(self._spaced(self.tissue.vacuoles), radius)):
            self.draw.polygon(outline, _ink(0, 0.03), outline=_ink(0.15, 0.8))

    def add_glands(self) -> None:
        centres = self._spaced(self.tissue.glands)[:, None]
        spokes = self._blobs(centres[:, 0], self.tissue.gland_radius) - centres
        walls, lumens = _flatten(centres + 1.15 * spokes), _flatten(centres + 0.45 * spokes)
        for wall, lumen in zip(walls, lumens, strict=True):
            self.draw.polygon(wall, _ink(0.18, 0.30))
            self.draw.polygon(lumen, _ink(0, 0.04))
        self._nuclei((centres + 0.92 * spokes).ravel(), (spokes / abs(spokes)).ravel(), 2)

    def _nuclei(
        self, centres: NDArray[np.complex128], directions: NDArray[np.complex128], elongation: float
    ) -> None:
        stretch = elongation**0.5
        ellipse = _CIRCLE[::2].real * stretch + 1j * _CIRCLE[::2].imag / stretch
        radii = self.tissue.nucleus_radius * self.rng.uniform(0.65, 1.15, len(centres))
        outlines = centres[:, None] + (radii * directions)[:, None] * ellipse
        densities = self.rng.integers(110, 220, len(centres))
        seen = self._on_tissue(centres)
        for outline, density in zip(
            _flatten(outlines[seen]), densities[seen].tolist(), strict=True
        ):
            self.draw.polygon(outline, (density, 60, 0))

    def _on_tissue(self, points: NDArray[np.complex128]) -> NDArray[np.bool_]:
        """Tell which points the mask keeps; drawing the others would be wasted time."""
        rows, columns = np.clip([points.imag, points.real], 0, self.size - 1).astype(np.intp)
        return self.mask[rows, columns] > 0

    def _blobs(self, centres: NDArray[np.complex128], radius: float) -> NDArray[np.complex128]:
        """Return one lopsided ring of points per centre."""
        turns = np.exp(2j * np.pi * self.rng.random((2, len(centres), 1)))
        wobble = 1 + 0.14 * (_CIRCLE**2 * turns[0]).real + 0.06 * (_CIRCLE**3 * turns[1]).real
        radii = radius * self.rng.uniform(0.8, 1.25, (len(centres), 1))
        return centres[:, None] + radii * wobble * _CIRCLE

    def _scatter(self, density: float) -> NDArray[np.complex128]:
        x, y = self.rng.uniform(0, self.size, (2, self.rng.poisson(density * self.size**2 / 1e4)))
        return x + 1j * y

    def _spaced(self, density: float) -> NDArray[np.complex128]:
        """Return the points of a jittered, rotated hexagonal grid, so that large shapes seldom
        overlap.
        """
        if density < 1:
            return self._scatter(density)
        step = 100 / (density * 0.87) ** 0.5
        reach = np.arange(-(self.size // step) - 1, self.size // step + 2)
        grid = (reach + reach[:, None] * np.exp(1j * np.pi / 3)).ravel()
        grid += self.rng.normal(0, 0.11, grid.size) + 1j * self.rng.normal(0, 0.11, grid.size)
        points = (grid + self.rng.random()) * step * np.exp(1j * self.grain)
        seen = np.maximum(abs(points.real), abs(points.imag)) < self.size / 2 + 10
        return points[seen] + self.size / 2 * (1 + 1j)

    def _direction(self, points: NDArray[np.complex128], noise: float) -> NDArray[np.complex128]:
        """Return unit vectors along the wavy grain that fibres and long nuclei follow."""
        wave = 0.5 * np.sin(points.real / 37 + 5 * self.grain) + 0.4 * np.sin(points.imag / 29)
        return np.exp(1j * (self.grain + wave + self.rng.normal(0, noise, len(points))))


def _ink(haematoxylin: float, eosin: float) -> tuple[int, int, int]:
    return int(255 * haematoxylin), int(255 * min(eosin, 1)), 0


def _flatten(shapes: NDArray[np.complex128]) -> list[list[float]]:
    """Turn each row of points into Pillow's ``[x, y, x, y, ...]`` on the zoomed canvas."""
    return (shapes * _ZOOM).view(np.float64).tolist()
