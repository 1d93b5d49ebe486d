"""Choosing the reader for a file of predictions."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathforge_core.formats import limits
from pathforge_core.formats.files import reading
from pathforge_core.formats.predictions.arrays import (
    predictions_in_arrays,
    read_npy_files,
    read_npz,
)
from pathforge_core.formats.predictions.binary import positive_among
from pathforge_core.formats.predictions.classes import ignored_labels
from pathforge_core.formats.predictions.ifcb import read_ifcb
from pathforge_core.formats.predictions.kinds import score_kind
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.problem import refuse, warn
from pathforge_core.model.rule import Rule

IFCB_SUFFIXES = (".json", ".mat", ".h5", ".hdf5", ".hdf")
ARRAY_SUFFIXES = (".npy", ".npz")


def is_table(path: Path) -> bool:
    return path.suffix.lower() not in (*ARRAY_SUFFIXES, *IFCB_SUFFIXES)


def array_names(paths: Sequence[Path]) -> list[str]:
    """List the arrays in NumPy files without loading them. Other formats give an empty list."""
    if (suffix := paths[0].suffix.lower()) != ".npz":
        return [path.stem for path in paths] if suffix == ".npy" else []
    with reading(paths[0], limits.ARRAY_BYTES), zipfile.ZipFile(paths[0]) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist()]


def read_binary(
    paths: Sequence[Path], rule: Rule, nearby_classes: tuple[str, ...], preferred: str
) -> RawPredictions:
    """Read a file that is not a table, or the ``.npy`` files of one folder."""
    path, suffix = paths[0], paths[0].suffix.lower()
    if suffix == ".npy":
        return predictions_in_arrays(read_npy_files(paths), rule, nearby_classes, preferred)
    with reading(path, limits.ARRAY_BYTES):
        if suffix == ".npz":
            return predictions_in_arrays(read_npz(path), rule, nearby_classes, preferred)
        return read_ifcb(path)


def finalize(predictions: RawPredictions, rule: Rule) -> RawPredictions:
    """Apply the steps common to all formats: check the lengths and determine the kind of scores."""
    columns = (predictions.truth, predictions.predicted, predictions.confidence, predictions.ids)
    if not len(predictions) or any(len(p) != len(predictions) for p in columns if p is not None):
        cause = "The scores, labels and ids are empty or differ in length"
        raise refuse("lengths-differ", cause, "Save one of each for every sample.")
    if predictions.scores is not None and not predictions.kind_is_certain:
        predictions.kind = rule.score_kind or score_kind(predictions.scores, predictions.kind)
    if predictions.scores is not None and predictions.kind == "logits":
        predictions.scores = _with_finite_maxima(predictions.scores)
    if len(predictions.classes) == 2 and (rule.positive_class or not predictions.knows_positive):
        predictions.positive = positive_among(predictions.classes, rule.positive_class)
        predictions.knows_positive |= bool(rule.positive_class)
    # An ignored label may be given in the file's spelling or by its class name.
    predictions.ignored |= ignored_labels(predictions.truth, rule)
    if predictions.truth and len(predictions.ignored) < len(rule.ignore_label):
        cause = "A label to leave out does not occur among the true labels"
        warning = warn(
            "label-absent", cause, "Check the spelling of `ignore_label`.", found=rule.ignore_label
        )
        predictions.problems.append(warning)
    return predictions


def _with_finite_maxima(logits: NDArray[Any]) -> NDArray[Any]:
    """Shift the rows in which one logit is infinite, as that of a probability of 1 is."""
    rows = np.flatnonzero(logits.max(axis=1) == np.inf)
    if len(rows := rows[np.isposinf(logits[rows]).sum(axis=1) == 1]):
        logits = logits.copy()
        logits[rows] = np.where(np.isposinf(logits[rows]), 0, -np.inf)
    return logits
