"""Predictions in NumPy files: one ``.npz``, or a folder's ``.npy`` files. Nothing is unpickled."""

import math
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from pathforge_core.formats import limits
from pathforge_core.formats.files import reading
from pathforge_core.formats.predictions.binary import with_one_score, with_score_name
from pathforge_core.formats.predictions.classes import with_scores
from pathforge_core.formats.predictions.model import RawPredictions, ambiguous
from pathforge_core.formats.predictions.spelling import tidy_labels
from pathforge_core.formats.table import cell_text
from pathforge_core.model import vocabulary
from pathforge_core.model.failures import REDO
from pathforge_core.model.options import option_for
from pathforge_core.model.problem import refuse
from pathforge_core.model.resolved_columns import Role
from pathforge_core.model.rule import Rule
from pathforge_core.model.text import name_list, normalize_name

Arrays = dict[str, NDArray[Any]]

_TRUTH_WORDS = {*vocabulary.CLEARLY_TRUTH, *vocabulary.TARGET, *vocabulary.LABEL}
_ID_WORDS = {"id", "ids", "paths", "files", "filenames", "index", "indices"}
_PREDICTION_WORDS = {*vocabulary.PREDICTED, "hat"}
_GROUP_WORDS = {"patient", "patients", "split", "splits", "fold", "folds", "classes", "names"}
_GROUP_ROLES: tuple[Role, ...] = ("patient", "split")
_SCORE_WORDS = vocabulary.SCORE_WORDS - {"output", "outputs"} | {"predictions"}
_FEATURE_WORDS = {"x", "features", "feats", "embedding", "embeddings"}


def read_npz(path: Path) -> Arrays:
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        size = sum(member.file_size for member in members)
        limits.at_most(limits.ARRAY_BYTES, size, "bytes in the unpacked arrays")
        arrays = {}
        for member in members:
            with archive.open(member) as stream:
                name = member.filename.removesuffix(".npy")
                arrays[name] = _read_array(stream, name, member.file_size)
    return arrays


def read_npy_files(paths: Sequence[Path]) -> Arrays:
    arrays = {}
    for path in paths:
        with reading(path, limits.ARRAY_BYTES), path.open("rb") as stream:
            arrays[path.stem] = _read_array(stream, path.stem, path.stat().st_size)
    return arrays


def texts_of(array: Any) -> list[str]:
    cells = np.ravel(array).tolist()
    return [cell_text(cell.decode() if isinstance(cell, bytes) else cell) for cell in cells]


def _read_array(stream: IO[bytes], name: str, size: int) -> NDArray[Any]:
    """Read one array, validating its header first: a corrupt one could exhaust the memory."""
    if stream.read(len(npy.MAGIC_PREFIX)) != npy.MAGIC_PREFIX:
        raise refuse(
            "not-an-array", f"{name} is not an array in NumPy's format", "Save it with numpy.save."
        )
    stream.seek(0)
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise refuse(
            "unsafe-pickle",
            f"The array {name} holds pickled objects, which are never loaded as they can run code",
            "Save it as numbers or as text, for instance with astype(str).",
        )
    if math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise refuse("cut-short", "The array is shorter than its header says", REDO)
    stream.seek(0)
    array = npy.read_array(stream, allow_pickle=False)
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def predictions_in_arrays(
    arrays: Arrays, rule: Rule, nearby_classes: tuple[str, ...], preferred: str
) -> RawPredictions:
    """Identify the arrays by shape, using their names only where shapes are ambiguous.

    ``preferred`` is the ``.npy`` file that was given as PATH, if any. ``nearby_classes`` come
    from a class list beside the files.
    """
    name = _scores_name(arrays, rule, preferred)
    scores = arrays.pop(name)
    per_row = {key: array for key, array in arrays.items() if array.shape[:1] == scores.shape[:1]}
    truth_name = _truth_name(arrays, scores, rule)
    labels = per_row.pop(truth_name, None)
    truth = None if labels is None else texts_of(labels.argmax(1) if labels.ndim == 2 else labels)
    class_lists = (
        tuple(texts_of(array))
        for key, array in arrays.items()
        if array.shape == scores.shape[1:] != () and key != truth_name
        if _words(key) & {"classes", "names"} or (array.dtype.kind in "US" and key not in per_row)
    )
    nearby_classes = nearby_classes if scores.shape[1:] == (len(nearby_classes),) else ()
    rule = replace(rule, class_names=rule.class_names or next(class_lists, nearby_classes))
    prediction_name = rule.prediction and _require_array(per_row, rule.prediction, "prediction")
    predicted = texts_of(per_row.pop(prediction_name)) if prediction_name else None
    if scores.ndim == 1:
        rule = with_score_name(rule, name, scores, set(tidy_labels(truth or ())))
        predictions = with_one_score(scores, name, truth, rule, predicted)
    else:
        predictions = with_scores(scores, None, truth, rule, predicted)
    predictions.follows_predicted = bool(prediction_name)
    predictions.resolve("label", truth_name)
    predictions.resolve("prediction", prediction_name)
    predictions.resolve("scores", name)
    _add_metadata(predictions, {key: array for key, array in per_row.items() if array.ndim == 1})
    return predictions


