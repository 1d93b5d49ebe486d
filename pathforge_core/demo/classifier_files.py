"""Write the classifiers' predictions and the patches they refer to. Training rows are left out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from pathforge_core.demo.classifiers import CLASSIFIERS, Classifier, train_and_predict
from pathforge_core.demo.encoders import ENCODERS, Features
from pathforge_core.demo.patches import TRAINED_LABELS, Patch
from pathforge_core.demo.writing import write_csv, write_json

_FOLDS = 5
_COHORTS = ("north", "south")
_PROBED_LABELS = TRAINED_LABELS[:4]


def write_patches(project: Path, patches: Sequence[Patch]) -> None:
    """Save the validation and test patches as JPEGs."""
    (project / "patches").mkdir()
    for patch in patches:
        if patch.split != "train":
            Image.fromarray(patch.picture).save(project / _image_path(patch), quality=90)


def write_classifiers(folder: Path, patches: Sequence[Patch], rng: np.random.Generator) -> None:
    """Train each classifier, and write its manifest and table."""
    for classifier in CLASSIFIERS:
        manifest = {
            "model": "mlp" if classifier.hidden else "softmax_regression",
            "loss": "weighted_cross_entropy" if classifier.class_weighted else "cross_entropy",
            "features": classifier.encoders[0] if len(classifier.encoders) == 1 else "all_features",
        }
        write_json(folder / classifier.name / "manifest.json", manifest)
        rows = (
            {"id": patch.id, "patient": patch.patient, "split": patch.split}
            | {"image_path": _image_path(patch), **_results(patch, logits, TRAINED_LABELS)}
            for patch, logits in train_and_predict(classifier, patches, rng)
        )
        write_csv(folder / classifier.name / "predictions.csv", rows)


def write_folds(folder: Path, patches: Sequence[Patch], rng: np.random.Generator) -> None:
    """Cross-validate a linear probe on each encoder, in two cohorts of the patches.

    Write ``<method>/<cohort>/fold_<n>.csv``. A patient is in one fold of one cohort.
    """
    patches = [patch for patch in patches if patch.label in _PROBED_LABELS]
    patients = sorted({(patch.label, patch.patient) for patch in patches})
    cohort_and_fold = {name: (at % 2, at // 2 % _FOLDS) for at, (_, name) in enumerate(patients)}
    for encoder, (cohort, name), fold in product(ENCODERS, enumerate(_COHORTS), range(_FOLDS)):
        cohort_patches = [
            replace(patch, split="test" if cohort_and_fold[patch.patient][1] == fold else "train")
            for patch in patches
            if cohort_and_fold[patch.patient][0] == cohort
        ]
        probe = Classifier(f"{encoder}_probe", 60, encoders=(encoder,))
        rows = (
            {"id": patch.id, "patient": patch.patient, **_results(patch, logits, _PROBED_LABELS)}
            for patch, logits in train_and_predict(probe, cohort_patches, rng)
        )
        write_csv(folder / probe.name / name / f"fold_{fold}.csv", rows)


def _results(patch: Patch, logits: Features, labels: Sequence[str]) -> dict[str, str]:
    """Return a row's true label and its first logits, which are those of ``labels``."""
    pairs = zip(labels, logits.tolist(), strict=False)
    return {"true_label": patch.label} | {f"logit_{name}": f"{logit:.3f}" for name, logit in pairs}


def _image_path(patch: Patch) -> str:
    return f"patches/{patch.id}.jpg"
