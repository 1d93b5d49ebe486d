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

from pathforge_core.readers import limits
from pathforge_core.readers.files import reading
from pathforge_core.readers.predictions import roles
from pathforge_core.readers.predictions.classes import with_one_score, with_scores
from pathforge_core.readers.predictions.model import Hints, Predictions, ambiguous, listed
from pathforge_core.readers.table import cell_text
from pathforge_core.types.problem import refuse
from pathforge_core.types.text import folded

Arrays = dict[str, NDArray[Any]]

_TRUTH_WORDS = {*roles.CLEARLY_TRUTH, *roles.USUALLY_TRUTH}
_ID_WORDS = {"id", "ids", "paths", "files", "filenames", "index", "indices"}
_GUESS_WORDS = {*roles.PREDICTED, "hat"}
_GROUP_WORDS = {"patient", "patients", "split", "splits", "fold", "folds", "classes", "names"}
_SCORE_WORDS = {*roles.ONE_SCORE, "logits", "scores", "probs", "probabilities", "predictions"}
_FEATURE_WORDS = {"x", "features", "feats", "embedding", "embeddings"}


def read_npz(path: Path, hints: Hints) -> Predictions:
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        size = sum(member.file_size for member in members)
        limits.at_most(limits.ARRAY_BYTES, size, "bytes in the unpacked arrays")
        arrays = {}
        for member in members:
            with archive.open(member) as stream:
                name = member.filename.removesuffix(".npy")
                arrays[name] = _read_array(stream, name, member.file_size)
    return _from_arrays(arrays, hints)


def read_npy_files(paths: Sequence[Path], hints: Hints) -> Predictions:
    arrays = {}
    for path in paths:
        with reading(path, limits.ARRAY_BYTES), path.open("rb") as stream:
            arrays[path.stem] = _read_array(stream, path.stem, path.stat().st_size)
    return _from_arrays(arrays, hints)


def texts_of(array: Any) -> list[str]:
    cells = np.ravel(array).tolist()
    return [cell_text(cell.decode() if isinstance(cell, bytes) else cell) for cell in cells]


def _read_array(stream: IO[bytes], name: str, size: int) -> NDArray[Any]:
    """Look at the header first: a few bytes can promise an array that would fill the memory."""
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise refuse(
            f"The array {name} holds pickled objects, which are never loaded as they can run code",
            "Save it as numbers or as text, for instance with astype(str).",
        )
    if math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise ValueError("the array is shorter than its header says")
    stream.seek(0)
    array = npy.read_array(stream, allow_pickle=False)
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def _from_arrays(arrays: Arrays, hints: Hints) -> Predictions:
    """Tell the arrays apart by shape, and by name only where shapes leave a doubt."""
    name = _scores_name(arrays, hints)
    scores = arrays.pop(name)
    per_row = {key: array for key, array in arrays.items() if array.shape[:1] == scores.shape[:1]}
    truth_name = _truth_name(arrays, scores, hints)
    labels = per_row.pop(truth_name, None)
    truth = None if labels is None else texts_of(labels.argmax(1) if labels.ndim == 2 else labels)
    class_lists = (
        tuple(texts_of(array))
        for key, array in arrays.items()
        if array.shape == scores.shape[1:] != () and key != truth_name
        if _words(key) & {"classes", "names"} or (array.dtype.kind in "US" and key not in per_row)
    )
    hints = replace(hints, class_names=hints.class_names or next(class_lists, None))
    if scores.ndim == 1:
        predictions = with_one_score(scores, name, truth, hints)
    else:
        predictions = with_scores(scores, None, truth, hints)
    predictions.truth_name = truth_name
    for key, array in per_row.items():
        role = next((role for role in ("patient", "split") if role in folded(key)), None)
        if array.ndim == 1 and not role and _words(key) & _ID_WORDS:
            predictions.ids = texts_of(array)
        elif array.ndim == 1 and (role or array.dtype.kind in "US"):
            predictions.columns[role or folded(key)] = texts_of(array)
    return predictions


def _scores_name(arrays: Arrays, hints: Hints) -> str:
    if hints.score_columns:
        return _named(arrays, hints.score_columns[0], "--score-column")
    floats = [
        key
        for key, array in arrays.items()
        if array.dtype.kind == "f" and array.size and not _words(key) & _FEATURE_WORDS
    ]
    found = [
        key for key in floats if arrays[key].ndim == 2 and not _words(key) & {"true", "labels"}
    ]
    found = found or [key for key in floats if arrays[key].ndim == 1 and not _is_whole(arrays[key])]
    if not found:
        shapes = listed(f"{key} {array.shape}" for key, array in arrays.items())
        raise refuse(f"No array holds scores: {shapes}", "Save one of shape (samples, classes).")
    if hints.given_array in found:
        return hints.given_array
    found = [key for key in found if _words(key) & _SCORE_WORDS] or found
    # Logits and probabilities of one model agree on every top class; two models do not.
    if len({arrays[key].argmax(axis=-1).tobytes() for key in found}) > 1:
        raise ambiguous("the array of scores", found, "--score-column")
    return min(found, key=lambda key: "logit" not in folded(key))


def _truth_name(arrays: Arrays, scores: NDArray[Any], hints: Hints) -> str:
    """Return the name of the true labels, or a blank if there are none."""
    if hints.label_column:
        found = [_named(arrays, hints.label_column, "--label-column")]
    else:
        others = [key for key in arrays if not _words(key) & _GUESS_WORDS]
        named = [
            key
            for key in others
            if _words(key) & _TRUTH_WORDS
            and (arrays[key].shape != scores.shape[1:] or len(scores) == arrays[key].size)
            and "names" not in _words(key)
        ]
        unnamed = [key for key in others if not _words(key) & (_ID_WORDS | _GROUP_WORDS)]
        found = [key for key in named if _could_label(arrays[key], scores)] or named
        found = found or [key for key in unnamed if _could_label(arrays[key], scores)]
    if len(found) > 1:
        raise ambiguous("the array of true labels", found, "--label-column")
    if found and not _could_label(arrays[found[0]], scores):
        cause = (
            f"There are {len(scores):,} rows of scores, but {found[0]} has {arrays[found[0]].shape}"
        )
        raise refuse(cause, "Save one label for each row of scores.")
    return found[0] if found else ""


def _could_label(array: NDArray[Any], scores: NDArray[Any]) -> bool:
    if array.shape == scores.shape[:1]:
        return array.dtype.kind in "biuUS" or (array.dtype.kind == "f" and _is_whole(array))
    one_hot = array.shape == scores.shape and array.dtype.kind in "biuf"
    return one_hot and bool((array.sum(axis=1) == 1).all() and (array.max(axis=1) == 1).all())


def _is_whole(array: NDArray[Any]) -> bool:
    return not (array[np.isfinite(array)] % 1).any()


def _words(name: str) -> set[str]:
    return {folded(name), *folded(name).split("_")}


def _named(arrays: Arrays, name: str, option: str) -> str:
    if (key := name.removesuffix(".npy")) not in arrays:
        raise refuse(f"No fitting array is called {name!r}: {listed(arrays)}", f"Correct {option}.")
    return key
