"""Write the classifiers' predictions and the patches they refer to. Training rows are left out."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from pathforge_core.demo.classifiers import Classifier
from pathforge_core.demo.encoders import Features
from pathforge_core.demo.patches import TRAINED_LABELS, Patch


def write_patches(project: Path, patches: Sequence[Patch]) -> None:
    """Save the validation and test patches as JPEGs."""
    (project / "patches").mkdir()
    for patch in patches:
        if patch.split != "train":
            Image.fromarray(patch.picture).save(project / _image_path(patch), quality=90)


def write_predictions(
    project: Path, classifier: Classifier, patches: Sequence[Patch], logits: Features
) -> None:
    """Write one classifier's manifest and table; ``logits`` has a row per patch."""
    folder = project / "eval_classification" / classifier.name
    folder.mkdir(parents=True)
    manifest = {
        "model": "mlp" if classifier.hidden else "softmax_regression",
        "loss": "weighted_cross_entropy" if classifier.class_weighted else "cross_entropy",
        "features": classifier.encoders[0] if len(classifier.encoders) == 1 else "all_features",
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2), encoding="utf-8")

    with (folder / "predictions.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        logit_columns = [f"logit_{label}" for label in TRAINED_LABELS]
        writer.writerow(["id", "patient", "split", "image_path", "true_label", *logit_columns])
        for patch, row in zip(patches, logits.tolist(), strict=True):
            if patch.split != "train":
                metadata = [patch.id, patch.patient, patch.split, _image_path(patch), patch.label]
                writer.writerow([*metadata, *(f"{logit:.3f}" for logit in row)])


def _image_path(patch: Patch) -> str:
    return f"patches/{patch.id}.jpg"
