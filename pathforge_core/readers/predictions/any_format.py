"""Choosing the reader for a file of predictions."""

from collections.abc import Sequence
from pathlib import Path

from pathforge_core.readers import limits
from pathforge_core.readers.files import reading
from pathforge_core.readers.predictions.arrays import read_npy_files, read_npz
from pathforge_core.readers.predictions.ifcb import read_ifcb
from pathforge_core.readers.predictions.kinds import score_kind
from pathforge_core.readers.predictions.model import Hints, Predictions
from pathforge_core.readers.predictions.tables import read_prediction_table
from pathforge_core.types.problem import refuse

IFCB_SUFFIXES = (".json", ".mat", ".h5", ".hdf5", ".hdf")


def read_predictions(paths: Sequence[Path], hints: Hints) -> Predictions:
    """Read one file, or the ``.npy`` files of one folder. The scores' kind is settled."""
    path, suffix = paths[0], paths[0].suffix.lower()
    with reading(path, limits.ARRAY_BYTES):
        if suffix == ".npy":
            predictions = read_npy_files(paths, hints)
        elif suffix == ".npz":
            predictions = read_npz(path, hints)
        elif suffix in IFCB_SUFFIXES:
            predictions = read_ifcb(path)
        else:
            predictions = read_prediction_table(path, hints)
        parts = (predictions.truth, predictions.predicted, predictions.confidence, predictions.ids)
        if not len(predictions) or any(len(p) != len(predictions) for p in parts if p is not None):
            cause = "The scores, labels and ids are empty or differ in length"
            raise refuse(cause, "Save one of each for every sample.")
        if predictions.scores is not None and not predictions.kind_is_certain:
            predictions.kind = hints.score_kind or score_kind(predictions.scores, predictions.kind)
        return predictions
