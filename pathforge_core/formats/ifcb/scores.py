"""One bin's scores: syke-pic's CSV, WHOI's and SMHI's HDF5, or MATLAB's ``_class_v1.mat``."""

import io
from pathlib import Path

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.files import blaming, decode, open_hdf5, reading, unpacked
from pathforge_core.formats.matlab import read_matlab
from pathforge_core.formats.predictions.arrays import texts_of
from pathforge_core.formats.predictions.ifcb import read_ifcb
from pathforge_core.formats.predictions.kinds import score_kind
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.table import HeaderRule
from pathforge_core.formats.table_files import table_from_text
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.problem import refuse

_ROWS_INSPECTED = 100
_LAYOUT = HeaderRule(lambda names: names[:1] == ["roi"], "roi, and then a column for each class")


def is_csv(path: Path) -> bool:
    return path.name.lower().endswith((".csv", ".csv.gz"))


def read_bin(path: Path) -> tuple[Ints, RawPredictions]:
    """Return the particles' ROI numbers and their scores. A bin may have no particles."""
    with reading(path, limits.BIN_BYTES):
        if is_csv(path):
            classes, cells = _numbers(unpacked(path, limits.BIN_BYTES))
            predictions, rois = RawPredictions(classes, None, cells[:, 1:]), cells[:, 0]
            predictions.resolve("scores", *classes)
            predictions.resolve("id", "roi")
        else:
            predictions = read_ifcb(path)
            rois = np.array(predictions.ids or (), float)
        scores = predictions.scores
        if (
            scores is None
            or len(rois) != len(scores)
            or len(set(predictions.classes)) < scores.shape[1]
        ):
            cause = "The file lacks a number for each particle, or a score for each class"
            raise refuse("no-scores", cause, "Classify the bin again.")
        if not (np.isfinite(scores).all() and np.isfinite(rois).all()):
            raise refuse(
                "scores-missing",
                "Some scores are missing, or are no numbers",
                "Classify the bin again.",
            )
        if len(np.unique(rois)) < len(rois):
            raise refuse("particle-twice", "A particle is there twice", "Classify the bin again.")
        predictions.kind = (
            score_kind(scores[:_ROWS_INSPECTED], "probabilities") if len(rois) else "probabilities"
        )
        return rois.astype(np.int64), predictions


def classifier_name(path: Path) -> str:
    """Return the classifier's name in a MATLAB or HDF5 file, or an empty string."""
    if path.suffix.lower() == ".mat":
        with blaming(path):
            fields = read_matlab(path, ["classifierName"])
            return "".join(texts_of(fields.get("classifierName", ())))
    with open_hdf5(path) as file:
        if "classifier_name" in file:
            return "".join(texts_of(file["classifier_name"][()]))
        stated = file["metadata"].attrs.get("model_id", "") if "metadata" in file else ""
        return "".join(texts_of(stated))


def _numbers(data: bytes) -> tuple[list[str], Floats]:
    from pyarrow import ArrowException, csv, float64

    # Most bins are exactly as syke-pic wrote them, and Arrow reads those much faster.
    if data.startswith(b"roi,"):
        names = decode(data.partition(b"\n")[0]).strip().split(",")
        types = csv.ConvertOptions(column_types=dict.fromkeys(names, float64()))
        try:
            parsed = csv.read_csv(io.BytesIO(data), csv.ReadOptions(use_threads=False), None, types)
            cells = np.array([column.to_numpy() for column in parsed.columns]).T
            if np.isfinite(cells[:, 0]).all():
                return list(map(str.strip, parsed.column_names[1:])), cells
        except (ArrowException, ValueError):
            pass
    table = table_from_text(decode(data), _LAYOUT)
    named = [at for at, name in enumerate(table.header) if name]
    return [table.header[at] for at in named[1:]], np.column_stack(list(map(table.numbers, named)))
