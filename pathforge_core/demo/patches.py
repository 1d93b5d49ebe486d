"""The long-tailed set of synthetic patches that the classifiers learn from."""

from dataclasses import dataclass
from itertools import cycle, product

import numpy as np
from numpy.typing import NDArray

from pathforge_core.demo.cohort import CENTRE_TINTS
from pathforge_core.demo.encoders import CELL, ENCODERS, Features, pool
from pathforge_core.demo.painting import paint
from pathforge_core.demo.tissue import patient_tissue

PATCH_PIXELS = 2 * CELL
UNSEEN_LABEL = "nerve"
PATIENTS_PER_LABEL = {
    "tumour": 170,
    "stroma": 125,
    "mucosa": 90,
    "lymphoid": 68,
    "muscle": 52,
    "adipose": 40,
    "necrosis": 30,
    "haemorrhage": 20,
    "mucin": 14,
    "cartilage": 10,
    UNSEEN_LABEL: 10,
}
TRAINED_LABELS = tuple(label for label in PATIENTS_PER_LABEL if label != UNSEEN_LABEL)


@dataclass(frozen=True, slots=True, eq=False)
class Patch:
    """One square RGB picture, with its feature vector under each encoder."""

    id: str
    patient: str
    split: str
    label: str
    picture: NDArray[np.uint8]
    features: dict[str, Features]


def make_patches(rng: np.random.Generator) -> list[Patch]:
    """Return four patches per patient; a patient belongs to one split.

    ``UNSEEN_LABEL`` has no training patches.
    """
    patients = []
    for label, total in PATIENTS_PER_LABEL.items():
        splits = ("val", "test") if label == UNSEEN_LABEL else ("train", "val", "train", "test")
        patients += [(label, splits[number % len(splits)]) for number in range(total)]

    patches = []
    all_tissue = np.ones((2 * PATCH_PIXELS,) * 2, np.float32)
    tints = cycle(CENTRE_TINTS.values())
    for number, index in enumerate(rng.permutation(len(patients)), 1):
        label, split = patients[index]
        patient = f"SYNP{number:03}"
        tissue = patient_tissue(label, 0.65 * rng.beta(1, 2.2), rng)
        field = paint(tissue, all_tissue, next(tints), rng)
        encoded = {
            name: pool(encode(field), PATCH_PIXELS // CELL) for name, encode in ENCODERS.items()
        }
        quarters = field.reshape(2, PATCH_PIXELS, 2, PATCH_PIXELS, 3)
        for part, (row, column) in enumerate(product(range(2), repeat=2), start=1):
            features = {name: values[row, column] for name, values in encoded.items()}
            picture = quarters[row, :, column]
            patches.append(Patch(f"{patient}-{part}", patient, split, label, picture, features))
    return patches
