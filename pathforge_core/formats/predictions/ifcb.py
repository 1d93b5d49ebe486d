"""The results of WHOI's IFCB classifier and its relatives, as JSON, MATLAB or HDF5."""

from pathlib import Path
from typing import Any

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.documents import read_json_object
from pathforge_core.formats.files import open_hdf5
from pathforge_core.formats.matlab import read_matlab
from pathforge_core.formats.predictions.arrays import texts_of
from pathforge_core.formats.predictions.classes import with_scores
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.problem import refuse
from pathforge_core.model.rule import Rule

_KEYS = (
    *("class_labels", "input_classes", "output_classes", "output_scores", "output_winscores"),
    *("image_basenames", "roi_numbers", "thresholds"),
)
_FOREST = ("class2useTB", "TBscores", "roinum")

Fields = dict[str, Any]


def read_ifcb(path: Path) -> RawPredictions:
    """Read an IFCB classifier's results.

    Stored counts and F1 values are ignored, because HDF5 files round them to float16.
    """
    fields = {".json": _from_json, ".mat": _from_mat}.get(path.suffix.lower(), _from_hdf5)(path)
    if "class_labels" not in fields or not {"output_scores", "output_classes"} & fields.keys():
        raise refuse(
            "no-scores",
            "The file lacks class_labels, or both output_scores and output_classes",
            "Expected the results of an IFCB classifier.",
        )

    def first_of(*keys: str) -> str:
        return next((key for key in keys if key in fields), "")

    classes = texts_of(fields["class_labels"])
    scores = np.asarray(fields.get("output_scores", ()))
    scores = scores if scores.dtype.kind == "f" else scores.astype(float)
    numbers: Fields = {
        key: np.ravel(fields[key]).astype(int)
        for key in ("input_classes", "output_classes")
        if key in fields
    }
    if scores.shape == (len(classes),) and all(len(each) == 1 for each in numbers.values()):
        scores = scores[None]  # MATLAB drops the first axis of a single row.
    is_full = scores.ndim == 2 and scores.shape[1] == len(classes)
    first = _first_number(numbers, scores if is_full else None, len(classes), path)
    names = {number + first: name for number, name in enumerate(classes)}
    truth, predicted = (
        [names.get(number, "") for number in numbers[key].tolist()] if key in numbers else None
        for key in ("input_classes", "output_classes")
    )
    if is_full:
        predictions = with_scores(scores, classes, truth, Rule())
    else:
        top = np.ravel(fields.get("output_winscores", scores)).astype(float)
        predictions = RawPredictions(classes, truth, confidence=top if top.size else None)
    predictions.predicted = predicted
    ids = first_of("image_basenames", "roi_numbers")
    predictions.ids = texts_of(fields[ids]) if ids else None
    if "thresholds" in fields:
        predictions.thresholds = np.nan_to_num(np.reshape(fields["thresholds"], len(classes)))
    if "TBclass_above_threshold" in fields:
        predictions.accepted = texts_of(fields["TBclass_above_threshold"])
    predictions.resolve("label", first_of("input_classes"))
    predictions.resolve("prediction", first_of("output_classes"))
    score_key = "output_scores" if is_full else first_of("output_winscores", "output_scores")
    predictions.resolve("scores" if is_full else "confidence", score_key)
    predictions.resolve("id", ids)
    return predictions


def _first_number(numbers: Fields, scores: Any, classes: int, path: Path) -> int:
    """Find whether classes count from 0 or from 1, which differs between versions and formats."""
    if scores is not None and "output_classes" in numbers:
        offsets = numbers["output_classes"] - scores.argmax(axis=1)
        return int(np.mean(offsets == 1) > np.mean(offsets == 0))
    used = np.concatenate([[-1], *numbers.values()])
    # The numbering is only certain if a number occurs that the other numbering cannot have.
    if (0 in used) != (classes in used):
        return int(classes in used)
    if numbers and path.suffix.lower() == ".mat":
        cause = "It cannot be told whether this file counts classes from 0 or from 1"
        raise refuse("unclear-base", cause, "Save it with output_scores, or as JSON.")
    return 0


def _from_json(path: Path) -> Fields:
    document = read_json_object(path)
    return {key: document[key] for key in _KEYS if document.get(key) is not None}


def _from_mat(path: Path) -> Fields:
    fields = read_matlab(path, (*_KEYS, *_FOREST, "TBclass_above_threshold"))
    if not fields.keys() >= set(_FOREST):
        return fields
    # The random forest's last class is for rejected particles, and has no score.
    classes, rois = np.ravel(fields["class2useTB"])[:-1], fields["roinum"]
    scores = np.reshape(fields["TBscores"], (np.size(rois), len(classes)))
    return fields | {"class_labels": classes, "output_scores": scores, "roi_numbers": rois}


def _from_hdf5(path: Path) -> Fields:
    with open_hdf5(path) as file:
        datasets = {key: file[key] for key in _KEYS if key in file}
        size = sum(dataset.nbytes for dataset in datasets.values())
        limits.at_most(limits.ARRAY_BYTES, size, "bytes in the unpacked arrays")
        return {key: dataset[()] for key, dataset in datasets.items()}
