"""Cross-validate a linear probe on each encoder, in two cohorts of the patches."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from pathforge_core.demo.classifiers import Classifier, train_and_predict
from pathforge_core.demo.encoders import ENCODERS
from pathforge_core.demo.patches import TRAINED_LABELS, Patch

_FOLDS = 5
_COHORTS = ("north", "south")
_LABELS = TRAINED_LABELS[:4]


def write_folds(project: Path, patches: Sequence[Patch], rng: np.random.Generator) -> None:
    """Write ``<method>/<cohort>/fold_<n>.csv``. A patient is in one fold of one cohort."""
    patches = [patch for patch in patches if patch.label in _LABELS]
    patients = sorted({(patch.label, patch.patient) for patch in patches})
    cohort_and_fold = {name: (at % 2, at // 2 % _FOLDS) for at, (_, name) in enumerate(patients)}
    for encoder, (cohort, name), fold in product(ENCODERS, enumerate(_COHORTS), range(_FOLDS)):
        cohort_patches = [
            replace(patch, split="test" if cohort_and_fold[patch.patient][1] == fold else "train")
            for patch in patches
            if cohort_and_fold[patch.patient][0] == cohort
        ]
        logits = train_and_predict(
            Classifier(encoder, 60, encoders=(encoder,)), cohort_patches, rng
        )
        folder = project / "eval_classification" / f"{encoder}_probe" / name
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / f"fold_{fold}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "patient", "true_label", *(f"logit_{each}" for each in _LABELS)])
            writer.writerows(
                [patch.id, patch.patient, patch.label, *(f"{x:.3f}" for x in row[: len(_LABELS)])]
                for patch, row in zip(cohort_patches, logits.tolist(), strict=True)
                if patch.split == "test"
            )
