"""Patho-Bench's ``metrics.json``: one fold's metrics, without the predictions."""

import math
from pathlib import Path
from typing import Any

from pydantic import RootModel

from pathforge_core.formats.documents import read_json
from pathforge_core.model.problem import refuse
from pathforge_core.model.text import folded

FILE_NAME = "metrics.json"
C_INDEX = "c_index"

#: Patho-Bench's normalised names for the metrics that have the same definition here.
_METRICS = {
    **dict.fromkeys(("macro_ovr_auc", "auroc", "auc"), "auroc"),
    **dict.fromkeys(("acc", "accuracy"), "accuracy"),
    **dict.fromkeys(("bacc", "balanced_accuracy", "macro_recall"), "macro_recall"),
    **{name: name for name in ("macro_f1", "weighted_f1", "macro_precision", "kappa")},
    "weighted_kappa": "kappa_quadratic",
    **dict.fromkeys(("cindex", C_INDEX), C_INDEX),
}


def read_fold_metrics(path: Path) -> dict[str, float]:
    """Return the overall metrics under this package's names."""
    document = read_json(path, RootModel[dict[str, Any]]).root
    overall = document["overall"] if isinstance(document.get("overall"), dict) else document
    known = {
        _METRICS[folded(name)]: float(value)
        for name, value in overall.items()
        if folded(name) in _METRICS and type(value) in (int, float) and math.isfinite(value)
    }
    if not known:
        remedy = "Only Patho-Bench's classification and survival metrics are read."
        raise refuse("The file has no value of a known metric", remedy, file=path, found=overall)
    return known