def _add_metadata(predictions: RawPredictions, arrays: Arrays) -> None:
    for key, array in arrays.items():
        role = next((role for role in _GROUP_ROLES if role in normalize_name(key)), None)
        if not role and _words(key) & _ID_WORDS:
            predictions.ids, role = texts_of(array), "id"
        elif role or array.dtype.kind in "US":
            predictions.columns[role or normalize_name(key)] = texts_of(array)
        if role:
            predictions.resolve(role, key)


def _scores_name(arrays: Arrays, rule: Rule, preferred: str) -> str:
    if rule.scores:
        return _validated_scores(arrays, _require_array(arrays, rule.scores[0], "scores"))
    floats = [
        key
        for key, array in arrays.items()
        if array.dtype.kind == "f" and array.size and not _words(key) & _FEATURE_WORDS
    ]
    candidates = [
        key for key in floats if arrays[key].ndim == 2 and not _words(key) & {"true", "labels"}
    ]
    score_named = [key for key in arrays if _words(key) & (_SCORE_WORDS - {"predictions"})]
    candidates = candidates or [
        key for key in floats if arrays[key].ndim == 1 and not _is_whole(arrays[key])
    ]
    if score_named and set(score_named).isdisjoint(candidates):
        candidates = [_validated_scores(arrays, key) for key in score_named]
    if not candidates:
        shapes = name_list(f"{key} {array.shape}" for key, array in arrays.items())
        raise refuse(
            "no-scores", f"No array holds scores: {shapes}", "Save one of shape (samples, classes)."
        )
    if preferred in candidates:
        return preferred
    candidates = [key for key in candidates if _words(key) & _SCORE_WORDS] or candidates
    # One model's logits and probabilities agree on every top class, unlike those of two models.
    if len({arrays[key].argmax(axis=-1).tobytes() for key in candidates}) > 1:
        raise ambiguous("the array of scores", candidates, "scores")
    return min(candidates, key=lambda key: "logit" not in normalize_name(key))


def _validated_scores(arrays: Arrays, name: str) -> str:
    """Check that the named array can hold scores, convert it to floats, and return its name."""
    array = arrays[name]
    if array.dtype.kind not in "fiub":
        cause = f"The array {name} holds {array.dtype.name} values, not real numbers"
    elif array.ndim not in (1, 2) or not array.size:
        cause = f"The array {name} has the shape {array.shape}"
    else:
        arrays[name] = array if array.dtype.kind == "f" else array.astype(float)
        return name
    raise refuse("bad-shape", cause, "Save the scores as numbers, of shape (samples, classes).")


def _truth_name(arrays: Arrays, scores: NDArray[Any], rule: Rule) -> str:
    """Return the name of the array of true labels, or an empty string if there is none."""
    if rule.label:
        candidates = [_require_array(arrays, rule.label, "label")]
    else:
        others = [key for key in arrays if not _words(key) & _PREDICTION_WORDS]
        named = [
            key
            for key in others
            if _words(key) & _TRUTH_WORDS
            and not _lists_classes(arrays[key], scores)
            and "names" not in _words(key)
        ]
        unnamed = [key for key in others if not _words(key) & (_ID_WORDS | _GROUP_WORDS)]
        candidates = [key for key in named if _could_label(arrays[key], scores)] or named
        candidates = candidates or [key for key in unnamed if _could_label(arrays[key], scores)]
    if len(candidates) > 1:
        raise ambiguous("the array of true labels", candidates, "label")
    if candidates and not _could_label(arrays[candidates[0]], scores):
        labels = arrays[candidates[0]]
        if labels.shape == scores.shape[:1]:
            raise refuse(
                "fractional-labels",
                f"{candidates[0]} holds fractions, not labels",
                "Save each sample's class.",
            )
        cause = f"The scores have the shape {scores.shape}, but {candidates[0]} has {labels.shape}"
        raise refuse("bad-shape", cause, "Save one row of scores, and one label, for each sample.")
    return candidates[0] if candidates else ""


def _lists_classes(array: NDArray[Any], scores: NDArray[Any]) -> bool:
    is_per_class = array.shape == scores.shape[1:] and array.size != len(scores)
    return is_per_class and len(np.unique(array)) == array.size


def _could_label(array: NDArray[Any], scores: NDArray[Any]) -> bool:
    if array.shape == scores.shape[:1]:
        return array.dtype.kind in "biuUS" or (array.dtype.kind == "f" and _is_whole(array))
    one_hot = array.shape == scores.shape and array.dtype.kind in "biuf"
    return one_hot and bool((array.sum(axis=1) == 1).all() and (array.max(axis=1) == 1).all())


def _is_whole(array: NDArray[Any]) -> bool:
    return not (array[np.isfinite(array)] % 1).any()


def _words(name: str) -> set[str]:
    return {normalize_name(name), *normalize_name(name).split("_")}


def _require_array(arrays: Arrays, name: str, role: str) -> str:
    if (key := name.removesuffix(".npy")) not in arrays:
        raise refuse(
            "unknown-array",
            f"No fitting array is called {name!r}: {name_list(arrays)}",
            f"Correct `{option_for(role)}`.",
        )
    return key
