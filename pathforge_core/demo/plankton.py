"""A synthetic season of IFCB bins: drawn particles, and a toy classifier's scores for them."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from pathforge_core.model.arrays import Floats

#: Each class's group, half length and half width in pixels, cells per chain, and the day and height
#: of its bloom.
_CLASSES = {
    "Chain_long": ("Diatoms", 4.5, 4, 5, 8, 60),
    "Chain_short": ("Diatoms", 5, 5, 3, 14, 30),
    "Needle": ("Diatoms", 20, 2.5, 1, 20, 15),
    "Round_large": ("Flagellates", 11, 10, 1, 33, 45),
    "Round_small": ("Flagellates", 7, 6, 1, 28, 25),
    "Detritus": ("Detritus", 9, 4, 1, 22, 10),
}
_HEIGHT, _WIDTH = 32, 56
_DAYS, _GAP, _START = 42, range(17, 22), datetime(2026, 4, 1, 9, 30)
_LABELLED, _BEAD_DAY, _MISLABELLED = (8, 14, 26, 33), 24, 0.04


def write_season(folder: Path, rng: np.random.Generator) -> None:
    """Write one bin a day, as syke-pic and the instrument would."""
    names, table = list(_CLASSES), np.array([row[1:] for row in _CLASSES.values()], float)
    shapes, (peaks, heights) = table[:, :3], table[:, 3:].T
    for day in (day for day in range(_DAYS) if day not in _GAP):
        time = _START + timedelta(days=day)
        stem = folder / f"{time:%Y/%m}" / f"D{time:%Y%m%dT%H%M%S}_IFCB000"
        stem.parent.mkdir(parents=True, exist_ok=True)
        ml = rng.uniform(3.6, 4.8)
        sizes = rng.poisson(ml / 4 * (3 + heights * np.exp(-(((day - peaks) / 5) ** 2))))
        truth = rng.permutation(np.repeat(np.arange(len(names)), sizes))
        particle_shapes = shapes[truth] * rng.lognormal(0, [0.16, 0.16, 0.15], (len(truth), 3))
        _write_raw(
            stem, [_drawn(each, rng) for each in particle_shapes], ml, is_beads=day == _BEAD_DAY
        )
        distances = (np.log(particle_shapes[:, None] / shapes) ** 2).sum(axis=2)
        scores = softmax(-12 * distances + rng.normal(0, 0.8, distances.shape), axis=1)
        rows = (f"{roi},{','.join(f'{x:.5f}' for x in row)}" for roi, row in enumerate(scores, 1))
        _write(stem, ".prob.csv", [",".join(["roi", *names]), *rows])
        if day in _LABELLED:
            is_mislabelled = rng.random(len(truth)) < _MISLABELLED
            labels = np.where(is_mislabelled, rng.integers(len(names), size=len(truth)), truth)
            _write(stem, ".select.csv", [f"{roi},{names[at]}" for roi, at in enumerate(labels, 1)])
    _write(folder / "thresholds", ".txt", [f"{name} 0.7" for name in names])
    groups = (f"{name},{group}" for name, (group, *_) in _CLASSES.items())
    _write(folder, "_groups.csv", ["class,group", *groups])


def _drawn(shape: Floats, rng: np.random.Generator) -> NDArray[np.uint8]:
    length, width, cells = shape
    y, x = np.mgrid[:_HEIGHT, :_WIDTH] - np.array([_HEIGHT, _WIDTH])[:, None, None] / 2
    turn, number = rng.normal(0, 0.2), max(1, round(cells))
    along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    centres = 2 * length * (np.arange(number) - (number - 1) / 2)
    radius = np.hypot((along[..., None] - centres) / length, across[..., None] / width).min(axis=2)
    shade = 205 - 70 * (radius < 1) - 70 * np.exp(-(((radius - 1) * 5) ** 2))
    return (shade + rng.normal(0, 4, shade.shape)).clip(0, 255).astype(np.uint8)


def _write_raw(stem: Path, pictures: list[NDArray[np.uint8]], ml: float, *, is_beads: bool) -> None:
    run, inhibited = 1200.0, 1200 - 240 * ml
    header = {"runTime": run, "inhibitTime": f"{inhibited:.3f}", "runBeads": is_beads}
    _write(
        stem, ".hdr", ["context: synthetic", *(f"{key}: {value}" for key, value in header.items())]
    )
    lines = []
    for at in range(len(pictures)):
        share, box = (at + 1) / len(pictures), (0, 0, _WIDTH, _HEIGHT, at * _WIDTH * _HEIGHT)
        times = f"{share * run:.3f}", f"{share * inhibited:.3f}"
        cells = at + 1, *[0] * 12, *box, *[0] * 4, *times
        lines.append(",".join(map(str, cells)))
    _write(stem, ".adc", lines)
    stem.with_suffix(".roi").write_bytes(b"".join(picture.tobytes() for picture in pictures))


def _write(stem: Path, ending: str, lines: list[str]) -> None:
    stem.with_name(stem.name + ending).write_text("".join(f"{line}\n" for line in lines), "utf-8")
