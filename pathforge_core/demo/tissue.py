"""The kinds of synthetic tissue, each a recipe that ``painting`` can draw."""

from dataclasses import astuple, dataclass, fields
from typing import Self

import numpy as np


@dataclass(frozen=True, slots=True)
class Tissue:
    """Structures are counted per 100 x 100 pixels; radii are in pixels.

    ``eosin`` is the density of the pink ground, from 0 to 1, and ``elongation`` is a nucleus's
    length over its width.
    """

    eosin: float = 0.45
    nuclei: float = 40
    nucleus_radius: float = 1.5
    elongation: float = 1.4
    fibres: float = 6
    glands: float = 0
    gland_radius: float = 10
    vacuoles: float = 0
    vacuole_radius: float = 8
    red_cells: float = 2

    def towards(self, other: Self, share: float) -> Self:
        """Return the tissue that lies ``share`` of the way to ``other``."""
        pairs = zip(astuple(self), astuple(other), strict=True)
        return type(self)(*(mine + share * (theirs - mine) for mine, theirs in pairs))

    def varied(self, spread: float, rng: np.random.Generator) -> Self:
        """Scale each value by log-normal noise; sizes and stain vary less than counts."""
        steady = ("eosin", "nucleus_radius", "gland_radius", "vacuole_radius")
        spreads = [spread / 2 if field.name in steady else spread for field in fields(self)]
        return type(self)(*(astuple(self) * rng.lognormal(0, spreads)).tolist())


TISSUES = {
    "tumour": Tissue(nuclei=120, nucleus_radius=2.2, glands=2.5, gland_radius=11),
    "stroma": Tissue(eosin=0.36, nuclei=45, nucleus_radius=1.3, elongation=2.6, fibres=55),
    "mucosa": Tissue(eosin=0.40, nuclei=70, nucleus_radius=1.3, glands=10, gland_radius=9),
    "lymphoid": Tissue(eosin=0.35, nuclei=330, nucleus_radius=1.5, elongation=1.1),
    "muscle": Tissue(eosin=0.68, nuclei=22, nucleus_radius=1.4, elongation=3.6, fibres=75),
    "adipose": Tissue(nuclei=14, nucleus_radius=1.2, vacuoles=30),
    "necrosis": Tissue(eosin=0.52, nuclei=130, nucleus_radius=0.9, vacuoles=9, vacuole_radius=3),
    "haemorrhage": Tissue(eosin=0.40, nuclei=25, red_cells=260),
    "mucin": Tissue(eosin=0.17, nuclei=16, fibres=14, vacuoles=2),
    "cartilage": Tissue(eosin=0.30, nuclei=24, nucleus_radius=2.4, vacuoles=22, vacuole_radius=3.5),
    "nerve": Tissue(eosin=0.26, nuclei=95, nucleus_radius=1.3, elongation=4, fibres=30),
}

LOOKALIKES = {
    "tumour": "mucosa",
    "stroma": "muscle",
    "mucosa": "tumour",
    "lymphoid": "tumour",
    "muscle": "stroma",
    "adipose": "stroma",
    "necrosis": "tumour",
    "haemorrhage": "necrosis",
    "mucin": "stroma",
    "cartilage": "mucin",
    "nerve": "stroma",
}


def patient_tissue(label: str, atypia: float, rng: np.random.Generator) -> Tissue:
    """Return one patient's own version of a label; at ``atypia`` 1 it is the lookalike."""
    return TISSUES[label].towards(TISSUES[LOOKALIKES[label]], atypia).varied(0.16, rng)
