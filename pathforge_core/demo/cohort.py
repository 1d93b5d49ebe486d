"""The synthetic patients and their slides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from pathforge_core.demo.painting import Tint, paint, section_mask
from pathforge_core.demo.tissue import TISSUES, patient_tissue

DATASET = "synthetic"
SLIDE_PIXELS = 288
SLIDES_PER_LABEL = {
    "tumour": 65,
    "stroma": 48,
    "mucosa": 36,
    "lymphoid": 28,
    "muscle": 21,
    "adipose": 14,
    "necrosis": 8,
}
CENTRE_TINTS: dict[str, Tint] = {
    "north": (1.0, 1.0, 1.0),
    "east": (1.2, 0.97, 0.88),
    "west": (0.85, 1.03, 1.16),
}


@dataclass(frozen=True, slots=True, eq=False)
class Slide:
    """One slide. ``picture`` is square RGB; ``mask`` is its share of tissue per pixel."""

    id: str
    patient: str
    label: str
    centre: str
    grade: str
    picture: NDArray[np.uint8]
    mask: NDArray[np.float32]


def make_cohort(rng: np.random.Generator) -> list[Slide]:
    """Return the slides in id order, with labels mixed.

    Centres take a label's patients in turn, so the centre says nothing about the label and any
    preference for same-centre hits is the encoder's doing.
    """
    centres = cycle(CENTRE_TINTS)
    patients = [
        (label, next(centres), size)
        for label, total in SLIDES_PER_LABEL.items()
        for size in _patient_sizes(total, rng)
    ]
    slides = []
    for number, index in enumerate(rng.permutation(len(patients)), 1):
        label, centre, size = patients[index]
        patient = f"SYN{number:03}"
        atypia = 0.75 * rng.beta(1, 2.2)
        grade = "high" if atypia > 0.25 else "low"
        tissue = patient_tissue(label, atypia, rng)
        for section in range(1, size + 1):
            mask = section_mask(SLIDE_PIXELS, rng)
            picture = paint(tissue.varied(0.05, rng), mask, CENTRE_TINTS[centre], rng)
            slides.append(
                Slide(f"{patient}-S{section}", patient, label, centre, grade, picture, mask)
            )
    return [*slides, *_faulty_slides(slides, len(patients) + 1, rng)]


def _faulty_slides(slides: Sequence[Slide], number: int, rng: np.random.Generator) -> list[Slide]:
    """Make a duplicate, a mislabelled slide and, last, a hub, each for a patient of its own."""
    mask, tumour = section_mask(SLIDE_PIXELS, rng), TISSUES["tumour"]
    # The hub has bands from tumour to mucosa, stained as in each centre.
    bands = [
        paint(tumour.towards(TISSUES["mucosa"], share), mask, tint, rng)
        for share in (0.2, 0.7)
        for tint in CENTRE_TINTS.values()
    ]
    hub = np.concatenate([np.array_split(x, len(bands))[at] for at, x in enumerate(bands)])
    adipose = paint(TISSUES["adipose"], mask, CENTRE_TINTS["north"], rng)
    original = next(slide for slide in slides if slide.label == "tumour")
    faulty = [
        replace(original, label="stroma", picture=original.picture | np.uint8(1)),
        Slide("", "", "mucosa", "north", "low", adipose, mask),
        Slide("", "", "tumour", "north", "low", hub, mask),
    ]
    return [
        replace(slide, id=f"SYN{at:03}-S1", patient=f"SYN{at:03}")
        for at, slide in enumerate(faulty, number)
    ]


def _patient_sizes(total: int, rng: np.random.Generator) -> Iterator[int]:
    """Split a label's slides among patients; no patient holds over a quarter of them."""
    left = total
    while left:
        size = min(int(rng.choice([1, 2, 3, 4], p=[0.35, 0.35, 0.2, 0.1])), left, total // 4)
        left -= size
        yield size
